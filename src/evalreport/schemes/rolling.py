"""A rolling origin: each part of the rows in time order is tested after training on all parts before it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalreport.errors import Problem, Refusal
from evalreport.inference.fixed import assess_fixed
from evalreport.inference.per_split import pool
from evalreport.messages import phrase
from evalreport.results import DatasetSummary
from evalreport.sample import Sample, Values, not_none
from evalreport.schemes.scheme import Scheme, Wording, fixed_coverage
from evalreport.schemes.splits import UNUSED, Strata
from evalreport.spec.model import Validation


def part_starts(times: Values, folds: int) -> Values:
    """The first time of each tested part. Without ties, these are the parts of scikit-learn's TimeSeriesSplit."""
    distinct, rows = np.unique(times, return_counts=True)
    if len(distinct) <= folds:
        message = f"{folds} rolling folds need at least {folds + 1} different times, and there are {len(distinct)}."
        raise Refusal(Problem(message, "Lower `validation.folds`."))
    wanted = len(times) - len(times) // (folds + 1) * np.arange(folds, 0, -1)
    nearest = np.rint(np.interp(wanted, np.cumsum(rows) - rows, np.arange(len(rows)))).astype(np.intp)
    # No part may be empty.
    least = np.arange(1, folds + 1)
    return np.asarray(distinct[np.maximum.accumulate((nearest - least).clip(0, len(distinct) - 1 - folds)) + least])


def _draw(validation: Validation, rows: Strata, rng: np.random.Generator) -> Iterator[NDArray[Any]]:
    part = np.searchsorted(part_starts(times := not_none(rows.times), validation.folds), times, "right")
    return (np.where(part > tested, UNUSED, part < tested) for tested in range(1, validation.folds + 1))


def _cut(validation: Validation, sample: Sample) -> Sample:
    starts = sample.outline.part_starts
    names = tuple((str(number),) for number in range(1, len(starts) + 1))
    split = np.searchsorted(starts, not_none(sample.time), "right") - 1
    return replace(sample, split=split, outline=replace(sample.outline, splits=names))


def _describe(data: DatasetSummary, level: str) -> Wording:
    procedure = (
        phrase("Each of the {n} parts was predicted from earlier rows. The headline pools all tested rows.")
        if data.per_split
        else phrase(
            "The rows were cut in time order, and all but the first part make up {n} folds. No model was trained here."
        )
    )
    title = phrase("Rolling origin, {n} parts", n=len(data.splits))
    return Wording(
        title, fixed_coverage(data, level), procedure.given(n=len(data.splits)), phrase("part"), phrase("parts")
    )


ROLLING = Scheme(
    name="rolling",
    keys=frozenset({"folds"}),
    training_keys=frozenset(),
    default_repeats=1,
    draw=_draw,
    fewest_units=lambda validation: 1,
    tests_each_row_once=False,
    single_split_is_fixed=False,
    with_replacement=False,
    follows_time=True,
    cut=_cut,
    assess=lambda rows, design, quantities: assess_fixed(pool(rows), design, quantities),
    tested_share=lambda outline: None,
    describe=_describe,
)
