"""`auto` on ten wide tables beside FLAML, on three published problems, and on large data.

The tables are not lowdim's to ship. `LOWDIM_DATA` must hold `wide/NAME.npz`, with `X`, `y` and a
row of `is_test` for each split, and `as-saved/` with `tecator.arff` and `ozone.data`.
"""

import json
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import arff
import numpy as np
from threadpoolctl import threadpool_limits

import lowdim
from benchmarks import data, measure
from benchmarks.pipeline import SCRIPT
from lowdim.numerics import resources
from lowdim.pipeline.inputs import downloads

TABLES = ("coffee", "milk", "khan", "arcene", "tox171", "sonar", "orl", "isolet", "madelon")
TABLES += ("basehock",)
FLAML_SECONDS = 40


def wide_tables():
    splits = {name: list(_splits(name)) for name in TABLES}
    _auto(splits["coffee"][0])  # loads compiled code
    ours = {name: np.array([_auto(split) for split in splits[name]]) for name in TABLES}
    with ProcessPoolExecutor(resources.current().n_jobs, get_context("spawn")) as pool:
        theirs = {name: pool.map(_flaml, splits[name]) for name in TABLES}
        theirs = {name: np.array(list(found)) for name, found in theirs.items()}
    rows = []
    for name in TABLES:
        (X, y, new, _), (accuracy, dimensions, seconds) = splits[name][0], ours[name].T
        rows.append([accuracy.mean(), np.median(dimensions), seconds.mean(), *theirs[name].mean(0)])
        shape = f"{len(X) + len(new):,} x {X.shape[1]:,}, {len(np.unique(y))} classes"
        yield _table_row(name, shape, *rows[-1])
    means = np.mean(rows, axis=0)
    yield _table_row("Mean", "", means[0], np.median(rows, axis=0)[1], *means[2:])


def known_problems():
    folder = downloads(Path.cwd()) / "as-saved"
    with (folder / "tecator.arff").open() as file:
        content = arff.load(file)
    names, values = [name for name, _ in content["attributes"]], np.array(content["data"], float)
    X, y = values[:, [n.startswith("absorbance") for n in names]], values[:, names.index("fat")]
    started, errors = time.perf_counter(), []
    for seed in range(5):
        model = lowdim.AutoRegressor(random_state=seed).fit(X[:172], y[:172])
        errors.append(np.sqrt(np.mean((model.predict(X[172:215]) - y[172:215]) ** 2)))
    yield _over_seeds("Tecator's fat, RMSE", errors, started)

    started = time.perf_counter()
    runs = [lowdim.run(folder / "ozone.data", -1, seed=seed) for seed in range(5)]
    scores = [run.metrics["balanced_accuracy"] for run in runs]
    yield _over_seeds("Ozone, balanced accuracy", scores, started)

    data.pixels()  # download first
    with tempfile.TemporaryDirectory() as scratch:
        ours, metrics = _run(
            scratch, *_settings("dataset=mnist", "reducer=auto", "classifier=auto")
        )
        theirs = measure.command(
            sys.executable, SCRIPT, downloads(Path.cwd()), 10_000, 154, cwd=scratch
        )
    yield {
        "Case": "MNIST, accuracy",
        "Score": f"{metrics['accuracy']} with {metrics['n_components']} dimensions",
        "Seconds": ours.seconds,
        "Remark": f"a plain script: {theirs.result.split()[-1]} in {theirs.seconds:.0f} s",
    }


def single_models():
    """Where one model on all features does better than the search."""
    folder = downloads(Path.cwd()) / "as-saved"
    banking = {"dataset": {"test_path": folder / "banking77/test.csv"}}
    for case, arguments, settings, model, n_seeds in (
        ("Titanic", (folder / "titanic.csv", "Survived"), {}, "forest", 5),
        (
            "banking77's words",
            (folder / "banking77/train.csv", "category"),
            banking,
            "linear_svm",
            1,
        ),
    ):
        row = {"Data": case}
        for name, fixed in {
            "auto": {},
            "One model": {"reducer": "none", "classifier": model},
        }.items():
            started, options = time.perf_counter(), settings | fixed
            runs = [lowdim.run(*arguments, seed=42 + n, **options) for n in range(n_seeds)]
            row[name] = f"{np.mean([run.metrics['accuracy'] for run in runs]):.3f}"
            row[f"{name}, s"] = (time.perf_counter() - started) / n_seeds
        yield row | {"That model": f"`{model}`"}


def large():
    with tempfile.TemporaryDirectory() as folder:
        for case in _large_cases(Path(folder, "data.npz")):
            ours, metrics, chosen = _in_python(folder)
            same, *_ = _in_python(folder, **chosen | {"calibrate": False})
            usual = {"reducer": {"name": "pca", "n_components": 32}, "classifier": "discriminant"}
            fixed, others, _ = _in_python(folder, **usual)
            yield {
                "Case": case,
                "auto, s": ours.seconds,
                "Peak MB": ours.megabytes,
                "Accuracy (dimensions)": f"{metrics['accuracy']} ({metrics['n_components']:,})",
                "Its choice alone, s": same.seconds,
                "PCA at 32 and `discriminant`, s": f"{fixed.seconds:.1f} ({others['accuracy']})",
            }


def _splits(name):
    table = np.load(downloads(Path.cwd()) / "wide" / f"{name}.npz")
    X, y = table["X"], np.unique(table["y"], return_inverse=True)[1]
    return ((X[~test], y[~test], X[test], y[test]) for test in table["is_test"])


def _auto(split):
    X, y, new, truth = split
    started = time.perf_counter()
    model = lowdim.AutoClassifier(metric="accuracy").fit(X, y)
    seconds = time.perf_counter() - started
    return model.score(new, truth), model.n_components_, seconds


def _flaml(split):
    """On one core, with its defaults."""
    from flaml import AutoML

    X, y, new, truth = split
    started, model = time.perf_counter(), AutoML()
    with threadpool_limits(1):
        options = {"metric": "accuracy", "time_budget": FLAML_SECONDS, "n_jobs": 1, "verbose": 0}
        model.fit(X, y, task="classification", **options)
    seconds = time.perf_counter() - started
    return np.mean(model.predict(new) == truth), seconds


def _table_row(name, shape, accuracy, dimensions, seconds, their_accuracy, their_seconds):
    return {
        "Table": name,
        "Shape": shape,
        "auto": f"{accuracy:.3f}",
        "Dimensions, median": f"{dimensions:,g}",
        "auto, s": seconds,
        "FLAML": f"{their_accuracy:.3f}",
        "FLAML, s": their_seconds,
    }


def _over_seeds(case, scores, started):
    return {
        "Case": case,
        "Score": f"{np.mean(scores):.3f}",
        "Seconds": (time.perf_counter() - started) / len(scores),
        "Remark": f"the mean of {len(scores)} seeds, from {min(scores):.3f} to {max(scores):.3f}",
    }


def _settings(*settings):
    return [word for setting in settings for word in ("-S", setting)]


def _run(folder, *arguments):
    run = measure.command("lowdim", "run", *arguments, "-o", "out", cwd=folder)
    return run, json.loads(Path(folder, "out", "metrics.json").read_text())


def _in_python(folder, **settings):
    """In a new process. The command would fork to draw, and its memory would count twice."""
    script = (
        "import json, sys, lowdim; result = lowdim.run('data.npz', **json.loads(sys.argv[1])); "
        "print(); print(json.dumps([result.metrics, result.chosen]))"
    )
    settings = json.dumps(settings | {"compute": {"memory": "512MB"}})
    run = measure.command(sys.executable, "-c", script, settings, cwd=folder)
    return run, *json.loads(run.result.splitlines()[-1])


def _large_cases(path):
    rng = np.random.default_rng(0)
    y = np.arange(750_000) % 10  # as embeddings are: a few strong directions, and noise
    hidden = rng.standard_normal((10, 24), np.float32)[y] / 2
    hidden += rng.standard_normal(hidden.shape, np.float32)
    X = rng.standard_normal((len(y), 512), np.float32)
    X += hidden @ rng.standard_normal((24, 512), np.float32) / 2
    np.savez(path, X=X, y=y)
    del X
    yield "750,000 x 512"

    data.save_documents(path, 20_000, n_typical=3, n_topical=40, rng=rng)
    yield "Sparse, 20,000 x 50,000"
