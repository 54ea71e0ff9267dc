"""Estimates and tests for fixed predictions, where the only chance is in which rows were sampled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from evalreport.inference.estimates import Design, Quantity
from evalreport.inference.identity import identical
from evalreport.inference.measuring import measure
from evalreport.inference.scales import compared, size_of, within_bounds
from evalreport.intervals.evidence import Difference, Estimate, Measured, Pair, Sampling
from evalreport.messages import joined_notes, phrase
from evalreport.metrics import Metric
from evalreport.metrics.declaration import NO_ROWS
from evalreport.tallies.rows import Rows, distinct_rows

INTERVALS_OFF = phrase("intervals and tests are turned off")


@dataclass(frozen=True)
class FixedAssessment:
    source: Rows
    design: Design
    rows: int
    measured: Mapping[str, Mapping[Quantity, Measured]]

    @cached_property
    def estimates(self) -> Mapping[str, Mapping[Quantity, Estimate]]:
        return {
            model: {quantity: self._estimate(quantity.metric, one) for quantity, one in found.items()}
            for model, found in self.measured.items()
        }

    @cached_property
    def _groups(self) -> int | None:
        resamples = self.design.resamples
        return resamples.units_in(self.source) if resamples and self.source.outline.grouped else None

    def _sampling(self, metric: Metric, *values: float) -> Sampling:
        outline = self.source.outline
        independent = self.design.closed_formulas and not (outline.weighted or outline.grouped)
        return Sampling(self.source, self.design.confidence, self._groups, independent, size_of(metric, *values))

    def _estimate(self, metric: Metric, one: Measured) -> Estimate:
        if one.value is None:
            return Estimate(None, note=one.note)
        found = Estimate(one.value, note=metric.declared.no_interval)
        if one.draws is not None:
            found = metric.declared.interval.estimate(
                one.value, one.draws, one.tally, self._sampling(metric, one.value)
            )
        return within_bounds(metric, replace(found, note=joined_notes(one.note, found.note)))

    def compare(self, quantity: Quantity, model: str, baseline: str) -> Difference:
        metric, first, second = quantity.metric, self.measured[model][quantity], self.measured[baseline][quantity]
        if first.value is None or second.value is None:
            return _undefined_difference({model: first, baseline: second})
        gap = float(compared(metric, first.value) - compared(metric, second.value))
        if first.draws is None or second.draws is None:
            return Difference(gap, note=metric.declared.no_interval or first.note or INTERVALS_OFF)
        draws = compared(metric, first.draws) - compared(metric, second.draws)
        pair = Pair((model, baseline), (first.tally, second.tally), gap, draws)
        found = metric.declared.test.compare(pair, self._sampling(metric, first.value, second.value))
        return unless_identical(found, self.source, metric, model, baseline)


def _undefined_difference(pair: Mapping[str, Measured]) -> Difference:
    notes = (
        phrase("undefined for {model}: {reason}", model=model, reason=one.note or "")
        for model, one in pair.items()
        if one.value is None
    )
    return Difference(None, note=joined_notes(*notes))


def unless_identical(found: Difference, rows: Rows, metric: Metric, model: str, baseline: str) -> Difference:
    """A standard error of zero tells nothing, unless it is zero because the models are the same."""
    if found.p_value is None and found.value == 0 and identical(rows, metric, model, baseline):
        return Difference(0.0, 0.0, 0.0, found.test, None, 1.0, phrase("the predictions are identical"))
    return found


def assess_fixed(rows: Rows, design: Design, quantities: Sequence[Quantity]) -> FixedAssessment:
    count = distinct_rows(rows)
    found = {}
    for model in rows.outline.models:
        obstacles = {
            metric: design.lacking(metric, model) or (None if count else NO_ROWS)
            for metric in {quantity.metric for quantity in quantities}
        }
        possible = measure(rows, model, [q for q in quantities if not obstacles[q.metric]], design.resamples)
        found[model] = {q: possible.get(q) or Measured(None, obstacles[q.metric]) for q in quantities}
    return FixedAssessment(rows, design, count, found)
