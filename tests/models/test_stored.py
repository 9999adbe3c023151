"""Exports of earlier releases give what they gave."""

import io
import shutil
import sys

import pandas as pd
import pytest
from helpers import REPO, STORED, Project, lowdim_command
from sklearn.base import clone

import lowdim
from lowdim.pipeline.exchange import save_model
from lowdim.registry import ESTIMATORS

EXPORTS = sorted(STORED.glob("format-*/*.skops"))
INPUTS = {"images": "picture.png", "sparse": "rows.npz"}
INPUTS |= {
    "typed": "rows.parquet",
    "libsvm": "rows.svm",
    "pages": "pages.tif",
    "transposed": "columns.npy",
}


@pytest.mark.parametrize("path", EXPORTS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_an_old_export_predicts_prints_and_clones(path):
    expected = pd.read_csv(path.with_suffix(".csv"))
    for command in ["transform"] + ["predict"] * ("prediction" in expected):
        rows = INPUTS.get(path.stem, "rows.csv")
        found = pd.read_csv(
            io.StringIO(lowdim_command(path.parent, command, rows, "--model", path))
        )
        shared = [column for column in expected if column in found]
        assert len(shared) > 2
        pd.testing.assert_frame_equal(found[shared], expected[shared], atol=1e-3)
    model = lowdim.load_model(path)
    assert repr(clone(model)) == repr(model)


def test_every_class_that_an_export_can_hold_is_in_a_stored_one():
    steps = [step for path in EXPORTS for step in lowdim.load_model(path)]
    held = {
        type(part).__name__ for step in steps for part in (step, getattr(step, "estimator_", step))
    }
    assert {name.removeprefix("lowdim.") for name in ESTIMATORS} <= held


LATER_RELEASE = """
import sys, lowdim, pandas as pd
from sklearn.base import clone
for path in sys.argv[2:]:
    model = lowdim.load_model(path)
    assert type(model["reducer"]).__module__ == "lowdim.reducers.moved"
    assert clone(model)["classifier"].novelty and "SVC" in repr(model) + model._repr_html_()
    print(*model.predict(pd.read_csv(sys.argv[1])))
print([name for name in ("torch", "dask") if name in sys.modules])
"""


def test_an_export_outlives_a_move_and_a_new_parameter_and_loads_nothing_heavy(tmp_path):
    later, old = Project(tmp_path), STORED / "format-1/pca-svc.skops"
    save_model(lowdim.load_model(old), tmp_path / "today.skops")
    shutil.copytree(REPO / "src/lowdim", tmp_path / "lowdim")
    (tmp_path / "lowdim/reducers/pca.py").rename(tmp_path / "lowdim/reducers/moved.py")
    later.edit("lowdim/registry.py", "reducers.pca", "reducers.moved")
    svc = "lowdim/classifiers/svm/svc.py"
    later.edit(svc, "C: float = 1.0,", "C: float = 1.0, novelty=True,")
    later.edit(svc, "self.C = C", "self.C, self.novelty = C, novelty")
    rows = old.with_name("rows.csv")
    output = later.call(sys.executable, "-c", LATER_RELEASE, rows, old, "today.skops")
    expected = " ".join(pd.read_csv(old.with_suffix(".csv")).prediction)
    assert output.splitlines() == [expected, expected, "[]"]
