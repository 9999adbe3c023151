"""Data beyond the memory budget, and growth with the rows."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

import lowdim
from benchmarks import data, measure
from lowdim.numerics.resources import MB
from lowdim.project import paths
from lowdim.project.graph import STAGES


def memory():
    with tempfile.TemporaryDirectory() as folder:
        for number, (case, budget, overrides) in enumerate(_memory_cases(Path(folder))):
            root = data.project(folder, str(number), f"compute.memory={budget}", *overrides)
            runs = {
                stage: measure.command(sys.executable, "src/stage.py", stage, cwd=root)
                for stage in ["fingerprint", *STAGES]
            }
            hungriest = max(runs, key=lambda stage: runs[stage].megabytes)
            features = sum(
                path.stat().st_size for path in (root / STAGES["cache"].folder).rglob("*")
            )
            yield {
                "Case": case,
                "Features, MB": features / MB,
                "Budget": budget,
                "Peak, MB": f"{runs[hungriest].megabytes:,.0f} ({hungriest})",
                "Up to `reduce`, s": sum(runs[s].seconds for s in list(STAGES)[:5]),
                "All stages, s": sum(run.seconds for run in runs.values()),
                "Accuracy": str(json.loads((root / paths.METRICS).read_text())["accuracy"]),
            }
            shutil.rmtree(root)


def svc_growth():
    images, labels = data.shifted(10)
    rows, (_, _, new, _) = images.reshape(len(images), -1), data.pixels()
    pca = lowdim.PCA(50).fit(rows[:60_000])
    X, new = pca.transform(rows).astype(np.float32), pca.transform(new * 255)
    for n in (6000, 60_000, 600_000):
        ours = measure.fit("lowdim.SVC", {}, X[:n], labels[:n], new)
        theirs = measure.fit("sklearn.svm.SVC", {}, X[:n], labels[:n], new) if n < 10**5 else None
        yield {
            "Rows": f"{n:,}",
            "lowdim, s": ours.seconds,
            "libsvm, s": theirs.seconds if theirs else "not run",
            "Peak MB, lowdim": ours.megabytes,
        }


def _memory_cases(folder):
    path, rng = folder / "data.npz", np.random.default_rng(0)
    fixed = ["reducer=pca", "reducer.n_components=0.95", "classifier=svc"]
    arrays = ["dataset=arrays", f"dataset.path={path}", "dataset.label=y", *fixed]
    streaming = ["classifier=subgradient_svm", "classifier.max_iter=5", "classifier.tol=null"]
    for copies in (1, 10):
        X, y = data.shifted(copies)
        np.savez(path, X=X, y=y)
        options = [*arrays, *streaming, "prepare.scale=unit", "reducer.n_components=154"]
        yield f"{len(X):,} x 784", "256MB", options

    y = np.arange(200) % 2
    np.savez(path, X=rng.standard_normal((200, 50_000), np.float32) + 0.2 * y[:, None], y=y)
    yield "Wide, 200 x 50,000", "256MB", arrays

    y = data.save_documents(path, 100_000, n_typical=10, n_topical=20, rng=rng)
    yield "Sparse, 100,000 x 50,000", "256MB", [*arrays, *streaming, "reducer.n_components=30"]

    table = np.column_stack([rng.standard_normal((len(y), 100)) + 0.3 * y[:, None], y])
    np.savetxt(folder / "data.csv", table, "%.5g", ",")
    options = ["dataset=table", f"dataset.path={folder}/data.csv", "dataset.label=-1", *fixed]
    yield "CSV, 100,000 x 100", "128MB", [*options, *streaming]
    yield "MNIST, kernel PCA and the SVC", "1GB", ["dataset=mnist", "reducer=kernel_pca"]
