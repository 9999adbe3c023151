"""Data that was given in Python."""

from typing import Any, Self


class InMemory(str):
    """Stands where a source takes a file or a column, and reads as its name in messages."""

    values: Any

    def __new__(cls, name: str, values: Any = None) -> Self:
        self = super().__new__(cls, name)
        self.values = values
        return self

    def __repr__(self) -> str:
        return f"<{self}>"
