"""Printing to standard output and standard error. Users' text is shown, never obeyed."""

import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TextIO

# Control characters but the line break, and those that reorder the text around them.
_CONTROL = re.compile("[\0-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def say(text: str) -> None:
    """Print a result. A reader that has left, as `head` does, is no error."""
    with suppress(BrokenPipeError):
        _write(sys.stdout, text)


def note(text: str) -> None:
    """Print progress, a warning or an error. If that fails, there is nowhere left to say so."""
    with suppress(OSError):
        _write(sys.stderr, text)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        note(f"warning: {one_line(warning)}")


def one_line(text: str) -> str:
    return _inert(text).replace("\n", "\\n")


def table(rows: Sequence[Sequence[str]]) -> str:
    """Aligned columns. Nothing is cut or wrapped, so a log holds the same as a screen."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in cells
    )


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def _inert(text: str) -> str:
    return _CONTROL.sub(lambda control: ascii(control[0])[1:-1], text)


def _write(stream: TextIO | None, text: str) -> None:
    if stream is None:
        return
    encoding = stream.encoding or "utf-8"
    try:
        print(_inert(text).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except OSError:
        # Python would flush the stream again on its way out, fail again, and change the exit code.
        with open(os.devnull, "w") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), stream.fileno())
        raise
