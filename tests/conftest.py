import itertools
import os
import re

import pytest
from filelock import FileLock
from helpers import BIN, Project
from hypothesis import settings
from sklearn.datasets import load_digits

from lowdim.errors import worded_for
from lowdim.pipeline import catalogue
from lowdim.terminal import as_override

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

_CALLERS = re.compile(r"(GIT|DVC|DASK|HYDRA|MPL|AWS)\w*|EMAIL|COLUMNS|PYTHON(WARNINGS|SAFEPATH)")


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """No git identity, none of the user's settings or state, and this environment's commands."""
    home = tmp_path_factory.mktemp("settings")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if _CALLERS.fullmatch(name)]:
            patch.delenv(name)
        patch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        for name in ("DVC_GLOBAL_CONFIG_DIR", "DVC_SITE_CACHE_DIR", "XDG_STATE_HOME"):
            patch.setenv(name, str(home / name))
        # Without bytecode, every stage would compile its modules anew.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        yield


@pytest.fixture(scope="session")
def digits():
    return load_digits(return_X_y=True)


@pytest.fixture
def as_in_a_project():
    """Advice names a project's options."""
    with worded_for(as_override):
        yield


@pytest.fixture
def fixed_defaults(monkeypatch):
    """The user's data gets PCA and the SVC, as built-in data does. For tests of other things."""
    monkeypatch.setattr(catalogue, "OWN_DATA", catalogue.BUILT_IN)


@pytest.fixture
def auto_defaults(fixed_defaults, monkeypatch):
    """For one test in a module that has `fixed_defaults`."""
    monkeypatch.setattr(catalogue, "OWN_DATA", catalogue.BUILT_IN / "own_data")


@pytest.fixture
def project(tmp_path):
    """Makes a project with the given defaults."""
    numbers = itertools.count()
    return lambda *overrides: Project.drafted(tmp_path / f"project{next(numbers)}", *overrides)


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """One committed run through DVC, made once for all test processes. Copy it; never change it."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with FileLock(base / "finished.lock"):
        if not (base / "finished").exists():
            quick = "dataset=iris", "reducer.n_components=1", "plot.format=png"
            made = Project.cloned(base / "unfinished", *quick)
            made.dvc("repro")
            made.commit()
            made.root.rename(base / "finished")
    return Project(base / "finished")


@pytest.fixture
def clone(finished, tmp_path):
    return finished.copy(tmp_path / "clone")
