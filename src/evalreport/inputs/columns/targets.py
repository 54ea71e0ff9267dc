"""The target of each line, in the form that each task's sample holds."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalreport.errors import did_you_mean
from evalreport.inputs.columns.text import read_labels
from evalreport.inputs.findings import Findings, listed, quoted
from evalreport.inputs.table import Table
from evalreport.label_matching import Matcher
from evalreport.messages import Message
from evalreport.sample import INVALID, Mask
from evalreport.spec.model import Dataset


@dataclass(frozen=True)
class Targets:
    values: NDArray[Any]
    blank: Mask
    # Lines on which no model can be judged, and why.
    unusable: tuple[Mask, Message] | None = None


def class_targets(table: Table, dataset: Dataset, classes: tuple[str, ...], findings: Findings) -> Targets:
    (name,) = dataset.target_columns
    labels = read_labels(table, name)
    codes, blank = labels.map(Matcher(classes), np.int32), labels.blank
    remedy = "Correct it, or check `task` and `classes`."
    findings.refuse_rows(
        table, (codes == INVALID) & ~blank, lambda row: no_class(table, name, labels[row], classes), remedy
    )
    return Targets(codes, blank)


def no_class(table: Table, name: str, label: str, classes: tuple[str, ...]) -> str:
    holds = f"Column {quoted(table.spelling(name))} holds {quoted(label)}"
    # Numbers that look alike, as -1 and 1 do, mean different things.
    near = "" if re.search(r"\d", label) else did_you_mean(label, classes)
    return f"{holds}, but the classes are {listed(classes)}. {near}".strip()
