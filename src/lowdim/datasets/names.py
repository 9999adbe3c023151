"""The names of columns: finding one, and what a name says of its column."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property

from lowdim.errors import Cure, LowdimError, spell, suggest

GROUP_NAMES = ("groups", "qid", "picture", "folder")  # scikit-learn's, libsvm's and our own
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_])|[a-z](Id|ID)$")
_SUBJECT_NAME = re.compile(
    r"(?i)(subject|subj|patient|participant|person|individual|donor|animal|mouse|mice|speaker|customer"
    r"|user|proband|u?subjid|mrn|eid|orig\.ident|sample|specimen)[\W_]*(id|no|nr|num|number|code|name)?\.?"
)
# What pandas, R, Spark and people call an index, also after a second saving or a merge.
_INDEX_NAME = re.compile(
    r"(?i:unnamed: ?\d+|index|idx|row[ _.]?(names?|numbers?|nr|no|index)?|#|no\.?|nr\.?|level_\d"
    r"|__index_level_\d+__|\.\.\.\d+)(\.\d+|_[xy])*|X(\.\d+)?"
)


class Names(list[str]):
    """`spans` are further names, each for a run of columns, such as those of an embedding."""

    def __init__(self, names: Iterable[str], spans: Mapping[str, range] | None = None) -> None:
        super().__init__(names)
        self._spans = spans or {}

    def get(self, wanted: int | str) -> int | None:
        """A column by its name in any case, or else by its position, from 0 or back from -1."""
        text = str(wanted).strip()
        alike = self._by_key.get(text.casefold(), [])
        if found := [column for column in alike if len(alike) == 1 or self[column] == text]:
            return found[0]
        if text.removeprefix("-").isdecimal() and -len(self) <= int(text) < len(self):
            return int(text) % len(self)
        return None

    def find(self, wanted: int | str, option: str, *cures: Cure | str) -> int:
        if (column := self.get(wanted)) is not None:
            return column
        hint = suggest(wanted, self)
        if self == [str(number) for number in range(len(self))]:
            hint = (
                f"The columns have no names. Give a position from 0 to {len(self) - 1}, or -1 for "
                "the last."
            )
        raise LowdimError(
            f"{spell(option)} names '{wanted}', and there is no such column. {hint}", *cures
        )

    def find_all(self, wanted: Iterable[int | str], option: str) -> list[int]:
        """A name may also be a span's, or a pattern such as `band_*`."""
        found = (self._several(str(name)) or [self.find(name, option)] for name in wanted)
        return [column for columns in found for column in columns]

    def _several(self, wanted: str) -> Sequence[int]:
        if "*" not in wanted or self.get(wanted) is not None:
            return self._spans.get(wanted, ())
        return [column for column, name in enumerate(self) if fnmatchcase(name, wanted)]

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        columns = defaultdict(list)
        for column, name in enumerate(self):
            columns[name.casefold()].append(column)
        return columns


def distinct_names(names: Sequence[str]) -> list[str]:
    """Name blank and repeated headers as pandas does."""
    distinct: dict[str, None] = {}
    repeats = Counter[str]()
    for position, given in enumerate(names):
        name = base = given or f"Unnamed: {position}"
        while name in distinct:
            repeats[base] += 1
            name = f"{base}.{repeats[base]}"
        distinct[name] = None
    return list(distinct)


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.search(name))


def names_rows(name: str) -> bool:
    return is_id_name(name) or names_subjects(name)


def names_subjects(name: str) -> bool:
    return bool(_SUBJECT_NAME.fullmatch(name))


def names_dates(name: str) -> bool:
    """Also where they are numbers, as a spreadsheet's or as seconds since 1970."""
    return bool(re.search(r"(?i)^([a-z]+[ _.])?(date|datetime|timestamp)$", name))


def names_people(name: str) -> bool:
    return names_subjects(name) and not name.lower().startswith(("sample", "specimen"))


def is_index_name(name: str) -> bool:
    return bool(_INDEX_NAME.fullmatch(name))
