"""Exports of earlier releases give what they gave."""

import io

import pandas as pd
import pytest
from helpers import STORED, lowdim_command
from sklearn.base import clone

import lowdim

EXPORTS = sorted(STORED.glob("format-*/*.skops"))
INPUTS = {"images": "picture.png", "sparse": "rows.npz"}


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
