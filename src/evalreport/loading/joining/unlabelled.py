"""Predictions for rows that are not evaluated, which metrics that need no target can still use.

The target is blank, the dataset has no such id, or the row was dropped because another model lacks it.
"""

from dataclasses import replace

import numpy as np

from evalreport.inputs.columns.prediction_columns import OutputReader
from evalreport.inputs.findings import Findings
from evalreport.inputs.table import Table
from evalreport.loading.joining.matching import Joined
from evalreport.loading.joining.model_rows import ModelRows, with_own_labels
from evalreport.loading.truth import Truth
from evalreport.sample import Mask, Outline, Sample, concatenated
from evalreport.spec.model import Missing, Spec
from evalreport.tasks import task_of

# The slice of a prediction that has no row in the dataset.
NO_SLICE = -1


def read_unlabelled(
    spec: Spec, model: str, outline: Outline, joined: Joined, truth: Truth, dropped: Mask, findings: Findings
) -> Sample:
    """Those that are blank, or whose weight is unknown, are passed over."""
    lenient = spec.model_copy(update={"missing": Missing(targets="drop", predictions="drop")})
    dataset, keys = spec.datasets[findings.dataset], spec.models[model]

    def predicted(table: Table, rows: Sample) -> Sample:
        reader = OutputReader(lenient, with_own_labels(spec, table, keys, dataset, outline.classes), outline, findings)
        given = task_of(spec).reading.predictions(reader, keys, dataset, None)
        usable = ~reader.dropped if rows.weight is None else ~reader.dropped & (rows.weight > 0)
        return replace(rows, target=None, predictions={model: given}).take(usable)

    own = joined.take(dropped[truth.selection.rows_of(joined.lines)])
    found = predicted(own.table, truth.sample(outline, own.lines, {}))
    if outline.weighted or not len(ids := joined.unmatched_keys):
        return found
    slices = tuple(np.full(len(ids), NO_SLICE, np.int32) for _ in outline.slicings)
    strays = Sample(
        outline,
        None,
        {},
        ids,
        ids if outline.grouped else None,
        time=None if found.time is None else np.full(len(ids), np.nan),
        slices=slices,
    )
    return concatenated(model, found, predicted(joined.unmatched, strays))


def with_later_drops(model: str, unlabelled: Sample, rows: ModelRows, truth: Truth, dropped: Mask) -> Sample:
    """Adds the rows that were dropped after this model had been read, so that the models' order does not matter."""
    later = dropped[truth.selection.rows_of(rows.lines)] & ~rows.blank
    if not later.any():
        return unlabelled
    own = truth.sample(unlabelled.outline, rows.lines[later], {model: rows.predictions.take(later)})
    return concatenated(model, unlabelled, own)
