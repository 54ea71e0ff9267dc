"""How closely a column of the dataset goes with the predictions, row by row."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from evalreport.inputs.columns.ids import ABSENT, read_ids
from evalreport.inputs.columns.numbers import read_numbers
from evalreport.inputs.columns.text import read_labels
from evalreport.inputs.findings import Findings
from evalreport.inputs.table import Table
from evalreport.label_matching import meaning
from evalreport.sample import Codes, Values
from evalreport.scaffold.profiles import FileProfile, IdColumns, Profile, sampled
from evalreport.scaffold.targets import GuessedTarget

_LEAST_KAPPA = 0.3
_FEWEST_COPIED = 10


def by_agreement(
    dataset: FileProfile, outputs: Mapping[FileProfile, Sequence[Profile]], ids: IdColumns, columns: Sequence[Profile]
) -> dict[Profile, float]:
    """How well each column agrees with any output, the best first."""
    best = dict.fromkeys(columns, 0.0)
    for file, its_outputs in outputs.items():
        mine, theirs = _paired(dataset, file, ids)
        for column, output in product(columns, its_outputs):
            if len(mine) and not column.is_list and not output.is_list:
                best[column] = max(best[column], _association(mine, column, theirs, output))
    return dict(sorted(best.items(), key=lambda entry: -entry[1]))


def follows_target(
    dataset: FileProfile, target: GuessedTarget, file: FileProfile, ids: IdColumns, column: Profile
) -> bool:
    """Whether the column, read as it stands, predicts the target better than a constant would.

    A feature seldom does.
    """
    if column.is_list or len(target.columns) != 1 or target.columns[0].is_list or target.separator:
        return column.is_list or bool(target.separator)
    mine, theirs = _paired(dataset, file, ids)
    if not len(mine):
        return False
    if target.task != "regression" and not column.is_fractional:
        return _association(mine, target.columns[0], theirs, column) > _LEAST_KAPPA and bool(
            column.meanings & target.columns[0].meanings
        )
    if column.numbers is None or (target.task != "regression" and not column.is_probability):
        return False
    values, actual = _numbers(theirs, column), read_labels(mine, target.columns[0].name)
    truths = (
        [_numbers(mine, target.columns[0])]
        if target.task == "regression"
        else [actual.codes == code for code in (0, 1)]
    )
    return any(np.mean((values - truth) ** 2) < np.var(truth) for truth in truths)


def copies_target(
    dataset: FileProfile, target: GuessedTarget, file: FileProfile, ids: IdColumns, column: Profile
) -> bool:
    """Whether the column is the truth again under another name. On a few rows, a model may well be perfect."""
    if len(target.columns) != 1 or column.is_list or column.meanings != target.columns[0].meanings:
        return False
    mine, theirs = _paired(dataset, file, ids)
    return len(mine) >= _FEWEST_COPIED and _association(mine, target.columns[0], theirs, column) > 1 - 1e-9


def _numbers(table: Table, column: Profile) -> Values:
    return np.nan_to_num(read_numbers(table, column.name, Findings("", quiet=True))[0])


def best_class_of(
    dataset: FileProfile, target: Profile, file: FileProfile, ids: IdColumns, columns: Sequence[Profile]
) -> list[str]:
    """For each column of probabilities, the class whose rows have its highest mean."""
    mine, theirs = _paired(dataset, file, ids)
    labels = read_labels(mine, target.name)
    rows = np.maximum(np.bincount(labels.codes), 1)
    return [
        labels.values[int(np.argmax(np.bincount(labels.codes, _numbers(theirs, column)) / rows))] for column in columns
    ]


def _paired(dataset: FileProfile, file: FileProfile, ids: IdColumns) -> tuple[Table, Table]:
    theirs, quiet = sampled(file.table), Findings("", quiet=True)
    if file is dataset:
        return theirs, theirs
    rows = read_ids(dataset.table, ids.get(dataset, ()), quiet).find(read_ids(theirs, ids.get(file, ()), quiet))
    return dataset.table.take(rows[rows != ABSENT]), theirs.take(np.flatnonzero(rows != ABSENT))


def _association(mine: Table, column: Profile, theirs: Table, output: Profile) -> float:
    """Cohen's kappa with labels; with numbers, the share of their variance that the column's classes explain."""
    known: dict[object, int] = {}

    def codes_of(table: Table, name: str) -> Codes:
        return read_labels(table, name).map(lambda label: known.setdefault(meaning(label), len(known)), np.intp)

    codes = codes_of(mine, column.name)
    if output.numbers is None or output.meanings <= column.meanings:
        other = codes_of(theirs, output.name)
        chance = np.bincount(codes, minlength=len(known)) @ np.bincount(other, minlength=len(known)) / len(codes) ** 2
        return float(((codes == other).mean() - chance) / (1 - chance)) if chance < 1 else 0.0
    values = _numbers(theirs, output)
    if len(known) * 2 > len(codes) or not values.var():
        return 0.0
    means = np.bincount(codes, values) / np.maximum(np.bincount(codes), 1)
    return float(means[codes].var() / values.var())
