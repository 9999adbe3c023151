"""The download folder that projects share. A data set lands there whole, once, or not at all."""

import shutil
import socket
import sys
import tarfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from filelock import FileLock, Timeout
from tqdm import tqdm

from lowdim.errors import LowdimError
from lowdim.storage.digests import hash_file, md5_of

STALL_SECONDS = 30.0
RETRY_SECONDS = 1.0, 4.0  # the pauses before a second and a third attempt


def ensure(
    downloads: Path,
    folder: str,
    files: Mapping[str, str | None],
    fetch: Callable[[Path], object],
    origin: str,
) -> Path:
    """The data set's folder, downloaded if need be.

    `files` maps each expected entry to its MD5 sum, or to None if it only has to exist.
    `fetch` gets an empty stand-in for `downloads`, and must create `folder` in it.
    """
    target = downloads / folder
    if not _faults(target, files):
        return target
    name = Path(folder).parts[0]
    try:
        downloads.mkdir(parents=True, exist_ok=True)
        with _alone(downloads / f".{name}.lock"):
            if faults := _faults(target, files):
                print(f"Downloading {name} into {downloads}", file=sys.stderr)
                _replace(downloads, folder, files, fetch, _failure(target, faults, origin))
    except OSError as error:
        raise LowdimError(
            f"{_failure(target, _faults(target, files), origin)}\nlowdim cannot write there "
            f"({error.strerror}). Or set LOWDIM_DATA to a folder that you can write to."
        ) from error
    return target


def fetch_file(url: str, path: Path, sha256: str | None = None) -> Path:
    path.parent.mkdir(exist_ok=True)
    with urlopen(url) as reply, path.open("wb") as file:
        bar = tqdm.wrapattr(file, "write", reply.length, delay=1, leave=False)
        with bar as counted:
            shutil.copyfileobj(reply, counted)
    if sha256 and not sha256.startswith(hash_file(path)):
        raise ValueError(f"{path.name} is cut short or damaged")
    return path


def _replace(
    downloads: Path,
    folder: str,
    files: Mapping[str, str | None],
    fetch: Callable[[Path], object],
    failure: str,
) -> None:
    staging = downloads / f".{Path(folder).parts[0]}.partial"
    usual_timeout = socket.getdefaulttimeout()
    socket.setdefaulttimeout(STALL_SECONDS)  # neither urllib nor torchvision sets one
    try:
        for pause in (*RETRY_SECONDS, None):
            shutil.rmtree(staging, ignore_errors=True)
            staging.mkdir()
            try:
                fetch(staging)
                if faults := _faults(staging / folder, files):
                    raise ValueError(", ".join(faults))
                break
            except (OSError, RuntimeError, ValueError, HTTPException, tarfile.TarError) as error:
                cause = (str(error).strip().splitlines() or [type(error).__name__])[-1][:200]
                if pause is None:
                    raise LowdimError(f"{failure}\nThe download failed: {cause}") from error
                print(f"The download failed, and is tried again: {cause}", file=sys.stderr)
                time.sleep(pause)
        (downloads / folder).mkdir(parents=True, exist_ok=True)
        for name in files:
            (staging / folder / name).replace(downloads / folder / name)
    finally:
        socket.setdefaulttimeout(usual_timeout)
        shutil.rmtree(staging, ignore_errors=True)


def _faults(folder: Path, files: Mapping[str, str | None]) -> list[str]:
    return [
        f"{name} is {'cut short or damaged' if present else 'missing'}"
        for name, md5 in files.items()
        if not (present := (folder / name).exists()) or (md5 and md5_of(folder / name) != md5)
    ]


def _failure(target: Path, faults: list[str], origin: str) -> str:
    return (
        f"In {target}, {', '.join(faults)}.\nRun again with a working network, or get the files "
        f"from {origin} and put them, unpacked, in that folder."
    )


@contextmanager
def _alone(path: Path) -> Iterator[None]:
    lock = FileLock(path)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        print("Waiting for another project that is downloading the same data", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
