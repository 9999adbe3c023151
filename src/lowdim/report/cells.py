"""How the page words a value, a table and a note."""

import base64
import io
import re
from typing import Any

from markupsafe import Markup

from lowdim.storage.tables import LEAST_SECONDS, SHARES, rounded, write_csv
from lowdim.views.exhibits import Table

MOST_SHOWN, MOST_SAVED = 100, 5000  # rows of a table
_OPTION = re.compile(r"(-S \S*[^\s.,;])")


def cell(name: str, value: Any) -> str:
    value = rounded(name, value)
    if value is None or value is False:
        return "null" if value is None and "." in name else ""
    if isinstance(value, float) and _is_a_score(name):
        return f"{value:.4f}"
    return "yes" if value is True else str(value)


def shown(table: Table) -> tuple[list[str], list[list[str]], set[str]]:
    """Headings, cells, and the headings of text. An interval stands beside its value."""
    rows = table[:MOST_SHOWN]
    bounds = {f"{name}_{end}" for name in rows[0] for end in ("low", "high")}
    names = [n for n in rows[0] if n not in bounds and any(_says_something(n, r[n]) for r in rows)]

    def text(row: dict[str, Any], name: str) -> str:
        if not isinstance(row.get(f"{name}_low"), float):
            return cell(name, row[name])
        low, high = (row[f"{name}_{end}"] for end in ("low", "high"))
        form = "z.3f" if _is_a_score(name) else ".4g"
        return f"{cell(name, row[name])} ({low:{form}} to {high:{form}})"

    texts = {name for name in names if any(isinstance(row[name], str) for row in rows)}
    return names, [[text(row, name) for name in names] for row in rows], texts


def _says_something(name: str, value: Any) -> bool:
    is_time = name.endswith("seconds") and isinstance(value, float)
    return rounded(name, value) not in (None, "") and not (is_time and value < LEAST_SECONDS)


def csv_address(table: Table) -> str:
    write_csv(text := io.StringIO(), table[:MOST_SAVED])
    return address("text/csv;charset=utf-8", text.getvalue().encode(errors="replace"))


def address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def prose(text: str) -> Markup:
    """No line breaks inside an option."""
    parts = enumerate(_OPTION.split(text))
    return Markup().join(Markup("<code>%s</code>") % part if n % 2 else part for n, part in parts)


def _is_a_score(name: str) -> bool:
    return bool(SHARES.search(name)) and "." not in name
