"""Tell a table's decimal mark."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from lowdim.datasets.tables.values import Mark, Texts
from lowdim.errors import Cure, LowdimError


@dataclass(frozen=True)
class Decimals:
    stated: Mark | None  # by the user
    shown: Mark | None  # by the first rows
    usual: Mark | None  # in the training table
    delimiter: str | None  # None for a format that has typed numbers

    @property
    def plain(self) -> Mark | None:
        """The mark of the columns of bare numbers. With None, those are whole."""
        return self.stated or self.shown or ("." if self.delimiter in (None, ",") else self.usual)

    def of(self, columns: Iterable[tuple[str, Texts]], path: Path) -> list[Mark]:
        """For columns of text, by name: each one's own mark, or else that of the other columns."""
        own, doubts = list[Mark | None](), {}
        for name, text in columns:
            own.append((self.delimiter and self.stated) or text.mark)
            dots = text.match(r"\.")[text.is_number]
            if not own[-1] and text.match(",")[text.is_number].any():
                doubts[name] = ","
            elif not own[-1] and self.delimiter == ";" and dots.any() and not dots.all():
                doubts[name] = "."
        votes = [mark for mark, _ in Counter(filter(None, own)).most_common(1)]
        # Where commas do not part the cells, they may be decimal marks, whatever training had.
        is_odd = self.usual == "." and self.delimiter not in (None, ",") and "," in doubts.values()
        usual = None if is_odd else self.usual
        common = next(filter(None, (self.stated, self.shown, *votes, usual)), None)
        for name, mark in () if common else doubts.items():
            raise LowdimError(
                f"{path}, column '{name}': a number such as 1{mark}234 can mean a thousand or "
                "about one.",
                Cure("name the decimal mark with {}", "dataset.decimal", ","),
                Cure("{}", "dataset.decimal", "."),
            )
        return [mark or common or "." for mark in own]
