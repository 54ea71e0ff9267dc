"""What each column of the user's files looks like."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from evalreport.errors import Problem, Refusal
from evalreport.inputs.columns.numbers import read_numbers
from evalreport.inputs.columns.text import is_list, read_labels
from evalreport.inputs.files.reading import read_source
from evalreport.inputs.files.wanted import Wanted
from evalreport.inputs.findings import Findings, listed
from evalreport.inputs.table import Table
from evalreport.label_matching import is_number, meaning
from evalreport.sample import Values
from evalreport.spec.model import FileOptions

# Columns are judged on this many rows, spread over the file.
_SAMPLED = 20_000


@dataclass(frozen=True, eq=False)
class Profile:
    name: str
    # Without the blank.
    labels: Counter[str]
    # None unless every value is a number.
    numbers: Values | None
    is_list: bool = False
    # What its name stands for, where a tool's is misleading.
    alias: str | None = None

    @property
    def words(self) -> list[str]:
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", self.alias or self.name)
        return re.findall(r"[^\W_]+", spaced.lower())

    def named(self, pattern: str) -> bool:
        """Whether the name fits, once in lower case with `_` between its words."""
        return bool(re.fullmatch(pattern, "_".join(self.words)))

    @property
    def meanings(self) -> set[object]:
        return set(map(meaning, self.labels))

    @property
    def is_fractional(self) -> bool:
        return self.numbers is not None and bool((self.numbers != np.round(self.numbers)).any())

    @property
    def is_probability(self) -> bool:
        return self.numbers is not None and bool(((self.numbers >= 0) & (self.numbers <= 1)).all())

    @property
    def is_flag(self) -> bool:
        return 0 < len(self.labels) <= 4 and self.meanings <= {0, 1}


@dataclass(frozen=True, eq=False)
class FileProfile:
    # Relative to the spec's folder.
    path: str
    table: Table
    columns: tuple[Profile, ...]

    @property
    def stem(self) -> str:
        name = re.sub(r"\.(gz|bz2|xz|zst|zip)$", "", Path(self.path).name)
        return Path(name).stem or "data"

    def column(self, name: str) -> Profile | None:
        return next(
            (column for column in self.columns if column.name.strip().casefold() == name.strip().casefold()), None
        )


# Each file's id columns. Empty where rows pair by position.
IdColumns = Mapping[FileProfile, tuple[str, ...]]


def sampled(table: Table) -> Table:
    return table.take(np.arange(0, len(table), len(table) // _SAMPLED + 1))


def read_profiles(files: Sequence[Path], folder: Path) -> list[FileProfile]:
    findings, profiles = Findings(""), []
    for file in dict.fromkeys(files):
        with findings.collecting():
            table = read_source(file, Path(), FileOptions(), Wanted(everything=True), "")
            usable = [
                name
                for name in table.header.matched
                if is_list(table[name]) or not pa.types.is_nested(table[name].type)
            ]
            path = Path(os.path.relpath(file.parent.resolve() / file.name, folder.resolve())).as_posix()
            sample = sampled(table)
            columns = [_profile(sample, name) for name in usable]
            _refuse_headerless(table, columns)
            profiles.append(FileProfile(path, table, _with_aliases(columns)))
    findings.settle()
    return profiles


def _profile(table: Table, name: str) -> Profile:
    if is_list(table[name]):
        return Profile(name, Counter(), None, is_list=True)
    labels, trial = Counter(read_labels(table, name).counts()), Findings("", quiet=True)
    del labels[""]
    # A doubtful decimal mark still makes a number. `run` asks which mark is meant.
    numbers, blank = read_numbers(table, name, trial)
    if trial.problems and table.separator not in (None, ","):
        numbers, blank = read_numbers(replace(table, decimal="."), name, trial := Findings("", quiet=True))
    return Profile(name, labels, None if trial.problems or blank.all() else numbers[~blank])


def _with_aliases(columns: Sequence[Profile]) -> tuple[Profile, ...]:
    """PyCaret 2 calls its predicted class `Label`, and that class's probability `Score`."""
    label, score = (next((column for column in columns if column.name == name), None) for name in ("Label", "Score"))
    if label is None or score is None or score.numbers is None or not score.is_probability:
        return tuple(columns)
    has_target = any(column is not label and column.meanings >= label.meanings for column in columns)
    if not has_target or score.numbers.min() < 1 / max(len(label.meanings), 2):
        return tuple(columns)
    return tuple(replace(column, alias="predicted") if column is label else column for column in columns)


def _refuse_headerless(table: Table, columns: Sequence[Profile]) -> None:
    """A first row of data would be lost as the header."""
    if table.separator and all(column.name in column.labels or is_number(column.name) for column in columns):
        message = f"The first row, {listed([column.name for column in columns])}, looks like data and not a header."
        raise Refusal(Problem(message, "Add a header, or write the spec by hand with `columns`.", table.name))
