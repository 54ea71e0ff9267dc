"""Slices that are too small for a gate to judge, or that have lost all their rows."""

from collections.abc import Iterator, Sequence

import numpy as np

from evalreport.history import Entry, loose_slice
from evalreport.inputs.columns.slicing import band_names
from evalreport.messages import Message, phrase, series, slice_name
from evalreport.metrics import Metric
from evalreport.results import Notice, Slice, SliceSize
from evalreport.sample import with_unlabelled
from evalreport.spec.model import Gate, SliceBy, Spec
from evalreport.tallies.rows import Rows, once_each


def too_small(gate: Gate, metric: Metric, model: str, size: SliceSize, rows: Rows) -> Message | None:
    takes_all = metric.declared.takes_unlabelled(size.rows)
    count = rows.reduce(lambda sample: len(with_unlabelled(model, sample))) if takes_all else size.rows
    if count < max(gate.min_rows, 1):
        return phrase("the slice has {n} of the {least} rows required", n=count, least=max(gate.min_rows, 1))
    rests_on = metric.declared.rests_on
    if size.positives is None or rests_on == "rows":
        return None
    classes = {"positives": size.positives, "negatives": size.rows - size.positives}
    kinds = {"both": tuple(classes), "flagged": ("positives",), "unflagged": ("negatives",)}.get(rests_on, (rests_on,))
    kind = min(kinds, key=classes.__getitem__)
    # Many false alarms say enough about precision, however few the positives are.
    predicted = _predicted_rows(rows, model, int(rests_on == "flagged")) if "flagged" in rests_on else 0
    if max(classes[kind], predicted) < gate.min_positives:
        what = phrase("positives") if kind == "positives" else phrase("negatives")
        return phrase(
            "the slice has {n} of the {least} {what} required", n=classes[kind], least=gate.min_positives, what=what
        )
    return None


def _predicted_rows(rows: Rows, model: str, class_: int) -> int:
    return rows.reduce(lambda sample: int(np.count_nonzero(once_each(sample).predictions[model].predicted == class_)))


def vanished_slices(spec: Spec, dataset: str, present: Sequence[SliceSize], runs: Sequence[Entry]) -> list[SliceSize]:
    """The slices that these runs had and that now have no row, if a gate holds in slices."""
    if not any(gate.slices and spec.holds(gate, dataset) for gate in spec.gates):
        return []
    known = {loose_slice(size.slice) for size in present}
    earlier = {loose_slice(values): values for run in runs for values in run.slices(dataset)}
    return [
        SliceSize(slice=values, rows=0)
        for key, values in earlier.items()
        if key not in known and any(_could_hold(by, values) for by in spec.slices)
    ]


def _could_hold(by: SliceBy, values: Slice) -> bool:
    """False for a slice of columns or edges that the spec no longer has, and for a period, as those pass."""
    return not by.every and set(by.columns) == set(values) and (not by.edges or values[by.columns[0]] in band_names(by))


def vanished_notices(spec: Spec, dataset: str, present: Sequence[SliceSize], past: Sequence[Entry]) -> Iterator[Notice]:
    window = max((gate.window for gate in spec.gates), default=1)
    if gone := vanished_slices(spec, dataset, present, past[-window:]):
        names = series([slice_name(size.slice) for size in gone], 3)
        message = phrase("Recent runs had rows in the slice {slices}, and this one has none.", slices=names)
        yield Notice(code="vanished_slice", message=message, dataset=dataset)
