"""What lowdim takes from the machine around it, and what it does there."""

import os
import subprocess
import sys

import numpy as np
import pytest
from helpers import Project
from threadpoolctl import threadpool_info

import lowdim
from lowdim.numerics.references import Reference
from lowdim.numerics.resources import cgroup_limits

COMPILES = """
from lowdim.numerics.compiled import compiled

@compiled()
def twice(x):
    return 2 * x

print(twice(21), len(twice.stats.cache_hits))
"""


@pytest.mark.parametrize(
    ("listing", "files"),
    [
        ("0::/", {"memory.max": 5000}),
        ("0::/job/step/task", {"job/memory.max": 5000, "job/step/task/memory.max": "max"}),
        ("0::/user.slice/run.scope", {"user.slice/run.scope/memory.high": 5000}),
        ("5:cpu:/a\n4:memory:/slurm/job", {"memory/slurm/job/memory.limit_in_bytes": 5000}),
        ("4:memory:/docker/unseen", {"memory/memory.limit_in_bytes": 5000}),
    ],
    ids=["container", "slurm", "systemd", "slurm, version 1", "container, version 1"],
)
def test_the_tightest_cgroup_sets_the_memory(listing, files, tmp_path):
    files = {f"sys/fs/cgroup/{name}": limit for name, limit in files.items()}
    files |= {"proc/self/cgroup": listing, "sys/fs/cgroup/other/memory.max": 1}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    assert list(cgroup_limits(tmp_path)) == [5000]


def test_compute_bounds_the_libraries_threads_and_frees_them():
    def threads():
        return {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()}

    with lowdim.compute(n_jobs=3):
        before = threads()
        with lowdim.compute(n_jobs=1):
            assert set(threads().values()) == {1}
        assert threads() == before and 3 in before.values()
    assert "openmp" in {pool["user_api"] for pool in threadpool_info()}


def test_compiled_code_is_kept_where_numba_is_told_and_serves_a_copy(tmp_path):
    for folder, hits in (("first", 0), ("copy", 1)):
        (script := tmp_path / folder / "script.py").parent.mkdir()
        script.write_text(COMPILES)
        places = {"NUMBA_CACHE_DIR": str(tmp_path / "kept"), "XDG_CACHE_HOME": os.devnull}
        said = subprocess.check_output([sys.executable, script], env=os.environ | places, text=True)
        assert said.split() == ["42", str(hits)]
    assert len(list((tmp_path / "kept").rglob("*.nbc"))) == 1


def test_with_nowhere_to_keep_it_code_still_compiles(monkeypatch):
    from lowdim.numerics import compiled

    monkeypatch.setattr(compiled, "_home", lambda: None)
    assert compiled.compiled()(lambda x: 2 * x)(21) == 42


@pytest.mark.parametrize("part", [np.s_[:], np.s_[700:], np.s_[5:900:3, 2:], np.s_[::-1]])
def test_any_view_of_a_file_travels_as_its_name(part, tmp_path):
    np.save(tmp_path / "rows.npy", rows := np.arange(8000.0).reshape(1000, 8))
    reference = Reference.to(np.load(tmp_path / "rows.npy", "r")[part])
    assert len(reference.pickled) < 1000 and np.array_equal(reference.open(), rows[part])


def test_faiss_gets_a_kernel_with_avx2_where_numpy_has_one(tmp_path, monkeypatch):
    monkeypatch.delenv("OPENBLAS_CORETYPE", raising=False)
    script = (
        "import os, numpy, threadpoolctl; from lowdim.retrieval.library import load_faiss; "
        "pools = threadpoolctl.threadpool_info; "
        "found = lambda: {p['filepath']: p.get('architecture') for p in pools()}; "
        "own = found(); load_faiss(); assert 'OPENBLAS_CORETYPE' not in os.environ; "
        "print(*own.values()); print(*(v for k, v in found().items() if v and k not in own))"
    )
    numpys, added = Project(tmp_path).call(sys.executable, "-c", script).splitlines()
    if numpys not in ("Haswell", "SkylakeX") or not added:
        pytest.skip("no OpenBLAS for AVX2")
    assert added == "Haswell"
