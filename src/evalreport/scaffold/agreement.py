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
from evalreport.sample import Codes
from evalreport.scaffold.profiles import FileProfile, IdColumns, Profile, sampled


def by_agreement(
    dataset: FileProfile, outputs: Mapping[FileProfile, Sequence[Profile]], ids: IdColumns, columns: Sequence[Profile]
) -> list[Profile]:
    """The columns, first the one that agrees best with any output."""
    best = dict.fromkeys(columns, 0.0)
    for file, its_outputs in outputs.items():
        mine, theirs = _paired(dataset, file, ids)
        for column, output in product(columns, its_outputs):
            if len(mine) and not column.is_list and not output.is_list:
                best[column] = max(best[column], _association(mine, column, theirs, output))
    return sorted(columns, key=best.__getitem__, reverse=True)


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
    values = np.nan_to_num(read_numbers(theirs, output.name, Findings("", quiet=True))[0])
    if len(known) * 2 > len(codes) or not values.var():
        return 0.0
    means = np.bincount(codes, values) / np.maximum(np.bincount(codes), 1)
    return float(means[codes].var() / values.var())
