"""Users' names inside a figure, where they can't wrap."""

import unicodedata


def width(text: str) -> int:
    """In Latin letters, of which a Chinese character takes two."""
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def shortened(name: str, most: int) -> str:
    """Cut in the middle, since names tend to differ at their ends. A control character would spoil the SVG."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    if width(name) <= most:
        return name
    cuts = (f"{name[: (kept + 1) // 2]}…{name[len(name) - kept // 2 :]}" for kept in range(most - 1, 0, -1))
    return next(cut for cut in cuts if width(cut) <= most)
