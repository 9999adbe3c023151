import subprocess

import numpy as np
import pytest
from helpers import FOLDERS, Project, normal, ran

from lowdim.project import paths

pytestmark = pytest.mark.long
SHARED = [paths.REPORT, paths.METRICS, FOLDERS["train"] / "trained.pickle"]


def assert_same_files(a, b):
    assert [(a.root / path).read_bytes() for path in SHARED] == [
        (b.root / path).read_bytes() for path in SHARED
    ]


def git_clone(origin, root):
    subprocess.run(["git", "clone", "-q", origin.root, root], check=True)
    return Project(root)


@pytest.fixture
def s3(monkeypatch):
    import botocore.session
    from moto.server import ThreadedMotoServer

    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "testing")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    botocore.session.get_session().create_client("s3", endpoint_url=url).create_bucket(
        Bucket="runs"
    )
    yield url
    server.stop()


@pytest.mark.release
def test_an_s3_remote_shares_a_run_and_an_experiment(clone, s3, tmp_path):
    clone.dvc("remote", "add", "-d", "store", "s3://runs")
    clone.dvc("remote", "modify", "store", "endpointurl", s3)
    clone.commit()
    clone.dvc("push")
    other = git_clone(clone, tmp_path / "other")
    other.dvc("pull")
    assert ran(other.dvc("repro")) == []
    assert_same_files(other, clone)

    for setting in (("user.name", "test"), ("user.email", "test@localhost")):
        other.call("git", "config", *setting)
    other.dvc("exp", "run", "-n", "softer", "-S", "classifier.C=0.1")
    other.dvc("exp", "push", "origin", "softer")
    third = git_clone(clone, tmp_path / "third")
    third.dvc("exp", "pull", "origin", "softer")
    third.dvc("exp", "apply", "softer")
    assert ran(third.dvc("repro")) == []
    assert_same_files(third, other)


def test_without_the_users_file_its_recorded_hash_stands(tmp_path):
    np.savez(tmp_path / "a.npz", X=normal(60, 3), y=np.arange(60) % 2)
    Project(tmp_path).call("lowdim", "init", "mine", "--data", "a.npz")
    mine = Project(tmp_path / "mine")
    mine.dvc("remote", "add", "-d", "store", tmp_path / "store")
    mine.dvc("repro")
    mine.commit()
    mine.dvc("push")
    (tmp_path / "a.npz").rename(tmp_path / "new.npz")

    theirs = git_clone(mine, tmp_path / "theirs")
    assert "dvc pull" in theirs.dvc("repro", fails=True)
    theirs.dvc("pull")
    output = theirs.dvc("repro")
    assert ran(output) == [] and "recorded hash stands" in output
    assert_same_files(theirs, mine)
    assert theirs.call("lowdim", "predict", "../new.npz") == mine.call(
        "lowdim", "predict", "../new.npz"
    )
    theirs.edit("params.yaml", "columns: null", "columns: [0]")
    assert "does not exist" in theirs.dvc("repro", fails=True)
    assert (theirs.root / "data/stages/raw/rows.npy").exists()
