"""When two labels are the same, and the order that people expect of them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal

from evalreport.sample import INVALID

BLANK = "(blank)"

PLACEHOLDER = "{class}"


# A comma is a decimal mark unless it could set off thousands.
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*|,(?!\d{3}$)\d+)?|\.\d+)(e[+-]?\d{1,3})?", re.ASCII)
_TRUTH = {"false": Decimal(0), "true": Decimal(1)}


def meaning(label: str) -> Decimal | str:
    """What is left of a label without its spelling: its numeric value, else its text in any letter case."""
    folded = label.casefold()
    return Decimal(folded.replace(",", ".")) if _NUMBER.fullmatch(folded) else _TRUTH.get(folded, folded)


def is_number(label: str) -> bool:
    return isinstance(meaning(label), Decimal)


def spellings(labels: Iterable[str]) -> list[list[str]]:
    """The labels, grouped by meaning."""
    groups: dict[Decimal | str, list[str]] = {}
    for label in labels:
        groups.setdefault(meaning(label), []).append(label)
    return list(groups.values())


class Matcher:
    """Finds a label among classes: exactly, else by letter case or numeric value where only one class fits."""

    def __init__(self, classes: Sequence[str]) -> None:
        self._exact = {normalised(label): code for code, label in enumerate(classes)}
        self._loose = {meaning(same[0]): self._exact[same[0]] for same in spellings(self._exact) if len(same) == 1}

    def __call__(self, label: str) -> int:
        label = normalised(label)
        return self._exact[label] if label in self._exact else self._loose.get(meaning(label), INVALID)


def natural_key(label: str) -> tuple[object, ...]:
    """Numbers by value, then text with its runs of digits by value: -1, 2, 10, fold2, fold10."""
    value = meaning(label)
    if isinstance(value, Decimal):
        return 0, value, label
    runs = re.split(r"([0-9]+)", value)
    return 1, [Decimal(run) if at % 2 else run for at, run in enumerate(runs)], label


def naturally(labels: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(labels, key=natural_key))


def naturally_by_column(rows: Iterable[tuple[str, ...]]) -> tuple[tuple[str, ...], ...]:
    return tuple(sorted(rows, key=lambda row: [natural_key(label) for label in row]))


def normalised(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def fitting(pattern: str, names: Iterable[str]) -> dict[str, str]:
    """The columns that fit a pattern, each with the text that stands for {class}."""
    before, _, after = normalised(pattern).partition(PLACEHOLDER)
    shape = re.compile(f"{re.escape(before)}(.+){re.escape(after)}", re.IGNORECASE | re.DOTALL)
    return {name: fit[1] for name in names if (fit := shape.fullmatch(normalised(name)))}
