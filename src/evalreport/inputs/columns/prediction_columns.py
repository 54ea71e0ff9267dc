"""Reading one model's columns, with the spec's rules for blank and invalid values."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np

from evalreport.inputs.arrays import any_in_row
from evalreport.inputs.columns.class_columns import list_order, read_matrix, spread_lists
from evalreport.inputs.columns.label_lists import read_flags, read_label_lists
from evalreport.inputs.columns.numbers import in_precision_of, refuse_huge
from evalreport.inputs.columns.targets import no_class
from evalreport.inputs.columns.text import Labels, cell, read_labels
from evalreport.inputs.findings import Findings, missing_remedy, quoted
from evalreport.inputs.table import Table
from evalreport.label_matching import Matcher, meaning
from evalreport.sample import INVALID, Codes, Mask, Outline, Values
from evalreport.spec.model import Columns, Spec, is_by_class

_INVALID_REMEDY = "Rename it with `map`, pick it out with `extract`, or set `invalid: wrong` to count it as an error."


@dataclass
class LabelCounts:
    """How a model's predicted labels fared. The counts of a dataset's parts add up."""

    valid: int = 0
    invalid: Counter[str] = field(default_factory=Counter)
    # Blank or absent, and counted as wrong.
    missing: int = 0

    def __add__(self, other: "LabelCounts") -> "LabelCounts":
        return LabelCounts(self.valid + other.valid, self.invalid + other.invalid, self.missing + other.missing)


class OutputReader:
    """Reads columns of one model's table, keeping track of the lines that a blank drops."""

    def __init__(self, spec: Spec, table: Table, outline: Outline, findings: Findings) -> None:
        self.spec, self.table, self.classes, self.findings = spec, table, outline.classes, findings
        self._has_positive = outline.has_positive
        self.dropped: Mask = np.zeros(len(table), bool)
        self.counts = LabelCounts()
        self.planned = spec.validation.plan is not None

    def by_class(self, columns: Columns) -> Columns:
        """Where one column holds a list of numbers in each cell, the map to a new column for each class."""
        if is_by_class(columns):
            return columns
        self.table, spread = spread_lists(self.table, str(columns), list_order(self.spec, self.classes), self.findings)
        return spread

    def numbers(self, names: Sequence[str]) -> Values:
        """Rows by columns."""
        matrix, blank = read_matrix(self.table, names, self.findings)
        self._blanks(blank, names, lambda row: int(np.isnan(matrix[row]).argmax()), may_be_wrong=False)
        return matrix

    def bounded_numbers(self, names: Sequence[str]) -> Values:
        """Numbers that can be squared and summed."""
        matrix = self.numbers(names)
        for name, values in zip(names, matrix.T, strict=True):
            refuse_huge(self.table, name, values, self.findings)
        return matrix

    def probabilities(self, names: Sequence[str]) -> Values:
        matrix = self.numbers(names)

        def describe(row: int) -> str:
            name = names[int(((matrix[row] < 0) | (matrix[row] > 1)).argmax())]
            return f"{self._holds(name, row)}, but a probability lies between 0 and 1."

        if not (matrix.min(initial=0) >= 0 and matrix.max(initial=0) <= 1):
            remedy = "For margins, logits or percentages, name the column under `score`."
            self.findings.refuse_rows(self.table, any_in_row((matrix < 0) | (matrix > 1)), describe, remedy)
        return matrix

    def labels(self, name: str) -> Labels:
        labels = read_labels(self.table, name)
        self._blanks(labels.blank, [name], lambda _: 0, may_be_wrong=bool(self.classes))
        return labels

    def class_codes(self, name: str) -> Codes:
        labels = self.labels(name)
        codes = labels.map(Matcher(self.classes), np.int32)
        invalid = (codes == INVALID) & ~labels.blank
        self._count(labels, codes != INVALID, invalid)
        if self._refuses_invalid:
            fractions = any(isinstance(n := meaning(label), Decimal) and 0 < n < 1 for label in labels.values)
            remedy, unknown = _INVALID_REMEDY, Labels(labels.codes[invalid], labels.values).counts()
            if fractions:
                remedy = "If these are probabilities, name the column under `probability`."
            elif len(unknown) <= 2 and invalid.sum() * 5 > len(codes):
                # So common a label is a name for a class, and counting it as an error would ruin the figures.
                remedy = f"Say which class each stands for, as in `map: {{{min(unknown)}: CLASS}}`."
            self.findings.refuse_rows(
                self.table, invalid, lambda row: no_class(self.table, name, labels[row], self.classes), remedy
            )
        return codes

    def label_lists(self, name: str, separator: str | None) -> tuple[Mask, Mask]:
        """Rows by classes, and the rows that hold a label that is no class."""
        lists = read_label_lists(self.table, name, separator, list_order(self.spec, self.classes), self.findings)
        matrix, unknown = lists.matrix(self.classes)
        self._count(lists.labels, ~unknown, unknown)
        if self._refuses_invalid:
            self.findings.refuse_rows(
                self.table,
                lists.rows_with(unknown),
                lambda row: no_class(self.table, name, lists.first_in(row, unknown), self.classes),
                _INVALID_REMEDY,
            )
        return matrix, lists.rows_with(unknown)

    def flags(self, names: list[str]) -> tuple[Mask, Mask]:
        """Rows by classes, and the blank cells."""
        flags, blank = read_flags(self.table, names, self.findings)
        self._blanks(any_in_row(blank), names, lambda row: int(blank[row].argmax()), may_be_wrong=True)
        return flags, blank

    def at_least(self, values: Values, names: Sequence[str], thresholds: Sequence[float]) -> Mask:
        """`values` has shape (rows, columns), and each column has its threshold."""
        limits = [in_precision_of(self.table, *pair) for pair in zip(names, thresholds, strict=True)]
        return np.asarray(values >= limits)

    @property
    def _refuses_invalid(self) -> bool:
        return (self.spec.invalid or ("refuse" if self._has_positive else "wrong")) == "refuse"

    def _count(self, labels: Labels, valid: Mask, invalid: Mask) -> None:
        self.counts.valid += int(valid.sum())
        self.counts.invalid.update(Labels(labels.codes[invalid], labels.values).counts())

    def _blanks(self, blank: Mask, names: Sequence[str], column_of: Callable[[int], int], may_be_wrong: bool) -> None:
        policy = self.spec.missing.predictions
        if policy == "drop" and not self.planned:
            self.dropped |= blank
        elif policy == "wrong" and may_be_wrong:
            self.counts.missing += int(blank.sum())
        else:
            remedy = "Only a missing label can count as wrong. " * (policy == "wrong")
            remedy += "Every test row of the plan needs a prediction." if self.planned else missing_remedy(may_be_wrong)
            self.findings.refuse_rows(
                self.table, blank, lambda row: is_blank(self.table, names[column_of(row)], row), remedy
            )

    def _holds(self, name: str, row: int) -> str:
        return f"Column {quoted(self.table.spelling(name))} holds {quoted(cell(self.table, name, row))}"


def is_blank(table: Table, name: str, row: int) -> str:
    written = cell(table, name, row)
    return f"Column {quoted(table.spelling(name))} " + (
        f"holds {quoted(written)}, a missing value." if written else "is blank."
    )
