"""k-fold cross-validation: each row is tested once in each repeat."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalreport.inference.estimates import Assessment, Design, Quantity
from evalreport.inference.per_split import assess_splits
from evalreport.intervals.over_splits import CORRECTED_T, FIVE_BY_TWO
from evalreport.messages import phrase
from evalreport.results import DatasetSummary
from evalreport.sample import Sample, not_none
from evalreport.schemes.folds import assign_folds
from evalreport.schemes.scheme import Scheme, Wording, fixed_coverage, retrained
from evalreport.schemes.splits import Strata
from evalreport.spec.model import Validation
from evalreport.tallies.rows import Rows


def _draw(validation: Validation, rows: Strata, rng: np.random.Generator) -> Iterator[NDArray[Any]]:
    fold = assign_folds(rows.strata, rows.groups, validation.folds, rng)
    return (fold != each for each in range(validation.folds))


def _cut(validation: Validation, sample: Sample) -> Sample:
    """Fixed predictions in `folds` parts, the same whatever the order of the file."""
    sample = sample.take(np.argsort(sample.row_key, kind="stable"))
    by_class = validation.stratify and sample.outline.classes and not_none(sample.target).ndim == 1
    strata = not_none(sample.target) if by_class else np.zeros(len(sample), np.intp)
    groups = None if sample.group_key is None else np.unique(sample.group_key, return_inverse=True)[1]
    fold = assign_folds(strata, groups, validation.folds, np.random.default_rng(validation.seed))
    names = tuple((str(number),) for number in range(1, validation.folds + 1))
    return replace(sample, split=fold, outline=replace(sample.outline, splits=names))


def _assess(rows: Rows, design: Design, quantities: Sequence[Quantity]) -> Assessment:
    five_by_two = (len(rows.outline.splits), rows.outline.repeats) == (10, 5)
    return assess_splits(FIVE_BY_TWO if five_by_two else CORRECTED_T, rows, design, quantities)


def _describe(data: DatasetSummary, level: str) -> Wording:
    folds = len(data.splits) // data.repeats
    title = phrase("{k}-fold cross-validation", k=folds)
    title = phrase("{n} × {scheme}", n=data.repeats, scheme=title) if data.repeats > 1 else title
    wording = replace(retrained(title, data, level), split=phrase("fold"), splits=phrase("folds"))
    if data.per_split:
        return wording
    if not folds:
        return replace(wording, title=phrase("One fold"), coverage=fixed_coverage(data, level))
    return replace(
        wording,
        title=phrase("Fixed predictions in {n} parts", n=folds),
        coverage=phrase(
            "The folds are parts of one fixed set of predictions: they show stability, not retraining. {coverage}",
            coverage=fixed_coverage(data, level),
        ),
        procedure=phrase(
            "The fixed predictions were cut into {n} folds. No model was retrained, so the spread shows how stable a "
            "score is across parts of the test set, and nothing about training.",
            n=folds,
        ),
    )


KFOLD = Scheme(
    name="kfold",
    keys=frozenset({"folds"}),
    training_keys=frozenset({"repeats"}),
    default_repeats=1,
    draw=_draw,
    fewest_units=lambda validation: validation.folds,
    tests_each_row_once=True,
    single_split_is_fixed=False,
    with_replacement=False,
    follows_time=False,
    cut=_cut,
    assess=_assess,
    tested_share=lambda outline: outline.repeats / len(outline.splits),
    describe=_describe,
)
