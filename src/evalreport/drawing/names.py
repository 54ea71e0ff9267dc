"""Users' names inside a figure, where they can't wrap."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from os.path import commonprefix


def width(text: str) -> int:
    """In Latin letters, of which a Chinese character takes two."""
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def distinctive(names: Sequence[str], most: int) -> list[str]:
    """Shortened names. Long ones first lose the words that all begin with, so that they stay different."""
    shared = re.sub(r"[^\W_]*$", "", commonprefix(list(names)))  # noqa: RUF071 (names, not paths)
    if len(names) > 1 and shared and max(map(width, names)) > most:
        names = [f"…{name.removeprefix(shared)}" for name in names]
    short = [shortened(name, most) for name in names]
    for clash in {each for each in short if short.count(each) > 1}:
        places = [place for place, each in enumerate(short) if each == clash]
        for place, middle in zip(places, _middles([names[place] for place in places]), strict=True):
            short[place] = shortened(f"…{middle}…", most)
    return [f"{each} ({place + 1})" if short.count(each) > 1 else each for place, each in enumerate(short)]


def _middles(names: list[str]) -> list[str]:
    """Without the start and the end that all share."""
    start = len(commonprefix(names))  # noqa: RUF071
    end = len(commonprefix([name[start:][::-1] for name in names]))  # noqa: RUF071
    return [name[start : len(name) - end] for name in names]


@dataclass(frozen=True)
class MatrixLabels:
    side: list[str]
    top: list[str]
    # The part of the width that the side takes.
    side_share: float


def matrix_labels(rows: Sequence[str], columns: Sequence[str], room: int) -> MatrixLabels:
    """For a matrix `room` letters wide. Where the columns' names would break, they take the numbers of the rows."""
    side_room = min(max(8, *map(_least_width, rows)) + 1, int(room * 0.4))
    if max(map(_least_width, columns)) + 1 <= (room - side_room) / len(columns):
        return MatrixLabels(_wrapping(rows, side_room - 1), [*map(printable, columns)], side_room / room)
    if list(columns[: len(rows)]) != list(rows):
        top = distinctive(columns, max(4, (room - side_room) // len(columns) - 1))
        return MatrixLabels(_wrapping(rows, side_room - 1), top, side_room / room)
    side_room = min(max(map(width, rows)) + 4, int(room * 0.42))
    numbers = [str(place + 1) for place in range(len(rows))]
    side = [f"{name} ({number})" for name, number in zip(_wrapping(rows, side_room - 1), numbers, strict=True)]
    return MatrixLabels(side, [*numbers, *columns[len(rows) :]], side_room / room)


def _least_width(name: str) -> int:
    """When it wraps between words or Chinese characters, to three lines at most."""
    return max(-(-width(name) // 3), *map(len, re.split(r"[\s\u2e80-\uffef]", name)))


def _wrapping(names: Sequence[str], room: int) -> list[str]:
    return [*map(printable, names)] if max(map(_least_width, names)) <= room else distinctive(names, room)


def printable(name: str) -> str:
    """A control character would spoil an SVG."""
    return "".join(letter if letter.isprintable() else " " for letter in name)


def shortened(name: str, most: int) -> str:
    """Cut in the middle, since names tend to differ at their ends."""
    name = printable(name)
    if width(name) <= most:
        return name
    cuts = (f"{name[: (kept + 1) // 2]}…{name[len(name) - kept // 2 :]}" for kept in range(most - 1, 0, -1))
    return next(cut for cut in cuts if width(cut) <= most)
