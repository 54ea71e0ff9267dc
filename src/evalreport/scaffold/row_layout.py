"""Guessing how the files' rows belong together: the id, the splits, and the test rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from evalreport.inputs.columns.ids import ABSENT, Ids, read_ids
from evalreport.inputs.files.wanted import VALUE_COLUMN
from evalreport.inputs.findings import Findings
from evalreport.scaffold import names
from evalreport.scaffold.profiles import FileProfile, IdColumns, Profile

# As caret and tidymodels name their splits.
_SPLIT_VALUE = re.compile(r"(fold|repeat|resample|bootstrap)\d+(\.rep\d+)?", re.IGNORECASE)
_MOST_KEY_CANDIDATES = 6
_MOST_MODELS = 100
_HELD_OUT = ("test", "testing", "holdout", "eval", "validation", "valid", "val", "dev")


@dataclass(frozen=True)
class Splitting:
    scheme: str
    columns: tuple[str, ...]


def where_tested(file: FileProfile) -> dict[str, str]:
    """A `where` for a file that holds its training or validation rows too."""
    for column in file.columns:
        spelt = {label.casefold(): label for label in column.labels}
        tested = [name for name in _HELD_OUT if name in spelt]
        if tested and (len(tested) > 1 or {"train", "training"} & set(spelt)) and len(spelt) <= 4:
            return {column.name: spelt[tested[0]]}
    return {}


def model_column(file: FileProfile) -> Profile | None:
    """The column that says whose each line is, in a file that holds several models' predictions."""
    return next((c for c in file.columns if c.named(names.MODEL) and 1 < len(c.labels) <= _MOST_MODELS), None)


def runs_column(file: FileProfile) -> Profile | None:
    """A column such as `seed`, under each value of which the file repeats the same ids."""
    whose = model_column(file)
    lines = len(file.table) // (len(whose.labels) if whose else 1)
    sizes = {len(column.labels) for column in file.columns if column.named(names.ID)}
    fitting = (c for c in file.columns if c.named(names.RUN) and 1 < len(c.labels) < lines / 2)
    return (
        None if any(map(_is_fold, file.columns)) else next((c for c in fitting if lines / len(c.labels) in sizes), None)
    )


def line_columns(file: FileProfile) -> list[Profile]:
    """The columns by which the file repeats an id."""
    return [column for column in (*split_columns(file), model_column(file), runs_column(file)) if column]


def split_columns(file: FileProfile) -> list[Profile]:
    """The fold last."""
    found = [
        column
        for column in file.columns
        if len(column.labels) > 1
        and column.name not in where_tested(file)
        and not column.is_fractional
        and column is not runs_column(file)
        and (column.named(f"{names.REPEAT}|{names.FOLD}") or all(map(_SPLIT_VALUE.fullmatch, column.labels)))
    ]
    return sorted(found, key=_is_fold)


def guess_splitting(files: Sequence[FileProfile], id_columns: Sequence[str]) -> Splitting | None:
    file = max(files, key=lambda file: len(split_columns(file)))
    if not (columns := split_columns(file)):
        return None
    own_ids = [own.name for name in id_columns if (own := file.column(name))]
    tested_once = not own_ids or _is_unique(
        file, [*own_ids, *(column.name for column in [model_column(file)] if column)]
    )
    if _is_fold(columns[-1]) and not columns[-1].named("split(_id)?") and (tested_once or len(columns) > 1):
        scheme = "kfold"
    elif any(column.named(names.BOOTSTRAP) or _starts(column, "boot") for column in columns):
        scheme = "bootstrap"
    else:
        scheme = "kfold" if tested_once else "holdout"
    return Splitting(scheme, tuple(column.name for column in columns))


def guess_ids(dataset: FileProfile, others: Sequence[FileProfile]) -> IdColumns:
    splits = [column.name for column in line_columns(dataset)]
    candidates = [
        column
        for column in dataset.columns
        if column.name not in splits
        and not column.is_list
        and not column.is_fractional
        # A column of any name will do if every file has it.
        and (column.named(names.ID) or (others and all(file.column(column.name) for file in others)))
        and not column.named(f"{names.TARGET}|{names.PREDICTED}")
        and column.name != VALUE_COLUMN
    ]
    for column in sorted(candidates, key=lambda column: not column.named(names.ID)):
        if _is_unique(dataset, [column.name, *splits]):
            theirs = {file: _counterpart(dataset, column, file) for file in others}
            if all(theirs.values()):
                return {dataset: (column.name,)} | {file: (name,) for file, name in theirs.items() if name}
    shared = [column for column in candidates if others and all(file.column(column.name) for file in others)]
    for pair in combinations(shared[:_MOST_KEY_CANDIDATES], 2):
        key = tuple(column.name for column in pair)
        # A file's only other column is its prediction, whatever it is called.
        if all(len(file.columns) > 2 for file in others) and _is_unique(dataset, [*key, *splits]):
            return {file: tuple(own.name for name in key if (own := file.column(name))) for file in (dataset, *others)}
    return {}


def _counterpart(dataset: FileProfile, column: Profile, file: FileProfile) -> str | None:
    if same := file.column(column.name):
        return same.name
    ids = _ids(dataset, [column.name])
    alike = (other.name for other in file.columns if other.named(names.ID) and not other.is_list)
    return next((name for name in alike if (ids.find(_ids(file, [name])) != ABSENT).sum() * 2 > len(file.table)), None)


def _is_fold(column: Profile) -> bool:
    return column.named(names.FOLD) or _starts(column, "fold")


def _starts(column: Profile, word: str) -> bool:
    return all(label.casefold().startswith(word) for label in column.labels)


def _ids(file: FileProfile, columns: Sequence[str]) -> Ids:
    return read_ids(file.table, columns, Findings("", quiet=True))


def _is_unique(file: FileProfile, columns: Sequence[str]) -> bool:
    return len(_ids(file, columns).distinct()[1]) == len(file.table)
