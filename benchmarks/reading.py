"""Reading a table, beside the libraries that only parse it, and the guard against near copies."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks import measure

# Each runs in a process of its own, and prints its best time of three.
_TIMED = """
import sys, time, pathlib, numpy, pandas, pyarrow.parquet, lowdim
from lowdim.datasets import Table
from lowdim.datasets.dataset import Dataset, Layout
from lowdim.datasets.splitting import split_rows
path, times = sys.argv[1], []
with lowdim.compute(memory="256MB"):
    for _ in range(3):
        started = time.perf_counter()
        {work}
        times.append(time.perf_counter() - started)
print(min(times))
"""
_OURS = "Table(path=path, label='label').load(pathlib.Path())"
_PEERS = {".csv": "pandas.read_csv", ".parquet": "pyarrow.parquet.read_table"}
_SPLIT = "split_rows(Dataset(numpy.load(path, 'r'), Layout('array', 50)), seed=0, near_copies={})"


def tables():
    with tempfile.TemporaryDirectory() as folder:
        for case, path in _tables(Path(folder)):
            peer = _PEERS[path.suffix]
            (ours, peak), (theirs, their_peak) = _run(_OURS, path), _run(f"{peer}(path)", path)
            yield {
                "Table": case,
                "lowdim, s": ours,
                "Peer": peer.partition(".")[0],
                "Peer, s": theirs,
                "Time / peer's": ours / theirs,
                "Peak MB, lowdim": peak,
                "Peak MB, peer": their_peak,
            }


def near_copies():
    rng = np.random.default_rng(0)
    noise = rng.standard_normal((10**6, 50), np.float32)
    with tempfile.TemporaryDirectory() as folder:
        for case, rows in {
            "No copies": noise,
            "Every row in triplicate": noise[np.arange(len(noise)) // 3] + noise[::-1] / 20,
        }.items():
            np.save(path := Path(folder, "rows.npy"), rows)
            (guarded, peak), (plain, _) = (_run(_SPLIT.format(on), path) for on in (True, False))
            yield {
                "1,000,000 x 50": case,
                "Split with the guard, s": guarded,
                "Without, s": plain,
                "Peak MB": peak,
            }


def _run(work, path):
    run = measure.command(sys.executable, "-c", _TIMED.format(work=work), path, cwd=path.parent)
    return json.loads(run.result.splitlines()[-1]), run.megabytes


def _tables(folder):
    rng, csv, parquet = np.random.default_rng(0), folder / "t.csv", folder / "t.parquet"

    def frame(n_rows, n_columns):
        values = pd.DataFrame(rng.standard_normal((n_rows, n_columns))).add_prefix("x")
        return pd.concat([values, pd.Series(rng.choice(["a", "b"], n_rows), name="label")], axis=1)

    (tall := frame(500_000, 50)).round(4).to_csv(csv, index=False)
    yield "CSV, 500,000 x 50, four decimals", csv
    tall.to_csv(csv, index=False)
    yield "The same with all 17 digits", csv
    rounded = tall.round(4).assign(id=[f"s{row}" for row in range(len(tall))])
    rounded.mask(
        (rng.random(rounded.shape) < 0.02) & (rounded.dtypes == "float64").to_numpy()
    ).to_csv(csv, index=False)
    yield "The first with IDs and gaps", csv
    pd.DataFrame(rng.integers(1000, size=(len(tall), 50))).add_prefix("x").assign(
        label=tall.label
    ).to_csv(csv, index=False)
    yield "CSV, 500,000 x 50, whole numbers", csv
    frame(200, 20_000).round(4).to_csv(csv, index=False)
    yield "CSV, 200 x 20,000", csv

    values = rng.standard_normal(100_000 * 384, np.float32)
    embeddings = pa.ListArray.from_arrays(np.arange(0, len(values) + 1, 384), values)
    ids, labels = [f"doc{n}" for n in range(100_000)], rng.choice(["a", "b"], 100_000)
    pq.write_table(pa.table({"id": ids, "embedding": embeddings, "label": labels}), parquet)
    yield "Parquet, 100,000 embeddings of 384", parquet
