"""Delimited text record by record: slow beside Arrow's parser, but it knows the lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_BREAK = re.compile(rb"\r\n|\r|\n")
_QUOTED = rb'"((?:[^"]++|"")*+)("?)'


@dataclass(frozen=True)
class Record:
    line: int
    start: int
    # After the line break.
    end: int
    text: bytes

    @property
    def lines(self) -> list[bytes]:
        return _BREAK.split(self.text)


def records(data: bytes, separator: str, start: int = 0, line: int = 1) -> Iterator[Record]:
    """The records from `start` on, empty lines included. As in Arrow, a quote counts only at a field's start."""
    mark = re.escape(separator.encode())
    field = rb'(?:"(?:[^"]++|"")*+"?)?+[^%b\r\n]*+' % mark
    shape = re.compile(rb"(%b(?:%b%b)*+)(?:\r\n|\r|\n|\Z)" % (field, mark, field))
    while start < len(data) and (found := shape.match(data, start)):
        text = found[1]
        yield Record(line, start, found.end(), text)
        start, line = found.end(), line + 1 + (len(_BREAK.findall(text)) if b'"' in text else 0)


def line_starts(data: bytes, most: int) -> list[int]:
    starts = [0, *(found.end() for _, found in zip(range(most - 1), _BREAK.finditer(data), strict=False))]
    return [start for start in starts if start < len(data)]


def fields(text: bytes, separator: str) -> list[str]:
    return [((quoted or b"").replace(b'""', b'"') + rest).decode() for quoted, _, rest in _split(text, separator)]


def has_stray_quote(text: bytes, separator: str) -> bool:
    """Whether a quoted field is never closed, or runs over a line and then goes on after its closing quote."""
    return any(
        quoted is not None and (not closed or (rest.strip() and _BREAK.search(quoted)))
        for quoted, closed, rest in _split(text, separator)
    )


def _split(text: bytes, separator: str) -> Iterator[tuple[bytes | None, bytes | None, bytes]]:
    """Each field's quoted part, closing quote and unquoted rest."""
    shape = re.compile(rb"(?:%b)?+([^%b]*+)" % (_QUOTED, re.escape(separator.encode())))
    start = 0
    while start <= len(text) and (found := shape.match(text, start)):
        yield found[1], found[2], found[3]
        start = found.end() + 1
