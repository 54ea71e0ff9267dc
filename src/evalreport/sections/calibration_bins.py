"""Expected against observed outcomes, in bins of about equal rows and in all."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from evalreport.formatting import format_count
from evalreport.inference.runs import run_name
from evalreport.intervals.adjusted import score_interval
from evalreport.intervals.distributions import critical, two_sided_p
from evalreport.messages import phrase
from evalreport.results import Notice, Record
from evalreport.sample import Codes, Outline, Sample, Values
from evalreport.sections.section import Subject
from evalreport.tallies.losses import stated_outcomes
from evalreport.tallies.table import Entries, tabulate
from evalreport.tallies.units import Units

_MOST_BINS, _FEWEST_ROWS = 10, 30
# Bins end on a grid of logits, which one pass can count wherever the rows are.
_CELLS, _REACH = 2**14, 16
# A miss under this share of the expected count is not worth page one, however certain.
_LEAST_MISS = 0.1


class CalibrationBins(Record):
    """Of the positive class's probability (multiclass: the highest; multilabel: every cell). Counts are weighted."""

    dataset: str
    model: str
    rows: list[float]
    expected: list[float]
    observed: list[float]
    # The interval of each bin's observed share.
    low: list[float]
    high: list[float]
    # Of the test that the observed total is as expected.
    p_value: float | None


def calibration_of(subject: Subject, model: str) -> Iterator[Record]:
    fine = tabulate(subject.rows, partial(_sums, model, np.arange(_CELLS)), 5 * _CELLS, None).reshape(5, -1)
    running = np.cumsum(fine[0])
    count = int(np.clip(running[-1] ** 2 / fine[3].sum() // _FEWEST_ROWS, 2, _MOST_BINS))
    # Each cell goes to the bin that holds its middle row.
    places = np.floor(((running - fine[0] / 2) / running[-1] * count).round(9)).clip(max=count - 1)
    bin_of = np.searchsorted(np.unique(places[fine[0] > 0]), places).clip(max=len(set(places[fine[0] > 0])) - 1)
    rows, expected, observed, squares, variance = (np.bincount(bin_of, each) for each in fine)
    trials, total_variance, degrees = rows**2 / squares, float(variance.sum()), None
    outline, shares = subject.rows.outline, (observed / rows).clip(0, 1)
    if outline.grouped or outline.splits or outline.label_sets:
        table = tabulate(subject.rows, partial(_sums, model, bin_of), 5 * len(rows), Units(None))
        table = table if isinstance(table, np.ndarray) else table.toarray()
        own_rows, own_expected, own_observed = np.split(table[table.any(axis=1)], 5, axis=1)[:3]
        between = ((own_observed - shares * own_rows) ** 2).sum(axis=0) / rows**2
        trials = np.minimum(trials, np.divide(shares * (1 - shares), between, out=trials.copy(), where=between > 1e-30))
        misses, degrees = (own_observed - own_expected).sum(axis=1), max(1, len(own_rows) - 1)
        total_variance = max(total_variance, float(misses.var()) * len(misses) ** 2 / degrees)
    reach = critical(subject.spec.validation.confidence, degrees)
    low, high = zip(*(score_interval(*each, reach) for each in zip(shares, trials, strict=True)), strict=True)
    miss = float(observed.sum() - expected.sum())
    tests = subject.spec.validation.resamples and total_variance > 0
    found = CalibrationBins(
        dataset=subject.dataset,
        model=model,
        rows=rows.tolist(),
        expected=expected.tolist(),
        observed=observed.tolist(),
        low=list(low),
        high=list(high),
        p_value=two_sided_p(miss / math.sqrt(total_variance), degrees) if tests else None,
    )
    yield found
    if outline.has_positive and subject.is_tested:
        alpha = (1 - subject.spec.validation.confidence) / len(subject.models_with("probability"))
        yield from _miss(found, outline, alpha)


def _sums(model: str, bin_of: Codes, sample: Sample) -> Iterator[Entries]:
    """By bin: rows, expected and observed outcomes, squared weights, and the variance if the probabilities hold."""
    probability, outcome, owners = stated_outcomes(sample, model)
    with np.errstate(divide="ignore"):
        logit = np.log(probability / (1 - probability))
    bins = bin_of[((logit + _REACH) * (_CELLS / _REACH / 2)).clip(0, _CELLS - 1).astype(np.intp)]
    weight: Values | None = sample.weight if owners is None or sample.weight is None else sample.weight[owners]
    spread = probability * (1 - probability) * (1 if weight is None else weight)
    for at, amount in enumerate((None, probability, outcome, weight, spread)):
        yield Entries(bins + at * (int(bin_of[-1]) + 1), amount, owners)


def _miss(bins: CalibrationBins, outline: Outline, alpha: float) -> Iterator[Notice]:
    expected, observed = sum(bins.expected), sum(bins.observed)
    is_large = abs(observed - expected) > _LEAST_MISS * min(expected, sum(bins.rows) - expected)
    if bins.p_value is not None and bins.p_value < alpha and is_large:
        message = phrase(
            "The probabilities of {model} expect {expected} positives, and there are {observed}: too far off for "
            "chance. Recalibrate them before reading them as risks."
        )
        counts = {
            "expected": format_count(round(expected) if expected > 10 else expected),
            "observed": format_count(observed),
        }
        message = message.given(model=run_name(outline, bins.model), **counts)
        if outline.weighted:
            message = phrase("{miss} Both counts are sums of weights.", miss=message)
        yield Notice(code="miscalibrated", message=message, dataset=bins.dataset, model=bins.model)
