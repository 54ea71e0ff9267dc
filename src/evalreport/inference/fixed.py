"""Estimates and tests for fixed predictions, where the only chance is in which rows were sampled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from evalreport.inference import delong
from evalreport.inference.distributions import sign_test_p
from evalreport.inference.estimates import Design, Difference, Estimate, Measured, Quantity, joined
from evalreport.inference.intervals import (
    compared,
    paired_bootstrap,
    percentile,
    size_of,
    symmetric,
    tested,
    wilson,
    within_bounds,
)
from evalreport.inference.measuring import measure
from evalreport.inference.pairing import discordant, identical
from evalreport.metrics import Metric
from evalreport.tallies.rows import Rows, distinct_rows

INTERVALS_OFF = "intervals and tests are turned off"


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

    @property
    def _independent_rows(self) -> bool:
        """Whether the closed formulas hold, and were not set aside by the scheme."""
        outline = self.source.outline
        return not (outline.weighted or outline.grouped or self.design.scheme == "bootstrap")

    def _estimate(self, metric: Metric, one: Measured) -> Estimate:
        if one.value is None:
            return Estimate(None, note=one.note)
        confidence, size = self.design.confidence, size_of(metric, one.value)
        if self.design.resamples is None or one.draws is None:
            found = Estimate(one.value, note=metric.declared.no_interval)
        elif self._independent_rows and one.trials:
            found = wilson(one.value, one.trials, confidence)
        elif self._independent_rows and one.ranking:
            found = symmetric(one.value, delong.auc_spread(one.ranking, one.value), size, confidence, "delong")
        else:
            found = percentile(one.value, one.draws, self._groups, size, confidence)
        return within_bounds(metric, replace(found, note=joined(one.note, found.note)))

    def compare(self, quantity: Quantity, model: str, baseline: str) -> Difference:
        metric, confidence = quantity.metric, self.design.confidence
        first, second = self.measured[model][quantity], self.measured[baseline][quantity]
        if first.value is None or second.value is None:
            return undefined_difference({model: first, baseline: second})
        gap = float(compared(metric, first.value) - compared(metric, second.value))
        if first.draws is None or second.draws is None:
            return Difference(gap, note=metric.declared.no_interval or first.note or INTERVALS_OFF)

        size = size_of(metric, first.value, second.value)
        if self._independent_rows and first.ranking and second.ranking:
            spread = delong.difference_spread(self.source, (model, first.ranking), (baseline, second.ranking), gap)
            found = tested(gap, spread, size, confidence, "delong")
        else:
            draws = compared(metric, first.draws) - compared(metric, second.draws)
            found = paired_bootstrap(gap, draws, self._groups, size, confidence)
        if self._independent_rows and first.trials and metric.declared.mcnemar:
            found = _with_mcnemar(found, discordant(self.source, metric, model, baseline))
        return unless_identical(found, self.source, metric, model, baseline)


def _with_mcnemar(bootstrapped: Difference, counts: tuple[int, int]) -> Difference:
    found = replace(bootstrapped, test="mcnemar", statistic=min(counts), p_value=sign_test_p(*counts))
    if not any(counts):
        return replace(found, low=0.0, high=0.0, note="both are right on exactly the same rows")
    return replace(found, note=found.note and found.note.replace("no test", "no interval"))


def undefined_difference(pair: Mapping[str, Measured | Estimate]) -> Difference:
    notes = (f"undefined for {model}: {one.note}" for model, one in pair.items() if one.value is None)
    return Difference(None, note=joined(*notes))


def unless_identical(found: Difference, rows: Rows, metric: Metric, model: str, baseline: str) -> Difference:
    """A standard error of zero tells nothing, unless it is zero because the models are the same."""
    if found.p_value is None and found.value == 0 and identical(rows, metric, model, baseline):
        return Difference(0.0, 0.0, 0.0, found.test, None, 1.0, "the predictions are identical")
    return found


def assess_fixed(rows: Rows, design: Design, quantities: Sequence[Quantity]) -> FixedAssessment:
    count = distinct_rows(rows)
    found = {}
    for model in rows.outline.models:
        obstacles = {
            metric: design.lacking(metric, model) or (None if count else "no rows")
            for metric in {quantity.metric for quantity in quantities}
        }
        possible = measure(rows, model, [q for q in quantities if not obstacles[q.metric]], design.resamples)
        found[model] = {q: possible.get(q) or Measured(None, obstacles[q.metric]) for q in quantities}
    return FixedAssessment(rows, design, count, found)
