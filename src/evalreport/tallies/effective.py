"""How many independent rows of equal weight each class amounts to, once weights and groups are allowed for."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evalreport.sample import Codes, Sample, Values, not_none
from evalreport.sparse_flags import differing_cells, true_cells
from evalreport.tallies.rows import Rows, once_each
from evalreport.tallies.table import Entries, tabulate
from evalreport.tallies.units import Units

# The rows that are in a class, or that a model puts there.
Side = Literal["actual", "predicted"]


@dataclass(frozen=True)
class EffectiveRows:
    """Each array has one entry per class."""

    rows: Values
    # If only weights were allowed for.
    ungrouped: Values
    # Degrees of freedom: the rows, or the groups that hold them where those are fewer.
    degrees: Values


def effective_by_class(rows: Rows, model: str, side: Side, groups: Units | None) -> EffectiveRows:
    """Kish's count, divided under groups by the design effect that the model's own output shows."""
    classes = len(rows.outline.classes)

    def entries(sample: Sample) -> Iterator[Entries]:
        owners, class_ = _members(sample, model, side)
        yield Entries(class_, rows=owners)
        if sample.weight is not None:
            yield Entries(class_ + classes, sample.weight[owners], owners)
        if groups is not None:
            output = _output(sample, model, owners, class_)
            yield Entries(class_ + 2 * classes, output, owners)
            yield Entries(class_ + 3 * classes, output**2, owners)

    with np.errstate(all="ignore"):
        table = tabulate(rows.map(once_each), entries, 4 * classes, groups)
        weight, squares, summed, squared = np.split(table.sum(axis=0), 4)
        kish = np.nan_to_num(weight**2 / squares) if rows.outline.weighted else weight
        if groups is None:
            return EffectiveRows(kish, kish, kish)
        weights, sums = table[:, :classes], table[:, 2 * classes : 3 * classes]
        mean, weight_squares = summed / weight, (weights * weights).sum(axis=0)
        between = (sums * sums).sum(axis=0) - 2 * mean * (sums * weights).sum(axis=0) + mean**2 * weight_squares
        variance, holding = squared / weight - mean**2, (weights > 0).sum(axis=0)
        found = variance * weight**2 / np.maximum(between, 0) * (holding - 1) / holding
        # An output that never varies tells nothing of how alike a group's rows are, so they count as one.
        found = np.where(variance > 1e-12 * squared / weight, np.nan_to_num(found, posinf=np.inf), 0)
        fewest = np.nan_to_num(weight**2 / weight_squares)
    return EffectiveRows(np.minimum(np.maximum(found, fewest), kish), kish, np.minimum(kish, holding))


def _members(sample: Sample, model: str, side: Side) -> tuple[Codes, Codes]:
    """Each (row, class) pair."""
    labels = not_none(sample.target if side == "actual" else sample.predictions[model].predicted)
    if labels.ndim == 2:
        return np.divmod(true_cells(labels), labels.shape[1])
    owners = np.flatnonzero(labels >= 0)
    return owners, labels[owners].astype(np.intp)


def _output(sample: Sample, model: str, owners: Codes, class_: Codes) -> Values:
    """For each pair, the model's score for that class, or else whether its label is right."""
    given = sample.predictions[model]
    if given.ranked is None and sample.outline.label_sets:
        wrong = differing_cells(not_none(given.predicted), not_none(sample.target))
        return np.asarray(1.0 - np.isin(owners * len(sample.outline.classes) + class_, wrong))
    output = np.asarray(given.predicted == sample.target) if given.ranked is None else given.ranked
    return np.asarray(output[owners] if output.ndim == 1 else output[owners, class_], np.float64)
