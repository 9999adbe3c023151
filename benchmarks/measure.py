"""Time and peak memory of a fit or of a command, each in a process of its own."""

import multiprocessing
import os
import pickle
import platform
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import psutil
from threadpoolctl import threadpool_info

from lowdim.numerics import simd
from lowdim.numerics.resources import MB

REPEAT_BELOW = (
    5  # seconds; a quicker fit runs five times, or for a second, and its best time counts
)


@dataclass
class Run:
    seconds: float
    megabytes: float
    result: object = None
    model: object = None


@cache
def matmul_rate():
    """Float32 operations per second of a large matrix product, on all cores."""
    A = np.random.default_rng(0).random((3000, 3000), np.float32)
    return max(2 * len(A) ** 3 / timed(lambda: A @ A)[0] for _ in range(6))


def machine():
    info = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    names = [line.split(":")[1].strip() for line in info.splitlines() if "model name" in line]
    blas = next(pool for pool in threadpool_info() if pool["user_api"] == "blas")
    libraries = ("lowdim", "numpy", "numba", "scikit-learn", "dvc")
    return (
        f"{(names or [platform.processor()])[0]}, {len(names) or os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, {matmul_rate() / 1e9:.0f} GFLOP/s in "
        f"float32 by {blas['internal_api']} with its {blas.get('architecture')} kernel. "
        f"The SVC's tile is for {'AVX-512' if simd.HAS_AVX512 else 'AVX2 and NEON'}. "
        f"Python {platform.python_version()}, "
        + ", ".join(f"{name} {version(name)}" for name in libraries)
    )


def fit(target, options, X, y, new, patience=None):
    """Fit and then predict or transform. Memory is the first run's, beyond that of the inputs.

    None if that run takes more seconds than `patience`.
    """
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in").write_bytes(pickle.dumps((getattr(X, "filename", X), y, new)))
        context = multiprocessing.get_context("spawn")
        idle, began, measured = context.Value("q", 0), context.Value("d", np.inf), context.Event()
        signals = idle, began, measured
        child = context.Process(target=_fit_in_child, args=(target, options, folder, *signals))
        child.start()

        def in_first_run():
            in_time = time.time() - began.value < (patience or np.inf)
            return child.is_alive() and not measured.is_set() and in_time

        peak = _watch(child.pid, in_first_run, lambda: idle.value)
        if child.is_alive() and not measured.is_set():
            child.kill()
            return child.join()
        child.join()
        if child.exitcode:
            raise RuntimeError(f"{target} failed")
        seconds, result, model = pickle.loads(Path(folder, "out").read_bytes())
    return Run(seconds, max(peak - idle.value, 0) / MB, result, model)


def command(*arguments, cwd):
    """Memory is the peak of the process and its children together."""
    with tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        process = subprocess.Popen([str(a) for a in arguments], cwd=cwd, stdout=log, stderr=log)
        peak = _watch(process.pid, lambda: process.poll() is None)
        seconds = time.perf_counter() - started
        log.seek(0)
        if process.returncode:
            raise RuntimeError(log.read())
        return Run(seconds, peak / MB, log.read())


def best(runs):
    return min(runs, key=lambda run: run.seconds)


def number(value):
    return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"


def peaks(runs):
    return " / ".join(f"{run.megabytes:,.0f}" for run in runs if run)


def print_table(rows):
    for position, row in enumerate(rows):
        if position == 0:
            print(f"| {' | '.join(row)} |\n|{' --- |' * len(row)}")
        cells = (number(v) if isinstance(v, float) else v for v in row.values())
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


def _fit_in_child(target, options, folder, idle, began, measured):
    X, y, new = pickle.loads(Path(folder, "in").read_bytes())
    X = np.load(X, mmap_mode="r") if isinstance(X, str | Path) else X
    estimator = resolve_name(target)

    def once(rows=None):
        model = estimator(**options).fit(*((X[:rows], y[:rows]) if rows else (X, y)))
        return (model.predict if hasattr(model, "predict") else model.transform)(new[:rows]), model

    if target == "lowdim.SVC":
        once(10_000)  # enough rows to load or compile all of its code
    elif len(y) > 5000:
        once(500)
    idle.value, began.value = _anonymous(psutil.Process()), time.time()
    seconds, (result, model) = timed(once)
    measured.set()  # watching would take time from a contender that uses every core
    if seconds < REPEAT_BELOW:
        for _ in range(max(4, int(1 / seconds))):
            seconds = min(seconds, timed(once)[0])
    wanted = target.startswith(("lowdim", "sklearn.decomposition"))
    Path(folder, "out").write_bytes(pickle.dumps((seconds, result, model if wanted else None)))


def timed(work):
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def _anonymous(process):
    """Memory that is no file's: the system cannot take it back."""
    info = process.memory_info()
    return info.rss - getattr(info, "shared", 0)


def _watch(pid, running, counting=lambda: True):
    peak, ticks, family = 0, 0, []
    while running():
        with suppress(psutil.Error):
            if ticks % 10 == 0:
                family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
            if counting():
                peak = max(peak, sum(map(_anonymous, family)))
        ticks += 1
        time.sleep(0.01)
    return peak
