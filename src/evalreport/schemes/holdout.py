"""Hold-out: a share of the rows is tested, once or in several repeats."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalreport.inference.per_split import assess_splits
from evalreport.intervals.over_splits import CORRECTED_T
from evalreport.messages import phrase
from evalreport.results import DatasetSummary
from evalreport.schemes.scheme import Scheme, Wording, fixed_coverage, retrained
from evalreport.schemes.splits import Strata
from evalreport.spec.model import Validation

DEFAULT_TEST_SIZE = 0.25


def _draw(validation: Validation, rows: Strata, rng: np.random.Generator) -> Iterator[NDArray[Any]]:
    """Evenly spaced picks from the units lined up by stratum and rough size, so that each kind gets its share."""
    unit, strata = rows.units()
    count = len(strata)
    tested = min(max(math.ceil(round(count * (validation.test_size or DEFAULT_TEST_SIZE), 9)), 1), count - 1)
    line = np.lexsort((rng.permutation(count), np.log2(np.bincount(unit)).astype(int), strata))
    trained = np.ones(count, bool)
    trained[line[(np.arange(tested) * count + rng.integers(count)) // tested]] = False
    yield trained[unit]


def _describe(data: DatasetSummary, level: str) -> Wording:
    wording = retrained(phrase("Repeated hold-out, {n} splits", n=len(data.splits)), data, level)
    return (
        wording if data.per_split else replace(wording, title=phrase("Hold-out"), coverage=fixed_coverage(data, level))
    )


HOLDOUT = Scheme(
    name="holdout",
    keys=frozenset({"test_size"}),
    training_keys=frozenset({"repeats", "test_size", "stratify"}),
    default_repeats=1,
    draw=_draw,
    fewest_units=lambda validation: 2,
    tests_each_row_once=False,
    single_split_is_fixed=True,
    with_replacement=False,
    follows_time=False,
    cut=None,
    assess=partial(assess_splits, CORRECTED_T),
    tested_share=lambda outline: None,
    describe=_describe,
)
