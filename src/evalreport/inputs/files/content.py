"""What the reader of each format returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from evalreport.inputs.arrays import Column


@dataclass(frozen=True)
class Content:
    names: tuple[str, ...]
    # The wanted columns, by the file's spelling.
    columns: Mapping[str, Column]
    rows: int
    lines: Callable[[Sequence[int]], Sequence[int]] | None = None
    separator: str | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class KnownLines:
    """The lines of a file's rows, where its reader had them at no cost."""

    lines: Sequence[int]

    def __call__(self, rows: Sequence[int]) -> list[int]:
        return [self.lines[row] for row in rows]
