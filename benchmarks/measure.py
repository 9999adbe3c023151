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

from lowdim.numerics.resources import MB

REPEAT_BELOW = 5  # seconds; a quicker fit runs three times, and its best time counts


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
    return max(2 * len(A) ** 3 / _timed(lambda: A @ A)[0] for _ in range(6))


def machine():
    info = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    names = [line.split(":")[1].strip() for line in info.splitlines() if "model name" in line]
    libraries = ("lowdim", "numpy", "numba", "scikit-learn", "dvc")
    return (
        f"{(names or [platform.processor()])[0]}, {len(names) or os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, {matmul_rate() / 1e9:.0f} GFLOP/s in "
        f"float32. Python {platform.python_version()}, "
        + ", ".join(f"{name} {version(name)}" for name in libraries)
    )


def fit(target, options, X, y, new):
    """Fit and then predict or transform, after a warm-up. Memory is beyond that of the inputs."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "rest"), y=y, new=new)
        path = getattr(X, "filename", None)
        if path is None:
            np.save(Path(folder, "X"), X)
        context = multiprocessing.get_context("spawn")
        ready = context.Value("q", 0)
        child = context.Process(target=_fit_in_child, args=(target, options, folder, path, ready))
        child.start()
        peak = _watch(child.pid, child.is_alive, lambda: ready.value)
        if child.exitcode:
            raise RuntimeError(f"{target} failed")
        seconds, result, model = pickle.loads(Path(folder, "out").read_bytes())
    return Run(seconds, max(peak - ready.value, 0) / MB, result, model)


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


def print_table(rows):
    for number, row in enumerate(rows):
        if number == 0:
            print(f"| {' | '.join(row)} |\n|{' --- |' * len(row)}")
        cells = (
            f"{v:,.{2 if v < 10 else 1 if v < 100 else 0}f}" if isinstance(v, float) else v
            for v in row.values()
        )
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


def _fit_in_child(target, options, folder, memmap, ready):
    X = np.load(memmap, mmap_mode="r") if memmap else np.load(Path(folder, "X.npy"))
    y, new = np.load(Path(folder, "rest.npz")).values()

    def once(rows):
        model = resolve_name(target)(**options).fit(X[:rows], y[:rows])
        return (model.predict if hasattr(model, "predict") else model.transform)(new[:rows]), model

    once(min(2000, len(X) // 20))
    ready.value = _anonymous(psutil.Process())
    runs = [_timed(lambda: once(None))]
    runs += [_timed(lambda: once(None)) for _ in range(2) if runs[0][0] < REPEAT_BELOW]
    seconds, (result, model) = min(runs, key=lambda run: run[0])
    ours = target.startswith("lowdim")
    Path(folder, "out").write_bytes(pickle.dumps((seconds, result, model if ours else None)))


def _timed(work):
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
