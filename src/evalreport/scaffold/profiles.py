"""What each column of the user's files looks like."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from evalreport.inputs.files.reading import read_source
from evalreport.inputs.files.wanted import Wanted
from evalreport.inputs.findings import Findings
from evalreport.inputs.labels import meaning
from evalreport.inputs.numbers import read_numbers
from evalreport.inputs.table import Table
from evalreport.inputs.text import is_list, read_labels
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

    def named(self, pattern: str) -> bool:
        """Whether the name fits, once in lower case with `_` between its words."""
        words = re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", self.name)).strip("_").lower()
        return bool(re.fullmatch(pattern, words))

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


def read_profiles(files: Sequence[Path], folder: Path) -> list[FileProfile]:
    findings, profiles = Findings(""), []
    for file in dict.fromkeys(files):
        with findings.collecting():
            table = read_source(file, Path(), FileOptions(), Wanted(everything=True), "")
            sampled = table.take(np.arange(0, len(table), len(table) // _SAMPLED + 1))
            usable = [
                name
                for name in table.header.matched
                if is_list(table[name]) or not pa.types.is_nested(table[name].type)
            ]
            path = Path(os.path.relpath(file.parent.resolve() / file.name, folder.resolve())).as_posix()
            profiles.append(FileProfile(path, table, tuple(_profile(sampled, name) for name in usable)))
    findings.settle()
    return profiles


def _profile(table: Table, name: str) -> Profile:
    if is_list(table[name]):
        return Profile(name, Counter(), None, is_list=True)
    labels, trial = Counter(read_labels(table, name).counts()), Findings("", quiet=True)
    del labels[""]
    numbers, blank = read_numbers(table, name, trial)
    return Profile(name, labels, None if trial.problems or blank.all() else numbers[~blank])
