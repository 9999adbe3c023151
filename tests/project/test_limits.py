"""Input just past each stated limit gets its message, within 1.5 GB and a minute."""

import gzip

import numpy as np
import pytest
from helpers import Project, normal
from PIL import Image

pytestmark = pytest.mark.long


def text(name, make):
    return lambda folder: (folder / name).write_text(make())


def arrays(rows, columns, classes=2):
    y = np.arange(rows) % classes
    return lambda folder: np.savez(folder / "t.npz", X=normal(rows, columns), y=y)


def vast_image(folder):
    for name in ("a", "b"):
        (folder / "photos" / name).mkdir(parents=True)
        for number in range(4):
            Image.new("1", (20_000, 12_501) if number else (9, 9)).save(
                folder / "photos" / name / f"{number}.png", compress_level=1
            )


def bomb(folder):
    (folder / "t.csv.gz").write_bytes(gzip.compress(b"0,1\n" * 2**18) * 513)


FIXED = "-Sprepare.test_size=0 -Sreducer.n_components=2 -Sclassifier="
CASES = {
    "classes": (arrays(4004, 3, 1001), "t.npz -Sdataset.task=classification", "1,000"),
    "columns": (text("t.csv", lambda: ("1," * 200_000 + "1\n") * 4), "t.csv", "200,000"),
    "line": (text("t.csv", lambda: "a,b\n1," + "x" * 2**24 + "\n"), "t.csv", "16,777,216"),
    "pixels": (vast_image, "photos", "250"),
    "unpacked": (bomb, "t.csv.gz", "512 MB"),
    "whole file": (
        text("t.jsonl", lambda: '{"a": 1, "b": 2}\n' * 2_640_000),
        "t.jsonl -Scompute.memory=128MB",
        "Parquet",
    ),
    "vectors": (arrays(200, 4097), "t.npz -Sstudy=compress", "4,096"),
    "isomap": (arrays(10_001, 3), f"t.npz -Sreducer=isomap {FIXED}knn", "10,000"),
    "lle": (arrays(10_001, 3), f"t.npz -Sreducer=lle {FIXED}knn", "10,000"),
    "fuzzytree": (arrays(25_001, 3), f"t.npz -Sreducer=pca {FIXED}fuzzy_tree_reference", "50,000"),
    "grid": (
        arrays(50, 3),
        f"t.npz -Sreducer=pca {FIXED}svc -Sstudy=search "
        f"-Sstudy.reducer='{{n_components:[2]}}' -Sstudy.classifier='{{C:{[*range(1, 2002)]}}}'",
        "2,000",
    ),
}


@pytest.mark.parametrize("limit", CASES)
def test_just_past_a_limit(limit, tmp_path):
    write, arguments, named = CASES[limit]
    write(tmp_path)
    capped = f"ulimit -d 1500000; exec timeout 60 lowdim run {arguments} -Scompute.n_jobs=2"
    assert named in Project(tmp_path).call("sh", "-c", capped, fails=True).split("lowdim: ")[-1]
