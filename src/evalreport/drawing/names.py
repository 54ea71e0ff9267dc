"""Users' names inside a figure, where they can't wrap."""

import re
import unicodedata
from collections.abc import Sequence
from os.path import commonprefix


def width(text: str) -> int:
    """In Latin letters, of which a Chinese character takes two."""
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def distinctive(names: Sequence[str], most: int) -> list[str]:
    """Shortened names. Long ones first lose the words that all begin with, so that they stay different."""
    shared = re.sub(r"[^\W_]*$", "", commonprefix(list(names)))  # noqa: RUF071 (names, not paths)
    if len(names) > 1 and shared and max(map(width, names)) > most:
        names = [f"…{name.removeprefix(shared)}" for name in names]
    return [shortened(name, most) for name in names]


def shortened(name: str, most: int) -> str:
    """Cut in the middle, since names tend to differ at their ends. A control character would spoil the SVG."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    if width(name) <= most:
        return name
    cuts = (f"{name[: (kept + 1) // 2]}…{name[len(name) - kept // 2 :]}" for kept in range(most - 1, 0, -1))
    return next(cut for cut in cuts if width(cut) <= most)
