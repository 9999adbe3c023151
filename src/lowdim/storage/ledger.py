"""Replace a file only if the same command wrote it, and nobody has changed it since.

A file's content cannot show that, so the user's state folder keeps a hash of each output.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_state_path

from lowdim.errors import Cure, LowdimError
from lowdim.storage.digests import hash_file, hash_value
from lowdim.storage.files import atomically


def was_written_by(command: str, path: Path) -> bool:
    return _entry(command, path.name, path).exists()


def check_replaceable(path: Path, command: str, force: bool, inputs: Iterable[Path]) -> None:
    if not path.is_file() or path.is_relative_to("/dev"):
        return
    if any(source.exists() and path.samefile(source) for source in inputs):
        raise LowdimError(f"Writing {path} would overwrite an input. Choose another name.")
    if not force and path.stat().st_size and not was_written_by(command, path):
        raise LowdimError(
            f"{path} exists, and is not the untouched output of an earlier {command}.",
            "choose another name",
            Cure("replace it with {}", "force", True),
        )


@contextmanager
def recorded(path: Path, command: str) -> Iterator[Path]:
    """A path to write to, which becomes `path` on success and may then be replaced."""
    with atomically(path) as partial:
        yield partial
        if partial != path:
            with suppress(OSError):  # without a state folder, the next run asks for --force
                (entry := _entry(command, path.name, partial)).parent.mkdir(
                    parents=True, exist_ok=True
                )
                entry.touch()


def _entry(command: str, name: str, content: Path) -> Path:
    """With its name, because a copy under another is one that its owner means to keep."""
    return user_state_path("lowdim") / "written" / hash_value([command, name, hash_file(content)])
