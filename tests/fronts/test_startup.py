import subprocess
import sys
import textwrap

import pytest

from lowdim.startup import side_by_side


def in_own_process(code):
    start = "import os, sys\nfrom lowdim.startup import *\nwith own_process():\n"
    script = start + textwrap.indent(textwrap.dedent(code), "    ")
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=60
    )
    assert not done.stderr
    return done.stdout.split()


def test_unused_libraries_are_spared_and_still_work():
    assert in_own_process("""
        import_scikit_learn()
        import lowdim, numpy as np
        X = np.random.default_rng(0).normal(size=(30, 4))
        lowdim.SVC().fit(lowdim.PCA(2).fit_transform(X), np.arange(30) % 2)
        print("pandas" in sys.modules, "scipy.stats" in sys.modules)
        import asyncio, numpy.testing, pandas as pd
        np.testing.assert_equal(asyncio.run(asyncio.sleep(0, 1)), 1)
        from sklearn.impute import SimpleImputer
        from sklearn.utils.fixes import _mode
        imputer = SimpleImputer(strategy="most_frequent").set_output(transform="pandas")
        print(imputer.fit_transform(pd.DataFrame({"a": [2, 2, 3, None]})).a[3])
        print(_mode([1, 5, 5])[0][0])
    """) == ["False", "False", "2.0", "5"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_children_share_the_work_and_never_outlive_it():
    assert in_own_process("""
        import psutil, time
        me = os.getpid()
        print(len(set(side_by_side([os.getpid] * 3, n_jobs=2))))
        print(len(set(side_by_side([os.getpid] * 3, n_jobs=1))))
        print(side_by_side([int, lambda: "here" if os.getpid() == me else os._exit(9)], 2)[1])
        for tasks in ([int, lambda: 1 / 0], [lambda: 1 / 0, lambda: time.sleep(100)]):
            try:
                side_by_side(tasks, 2)
            except ZeroDivisionError:
                print(len(psutil.Process().children()))
    """) == ["3", "1", "here", "0", "0"]


def test_the_users_process_is_never_forked():
    seen = []
    assert side_by_side([lambda: seen.append(1), lambda: seen.append(2)], 2) == [None, None]
    assert seen == [1, 2]
