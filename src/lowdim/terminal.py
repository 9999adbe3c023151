"""What the stages and the `lowdim` command share: `-S` options, and errors without a traceback."""

import errno
import io
import re
import shlex
import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lowdim.errors import Cure, Front, LowdimError, advise, worded_for

_BARE = re.compile(r"(?!(?i:null|true|false|inf|nan)$)[A-Za-z_/][\w./-]*", re.ASCII)


def as_override(option: str, value: Any) -> str:
    """The front of `dvc exp run`."""
    return option if value is ... else dash_s(f"{option}={override_text(value)}")


def show(text: str) -> None:
    """Print, with long sentences folded between words on a terminal. Commands stay whole."""
    width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else sys.maxsize
    for line in text.splitlines():
        is_sentence = line.endswith(".")
        print(textwrap.fill(line, width, break_long_words=False) if is_sentence else line)


def dash_s(override: str) -> str:
    """Quoted for a shell, in double quotes where those read better."""
    readable = "'" in override and not re.search(r'["$`\\!]', override)
    return f'-S "{override}"' if readable else f"-S {shlex.quote(override)}"


def override_text(value: Any) -> str:
    """A value in Hydra's override grammar."""
    if isinstance(value, list):
        return f"[{','.join(map(override_text, value))}]"
    if isinstance(value, dict):
        return f"{{{','.join(f'{key}:{override_text(item)}' for key, item in value.items())}}}"
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    if not isinstance(value, str) or _BARE.fullmatch(value):
        return str(value)
    return "'" + re.sub(r"(\\*)('|$)", lambda m: 2 * m[1] + (m[2] and "\\'"), literal(value)) + "'"


def literal(text: str) -> str:
    """Text that OmegaConf will not take for an interpolation."""
    return text.replace("${", "\\${")


@contextmanager
def plain_errors(front: Front = as_override) -> Iterator[None]:
    """End the program with a message for what users can cure. Bugs keep their traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a class's name may be beyond its encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    with worded_for(front):
        try:
            yield
        except LowdimError as error:
            sys.exit(f"lowdim: {error}")
        except KeyboardInterrupt:
            print("lowdim: interrupted. Run the same command again to continue.", file=sys.stderr)
            sys.exit(130)
        except MemoryError:
            cures = (Cure("lower {}", option) for option in ("compute.memory", "prepare.max_train"))
            sys.exit(advise("lowdim: out of memory.", *cures))
        except BrokenPipeError:
            raise  # the reader has gone, as with `| head`; click ends quietly
        except OSError as error:
            full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            cure = "Free some disk space" if full else "Check the path and its permissions"
            sys.exit(f"lowdim: {error}. {cure}, then run the command again.")
