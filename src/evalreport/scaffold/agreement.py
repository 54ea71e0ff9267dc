"""How closely a column of the dataset goes with the predictions, row by row."""

from collections.abc import Mapping, Sequence

import numpy as np

from evalreport.inputs.findings import Findings
from evalreport.inputs.ids import ABSENT, read_ids
from evalreport.inputs.labels import meaning
from evalreport.inputs.numbers import read_numbers
from evalreport.inputs.table import Table
from evalreport.inputs.text import read_labels
from evalreport.sample import Codes
from evalreport.scaffold.profiles import FileProfile, IdColumns, Profile, sampled


def agreement(
    dataset: FileProfile, outputs: Mapping[FileProfile, Sequence[Profile]], ids: IdColumns, column: Profile
) -> float:
    """From 0 to 1, with the output that it agrees with best."""
    found = [0.0]
    for file, columns in outputs.items():
        mine, theirs = _paired(dataset, file, ids)
        if len(mine) and not column.is_list:
            found += [_association(mine, column, theirs, output) for output in columns if not output.is_list]
    return max(found)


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
