"""The columns asked of a file, and finding them in its header."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from evalreport.errors import Problem, Refusal, did_you_mean
from evalreport.inputs.findings import listed, quoted
from evalreport.inputs.table import Header
from evalreport.label_matching import PLACEHOLDER, Matcher, fitting, normalised
from evalreport.sample import INVALID

HEADER_LINES = 50
# The column that holds each part file's name, and the only column of an array.
FILE_COLUMN, VALUE_COLUMN = "(file)", "value"


@dataclass(frozen=True)
class Wanted:
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    # Those of the required columns that hold ids. A JSON object's keys can stand for one.
    ids: tuple[str, ...] = ()
    # Each with {class}. Every column that fits one is read.
    patterns: tuple[str, ...] = ()
    # The classes, once they are known: they tell a header from a title where only patterns are asked for.
    classes: tuple[str, ...] = ()
    everything: bool = False
    # With label lists and no id, a row of blanks is a row: its lists are empty.
    blank_rows: bool = False
    # Whether a required column may be absent.
    lenient: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        return *self.required, *self.optional

    @property
    def tells_header(self) -> bool:
        """Whether enough is known of the columns to tell a header from a title by them."""
        return bool(self.required or (self.patterns and self.classes))

    def lacking(self, names: Sequence[str]) -> list[str]:
        """The required columns and the patterns that a header does not hold."""
        folded = {_folded(name) for name in names}
        absent = [name for name in self.required if _folded(name) not in folded]
        return absent + [pattern for pattern in self.patterns if not self._holds(pattern, names)]

    def _holds(self, pattern: str, names: Sequence[str]) -> bool:
        labels = fitting(pattern, names).values()
        match = Matcher(self.classes)
        return any(match(label) != INVALID for label in labels) if self.classes else bool(labels)

    def header(self, names: Sequence[str], file: str, line: int | None = None) -> Header:
        """Match the wanted columns to a file's: exactly, else ignoring case and outer spaces."""
        problems = [
            self._absent(name, names, file, line)
            for name in self.lacking(names)
            if not (self.lenient and name in self.required)
        ]
        by_folded: dict[str, list[str]] = {}
        for name in names:
            by_folded.setdefault(_folded(name), []).append(name)
        named = {}
        for name in (*self.required, *self.optional):
            alike = by_folded.get(_folded(name), [])
            if fits := [name] if name in alike else list(dict.fromkeys(alike)):
                named[name] = fits[0]
            if len(fits) > 1:
                message = f"Column {quoted(name)} could be {listed(fits)}."
                problems.append(Problem(message, "Spell it in the spec exactly as the file does.", file, line))
        patterns = (PLACEHOLDER,) if self.everything else self.patterns
        matched = dict.fromkeys(name for pattern in patterns for name in fitting(pattern, names) if name != FILE_COLUMN)
        header, times = Header(tuple(names), named, tuple(matched)), Counter(names)
        problems += [
            Problem(f"{times[name]} columns are named {quoted(name)}.", "Give each a name of its own.", file, line)
            for name in header.read
            if times[name] > 1
        ]
        if problems:
            raise Refusal(*problems)
        return header

    def _absent(self, name: str, names: Sequence[str], file: str, line: int | None) -> Problem:
        message = f"There is no column {quoted(name)}."
        if name in self.patterns:
            such = f", such as {quoted(name.replace(PLACEHOLDER, self.classes[-1]))}" if self.classes else ""
            message = f"No column fits {quoted(name)}{such}."
        names = [each for each in names if each != FILE_COLUMN]
        remedy = f"{did_you_mean(name, names)} The columns are {listed(names, 12) or 'none'}."
        if line and names and sum(bool(re.fullmatch(r"[\d.,eE+-]+", name)) for name in names) * 2 >= len(names):
            remedy += " If the file has no header, name its columns with `columns`."
        return Problem(message, remedy.strip(), file, line)

    def best_header(self, candidates: Iterable[tuple[int, Sequence[str]]]) -> int:
        """Which of some (line, fields) is the header: the first line that holds the columns, split the finest way.

        Where none does, the nearest miss, for `header` to refuse by name.
        """
        ranks = []
        for line, names in candidates:
            lacking, filled = len(self.lacking(names)), sum(bool(name.strip()) for name in names)
            # A title is one field, so of lines that lack as much, one with several is the likelier header.
            ranks.append(
                (lacking, filled < 2 and (lacking > 0 or not self.tells_header), not filled, line, -len(names))
            )
        return ranks.index(min(ranks))


def _folded(name: str) -> str:
    return normalised(name).casefold()
