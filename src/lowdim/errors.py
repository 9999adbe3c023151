"""The one error that users are meant to read, and the wording that messages share."""

import difflib
import errno
import importlib.util
import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


class LowdimError(ValueError):
    """Bad input. The message names the cause and the cure, and is shown without a traceback."""


def listing(names: Iterable[object], most: int = 12) -> str:
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def suggest(word: object, known: Iterable[object]) -> str:
    """The nearest known name as a question, or else the names to choose from."""
    by_lower = {str(name).lower(): name for name in known}
    if near := difflib.get_close_matches(str(word).lower(), by_lower, n=1):
        return f"Did you mean '{by_lower[near[0]]}'?"
    return f"Choose from: {listing(by_lower.values())}."


def require_extra(module: str, extra: str, needed_by: str) -> None:
    """Refuse, with the command that installs it, when an optional library is absent."""
    if importlib.util.find_spec(module) is not None:
        return
    # lowdim is installed already, so pip only adds the extra's libraries.
    command = f'{shlex.quote(sys.executable)} -m pip install "lowdim[{extra}]"'
    if (pins := Path(__file__).parents[2] / "constraints.txt").exists():
        command += f" -c {shlex.quote(str(pins))}"
    raise LowdimError(f"{needed_by} needs {module}, which is not installed. Run:\n  {command}")


@contextmanager
def plain_errors() -> Iterator[None]:
    """End the program with a message for what users can cure. Bugs keep their traceback."""
    try:
        yield
    except LowdimError as error:
        sys.exit(f"lowdim: {error}")
    except KeyboardInterrupt:
        print("lowdim: interrupted. Run the same command again to continue.", file=sys.stderr)
        sys.exit(130)
    except MemoryError:
        sys.exit("lowdim: out of memory. Lower compute.memory or prepare.max_train.")
    except BrokenPipeError:
        raise  # the reader has gone, as with `| head`; click ends quietly
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        cure = "Free some disk space" if full else "Check the path and its permissions"
        sys.exit(f"lowdim: {error}. {cure}, then run the command again.")
