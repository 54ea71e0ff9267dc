"""Estimates and tests where each split has its own predictions, so that retraining is part of the chance."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evalreport.inference.distributions import f_test_p
from evalreport.inference.estimates import Design, Difference, Estimate, Quantity, joined
from evalreport.inference.fixed import INTERVALS_OFF, FixedAssessment, assess_fixed, unless_identical
from evalreport.inference.intervals import Spread, central_range, size_of, symmetric, tested, within_bounds
from evalreport.sample import Outline, Sample, Values
from evalreport.tallies.rows import Rows, in_split


@dataclass(frozen=True)
class SplitAssessment:
    source: Rows
    design: Design
    splits: Sequence[FixedAssessment]
    # The quantities that some split leaves undefined, assessed on the pooled predictions instead.
    fallback: FixedAssessment

    @property
    def rows(self) -> int:
        return self.fallback.rows

    @cached_property
    def estimates(self) -> Mapping[str, Mapping[Quantity, Estimate]]:
        return {
            model: {quantity: self._estimate(quantity, model) for quantity in found}
            for model, found in self.splits[0].measured.items()
        }

    def _values(self, quantity: Quantity, model: str) -> Values:
        return np.array([split.measured[model][quantity].value for split in self.splits], np.float64)

    def _spread(self, values: Values) -> Spread:
        if self.design.scheme == "bootstrap":
            return Spread(float(values.std(ddof=1)))
        # Nadeau and Bengio's correction: the splits share training rows, so they are not independent.
        inflation = 1 / len(values) + (self.design.test_train_ratio or math.nan)
        return Spread(math.sqrt(inflation * values.var(ddof=1)), len(values) - 1)

    @property
    def _method(self) -> str:
        return "split_percentile" if self.design.scheme == "bootstrap" else "corrected_t"

    def _estimate(self, quantity: Quantity, model: str) -> Estimate:
        metric, confidence = quantity.metric, self.design.confidence
        if lack := self.design.lacking(metric, model):
            return Estimate(None, note=lack)
        if pooled := self.fallback.estimates[model].get(quantity):
            return pooled if pooled.value is None else replace(pooled, note=joined(_POOLED, pooled.note))
        values = self._values(quantity, model)
        mean = float(values.mean())
        if self.design.resamples is None or metric.declared.no_interval:
            found = Estimate(mean, note=metric.declared.no_interval)
        else:
            found = symmetric(mean, self._spread(values), size_of(metric, *values), confidence, self._method)
        if found.method == "split_percentile":
            found = Estimate(mean, *central_range(values, confidence), found.method)
        return within_bounds(metric, replace(found, note=joined(self._first_note(quantity, model), found.note)))

    def _first_note(self, quantity: Quantity, model: str) -> str | None:
        named = zip(split_names(self.source.outline), self.splits, strict=True)
        noted = [(name, note) for name, split in named if (note := split.measured[model][quantity].note)]
        if not noted:
            return None
        others = f" ({len(noted)} splits have such a note)" if len(noted) > 1 else ""
        return f"in split {noted[0][0]}, {noted[0][1]}{others}"

    def compare(self, quantity: Quantity, model: str, baseline: str) -> Difference:
        metric = quantity.metric
        if quantity in self.fallback.measured[model]:
            pooled = self.fallback.compare(quantity, model, baseline)
            return pooled if pooled.value is None else replace(pooled, note=joined(_POOLED, pooled.note))
        first, second = self._values(quantity, model), self._values(quantity, baseline)
        if np.isnan(first).any() or np.isnan(second).any():
            return self.splits[0].compare(quantity, model, baseline)
        if metric.declared.better == "nearer_zero":
            # Turned by the sign of the mean, so that the difference is that of the headline values' sizes.
            first, second = first * np.copysign(1, first.mean()), second * np.copysign(1, second.mean())
        gaps = first - second
        if self.design.resamples is None or metric.declared.no_interval:
            return Difference(float(gaps.mean()), note=metric.declared.no_interval or INTERVALS_OFF)
        size = size_of(metric, *first, *second)
        found = tested(float(gaps.mean()), self._spread(gaps), size, self.design.confidence, self._method)
        if self.design.scheme == "kfold" and (len(gaps), repeats_of(self.source.outline)) == (10, 5):
            found = _with_five_by_two(found, gaps.reshape(5, 2), size)
        return unless_identical(found, self.source, metric, model, baseline)


_POOLED = "pooled over the splits, as some split leaves it undefined"


def _with_five_by_two(corrected: Difference, gaps: Values, size: float) -> Difference:
    """Alpaydin's combined F test."""
    deviations = float(((gaps - gaps.mean(axis=1, keepdims=True)) ** 2).sum())
    if not Spread(math.sqrt(deviations)).usable(size):
        note = "no test: each repeat's two folds give the same difference"
        return replace(corrected, test="5x2cv_f", statistic=None, p_value=None, note=note)
    statistic = float((gaps**2).sum()) / (2 * deviations)
    return replace(corrected, test="5x2cv_f", statistic=statistic, p_value=f_test_p(statistic, 10, 5))


def split_names(outline: Outline) -> list[str]:
    return ["/".join(split) for split in outline.splits]


def repeats_of(outline: Outline) -> int:
    return len({split[:-1] for split in outline.splits})


def pool(rows: Rows) -> Rows:
    """All test predictions together, a row's predictions sharing its weight equally."""

    def share_weights(sample: Sample) -> Sample:
        _, row, times = np.unique(sample.row_key, return_inverse=True, return_counts=True)
        weight = (1 if sample.weight is None else sample.weight) / times[row]
        return replace(sample, weight=weight, outline=replace(sample.outline, weighted=True))

    return rows.map(share_weights)


def assess_each_split(rows: Rows, design: Design, quantities: Sequence[Quantity]) -> list[FixedAssessment]:
    unresampled = replace(design, resamples=None)
    return [assess_fixed(in_split(rows, index), unresampled, quantities) for index in range(len(rows.outline.splits))]


def assess_splits(rows: Rows, design: Design, quantities: Sequence[Quantity]) -> SplitAssessment:
    splits = assess_each_split(rows, design, quantities)
    broken = [
        quantity
        for quantity in quantities
        if any(
            any(split.measured[model][quantity].value is None for split in splits)
            and not design.lacking(quantity.metric, model)
            for model in rows.outline.models
        )
    ]
    return SplitAssessment(rows, design, splits, assess_fixed(pool(rows), design, broken))
