"""The target of each line, in the form that each task's sample holds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalreport.errors import did_you_mean
from evalreport.inputs.arrays import any_in_row
from evalreport.inputs.findings import Findings, listed, quoted
from evalreport.inputs.label_lists import read_flags, read_label_lists
from evalreport.inputs.labels import Matcher
from evalreport.inputs.numbers import read_numbers, refuse_extreme_scale
from evalreport.inputs.roles import target_columns
from evalreport.inputs.table import Table
from evalreport.inputs.text import read_labels
from evalreport.sample import INVALID, Mask
from evalreport.spec.model import Dataset


@dataclass(frozen=True)
class Targets:
    values: NDArray[Any]
    blank: Mask


def class_targets(table: Table, dataset: Dataset, classes: tuple[str, ...], findings: Findings) -> Targets:
    (name,) = target_columns(dataset)
    labels = read_labels(table, name)
    codes, blank = labels.map(Matcher(classes), np.int32), labels.blank
    remedy = "Correct it, or check `task` and `classes`."
    findings.refuse_rows(
        table, (codes == INVALID) & ~blank, lambda row: no_class(table, name, labels[row], classes), remedy
    )
    return Targets(codes, blank)


def number_targets(table: Table, dataset: Dataset, classes: tuple[str, ...], findings: Findings) -> Targets:
    (name,) = target_columns(dataset)
    values, blank = read_numbers(table, name, findings)
    refuse_extreme_scale(table, [name], values[:, None], findings)
    return Targets(values, blank)


def set_targets(table: Table, dataset: Dataset, classes: tuple[str, ...], findings: Findings) -> Targets:
    name = dataset.target
    if not isinstance(name, str):
        flags, blank = read_flags(table, sorted(target_columns(dataset), key=Matcher(classes)), findings)
        return Targets(flags, any_in_row(blank))
    lists = read_label_lists(table, name, dataset.label_separator, findings)
    matrix, unknown = lists.matrix(classes)
    findings.refuse_rows(
        table,
        lists.rows_with(unknown),
        lambda row: no_class(table, name, lists.first_in(row, unknown), classes),
        "Correct it, or add it to `classes`.",
    )
    return Targets(matrix, np.zeros(len(table), bool))


def no_class(table: Table, name: str, label: str, classes: tuple[str, ...]) -> str:
    holds = f"Column {quoted(table.spelling(name))} holds {quoted(label)}"
    return f"{holds}, but the classes are {listed(classes)}. {did_you_mean(label, classes)}".strip()
