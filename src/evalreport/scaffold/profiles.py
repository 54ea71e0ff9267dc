"""What each column of the user's files looks like."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from evalreport.files import portable_path
from evalreport.inputs.arrays import Column
from evalreport.inputs.columns.lists import is_list, item_at, items_of, lengths_of, printed_lists
from evalreport.inputs.columns.numbers import read_numbers
from evalreport.inputs.columns.text import labels_of, read_labels
from evalreport.inputs.files.listing import find_parts
from evalreport.inputs.files.reading import read_source, top_rows
from evalreport.inputs.files.wanted import VALUE_COLUMN, Wanted
from evalreport.inputs.findings import Findings
from evalreport.inputs.table import Table
from evalreport.label_matching import is_number, meaning
from evalreport.sample import Values
from evalreport.scaffold.names import ID
from evalreport.spec.model import FileOptions, Origin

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
    # Where every cell is a list of equally many numbers: those, with shape (rows, numbers).
    matrix: Values | None = None
    # What its name stands for, where a tool's is misleading.
    alias: str | None = None
    # Whether each number of `matrix` is the first item of a list of its own, as in lm-evaluation-harness's samples.
    wrapped: bool = False

    @property
    def words(self) -> list[str]:
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", self.alias or self.name)
        return re.findall(r"[^\W_]+", spaced.lower())

    def named(self, pattern: str) -> bool:
        """Whether the name fits, once in lower case with `_` between its words. A nested field's own name may too."""
        own = (self.alias or self.name).rpartition(".")[2].lower()
        return bool(re.fullmatch(pattern, "_".join(self.words)) or (own.isalpha() and re.fullmatch(pattern, own)))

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
    # What it took to read the file.
    options: FileOptions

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


def read_profiles(files: Sequence[Path], folder: Path, encoding: str | None) -> list[FileProfile]:
    findings, profiles = Findings(""), []
    for file in dict.fromkeys(files):
        with findings.collecting():
            profiles.append(_read_profile(file, folder, FileOptions.model_construct(encoding=encoding)))
    findings.problems = [
        replace(p, remedy=p.remedy.replace("Set `encoding`", "Set --encoding")) for p in findings.problems
    ]
    findings.settle()
    return profiles


def _read_profile(file: Path, folder: Path, options: FileOptions) -> FileProfile:
    options = _with_names(file, options)
    table = read_source(file, Origin(), options, Wanted(everything=True), "")
    records = (
        {name.rpartition(".")[0].removesuffix(".0") for name in table.header.matched} if not table.separator else ()
    )
    leaves = [name for name in table.header.matched if is_list(table[name]) or not pa.types.is_nested(table[name].type)]
    sample = sampled(table)
    columns = [_profile(sample, name) for name in leaves if name not in records]
    if [column.name for column in columns if not column.named(ID)] == [VALUE_COLUMN]:
        # With no name of its own, it goes by the file's, as in y_true.npy.
        columns = [replace(c, alias=file.name.partition(".")[0]) if c.name == VALUE_COLUMN else c for c in columns]
    path = portable_path(file.parent.resolve() / file.name, folder.resolve())
    return FileProfile(path, table, _with_aliases(columns), options)


def _with_names(file: Path, options: FileOptions) -> FileOptions:
    """With `columns` for a text file whose first row is data, and would be lost as the header."""
    rows = top_rows(find_parts(file, Path())[0], options)
    if len(rows) < 2:
        return options
    first, columns = rows[0], list(zip(*rows[1:], strict=False))
    # pandas numbers the columns of a matrix in its header.
    is_header = len(first) > 2 and list(first) == list(map(str, range(len(first))))
    # Or it names them by classes that are numbers: whole numbers above nothing but fractions.
    above_fractions = [
        cell for cell, column in zip(first, columns, strict=False) if all("." in each for each in column)
    ]
    is_header |= len(set(above_fractions)) == len(above_fractions) > 1 and all(map(str.isdecimal, above_fractions))
    numeric = [is_number(cell) for cell, column in zip(first, columns, strict=False) if all(map(is_number, column))]
    recurring = [cell in column for cell, column in zip(first, columns, strict=False)]
    if is_header or not (all(numeric) if numeric else any(recurring)):
        return options
    names = (VALUE_COLUMN,) if len(first) == 1 else tuple(f"column_{n}" for n in range(1, len(first) + 1))
    return options.model_copy(update={"columns": names})


def _profile(table: Table, name: str) -> Profile:
    lists = table[name] if is_list(table[name]) else printed_lists(table[name])
    if lists is not None and (lengths_of(lists).max(initial=0) > 1 or pa.types.is_nested(items_of(lists).type)):
        return _list_profile(name, lists)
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


def _list_profile(name: str, lists: Column) -> Profile:
    wrapped = is_list(items := items_of(lists))
    items = item_at(items, 0) if wrapped else items
    if pa.types.is_nested(items.type):
        return Profile(name, Counter(), None, is_list=True)
    labels, widths = labels_of(items), set(lengths_of(lists).tolist())
    is_matrix = len(widths) == 1 and all(map(is_number, labels.values))
    matrix = labels.map(lambda label: float(meaning(label)), float).reshape(len(lists), -1) if is_matrix else None
    return Profile(name, Counter(), None, is_list=True, matrix=matrix, wrapped=wrapped)
