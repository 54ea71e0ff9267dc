"""Each model against the baseline: the differences that every evaluation finds, and the rows behind them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from evalreport.messages import phrase
from evalreport.metrics.declaration import CLASSIFICATION
from evalreport.results import Record
from evalreport.sample import Codes, Sample, Values
from evalreport.sections.section import Section, Subject
from evalreport.tallies.labels import is_correct


class ChangedRows(Record):
    """Rows, whatever their weights. One that is tested in several splits or runs counts by its share of them."""

    dataset: str
    model: str
    baseline: str
    # Right for the model and wrong for the baseline, and the reverse.
    fixed: int | float
    broken: int | float


def _compute(subject: Subject) -> Iterator[ChangedRows]:
    baseline, labelling = subject.spec.baseline_model, subject.models_with("labels")
    for model in labelling if baseline in labelling else ():
        if model != baseline:
            counts = subject.rows.reduce(partial(_changes, model, baseline)).round(6).tolist()
            fixed, broken = (count if count % 1 else int(count) for count in counts)
            yield ChangedRows(dataset=subject.dataset, model=model, baseline=baseline, fixed=fixed, broken=broken)


def _changes(model: str, baseline: str, sample: Sample) -> Values:
    def right(name: str) -> Values:
        runs = sample.predictions[name].runs
        return np.asarray(np.mean([is_correct(replace(sample, predictions={name: run}), name) for run in runs], axis=0))

    own, theirs = right(model), right(baseline)
    times: Codes | int = 1
    if sample.outline.splits:
        _, row, counts = np.unique(sample.row_key, return_inverse=True, return_counts=True)
        times = counts[row]
    return np.array([(own * (1 - theirs) / times).sum(), (theirs * (1 - own) / times).sum()])


SECTION = Section(
    name="comparison",
    title=phrase("Comparison"),
    tasks=CLASSIFICATION,
    tables={"changes": ChangedRows},
    compute=_compute,
    conclude=None,
    shown=lambda results: results.comparisons,
    figures={},
    helpers={},
)
