"""What the dataset itself says of each line: target, weight, group, slices and features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import NDArray

from evalreport.inputs.arrays import is_identity
from evalreport.inputs.class_columns import read_matrix
from evalreport.inputs.findings import Findings
from evalreport.inputs.ids import Ids, read_ids
from evalreport.inputs.ledger import Ledger
from evalreport.inputs.numbers import is_blank_text, read_numbers, refuse_cells, refuse_extreme_scale
from evalreport.inputs.outputs import is_blank
from evalreport.inputs.roles import target_columns
from evalreport.inputs.selection import DROP_REMEDY, Selection
from evalreport.inputs.slices import read_slices
from evalreport.inputs.tasks import TASKS
from evalreport.inputs.text import cell
from evalreport.sample import Codes, Mask, Outline, Predictions, Sample, Values
from evalreport.spec.model import Spec


@dataclass(frozen=True)
class Truth:
    """Arrays with one entry per line of the selection."""

    selection: Selection
    target: NDArray[Any] | None
    weight: Values | None
    groups: Ids | None
    slices: tuple[Codes, ...]
    features: Values | None

    def sample(
        self, outline: Outline, lines: Codes, predictions: Mapping[str, Predictions], split: Codes | None = None
    ) -> Sample:
        """These lines, beside predictions that are in their order already."""
        every_line = Sample(
            outline=outline,
            target=self.target,
            predictions={},
            row_key=self.selection.ids.hashes[self.selection.row_of_line],
            group_key=None if self.groups is None else self.groups.hashes,
            weight=self.weight,
            slices=self.slices if outline.slicings else (),
            features=self.features,
        )
        taken = every_line if is_identity(lines, len(every_line)) else every_line.take(lines)
        return replace(taken, predictions=predictions, split=split)


def read_truth(
    spec: Spec, name: str, outline: Outline, selection: Selection, ledger: Ledger, findings: Findings
) -> Truth:
    dataset, table = spec.datasets[name], selection.table

    def blanks(blank: Mask, columns: Sequence[str], role: str) -> None:
        def describe(line: int) -> str:
            return is_blank(table, min(columns, key=lambda column: not is_blank_text(cell(table, column, line))), line)

        if spec.missing.targets == "refuse":
            findings.refuse_rows(table, blank, describe, DROP_REMEDY)
        ledger.leave_out(selection.row_of_line[blank], f"have a blank {role}", dropped=True)

    target = weight = groups = features = None
    if dataset.target is not None:
        targets = TASKS[spec.task].targets(table, dataset, outline.classes, findings)
        target = targets.values
        blanks(targets.blank, target_columns(dataset), "target")
    if dataset.weight is not None:
        weight, blank = read_numbers(table, dataset.weight, findings)
        refuse_cells(table, dataset.weight, weight < 0, "a negative weight", "A weight is 0 or more.", findings)
        refuse_extreme_scale(table, [dataset.weight], weight[:, None], findings)
        blanks(blank, [dataset.weight], "weight")
    if dataset.group is not None:
        groups = read_ids(table, [dataset.group], findings)
        blanks(groups.blank, [dataset.group], "group")
    if spec.task == "clustering" and dataset.features:
        features, blank = read_matrix(table, dataset.features, findings)
        refuse_extreme_scale(table, dataset.features, features, findings)
        blanks(blank, dataset.features, "feature")
    slices = [
        read_slices(table, by, findings).codes_in(cut.values)
        for by, cut in zip(spec.slices, outline.slicings, strict=False)
    ]
    return Truth(selection, target, weight, groups, tuple(slices), features)
