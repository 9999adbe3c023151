"""The one error that users are meant to read, and advice in the words of the front they use.

The library knows an option by one name, such as `dataset.header`. A front spells it as its user
would type it: `-S dataset.header=true`, `--header` or `dataset={'header': True}`.
"""

import difflib
import importlib.util
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

# Spells an option, with its value unless that is `...`. None if this front has no such option.
Front: TypeAlias = Callable[[str, Any], str | None]


@dataclass(frozen=True)
class Cure:
    """Advice that rests on an option, for which `{}` stands. A front without it leaves this out."""

    text: str
    option: str
    value: Any = ...


class LowdimError(ValueError):
    """Bad input. The message names the cause and the cures, and is shown without a traceback."""

    def __init__(self, cause: str, *cures: Cure | str) -> None:
        super().__init__(advise(cause, *cures))
        self.cause, self.cures = cause, cures


def _estimator_alone(option: str, value: Any) -> str | None:
    """Without a front, the caller holds an estimator or a loaded model."""
    group, _, name = option.partition(".")
    keyword = name if value is ... else f"{name}={value!r}"
    if group == "compute":
        return f"lowdim.compute({keyword}{'=...' * (value is ...)})"
    if option in ("trusted", "force", "encoder_folder"):
        return f"{option}={'...' if value is ... else repr(value)}"
    return keyword if name and group in ("reducer", "classifier", "regressor") else None


_front: ContextVar[Front] = ContextVar("front", default=_estimator_alone)
current_front = _front.get


@contextmanager
def worded_for(front: Front) -> Iterator[None]:
    token = _front.set(front)
    try:
        yield
    finally:
        _front.reset(token)


def spell(option: str, value: Any = ...) -> str:
    """An option as the subject of a sentence, which cannot be left out."""
    return current_front()(option, value) or option.rpartition(".")[2]


def advise(cause: str, *cures: Cure | str) -> str:
    """The cause, then one sentence with the cures that this front's user can apply."""
    offered = []
    for cure in cures:
        if isinstance(cure, str):
            offered.append(cure)
        elif option := current_front()(cure.option, cure.value):
            offered.append(cure.text.replace("{}", option, 1))
    if not offered:
        return cause
    sentence = ", or ".join(offered) if len(offered) < 3 else "; or ".join(offered)
    return f"{cause} {sentence[0].upper()}{sentence[1:]}."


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
    size = " (with torch, up to several GB)" * (extra in ("torch", "embed"))
    raise LowdimError(
        f"{needed_by} needs {module}, which is not installed{size}. Run:\n  {command}"
    )
