"""Estimates and tests for fixed predictions, where the only chance is in which rows were sampled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from evalreport.inference.estimates import Design, Quantity
from evalreport.inference.identity import identical
from evalreport.inference.linearised import finer_draws
from evalreport.inference.measuring import measure
from evalreport.inference.resampling import Resamples, bucket_resamples
from evalreport.inference.runs import measure_runs
from evalreport.inference.scales import compared, size_of, within_bounds
from evalreport.inference.support import Supports
from evalreport.intervals.evidence import Difference, Estimate, Measured, Pair, Sampling
from evalreport.messages import joined_notes, phrase
from evalreport.metrics import Metric
from evalreport.metrics.declaration import NO_ROWS
from evalreport.sample import with_unlabelled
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
            model: {quantity: self.estimate(quantity, model) for quantity in found}
            for model, found in self.measured.items()
        }

    @cached_property
    def _groups(self) -> int | None:
        resamples = self.design.resamples
        return resamples.units_in(self.source) if resamples and self.source.outline.grouped else None

    @cached_property
    def _supports(self) -> Supports:
        resamples = self.design.resamples
        return Supports(self.source, resamples.units if resamples and self.source.outline.grouped else None)

    def _sampling(self, quantity: Quantity, *models: str) -> Sampling:
        outline, metric = self.source.outline, quantity.metric
        found = [self.measured[model][quantity] for model in models]
        runs = tuple(one.runs for one in found if one.runs)
        adjusted = self.design.adjusted and bool(outline.classes) and self.rows > 0
        return Sampling(
            rows=self.source,
            confidence=self.design.confidence,
            groups=self._groups,
            independent=self.design.closed_formulas and not (outline.weighted or outline.grouped or runs),
            size=size_of(metric, *(one.value or 0.0 for one in found)),
            support=partial(self._supports.of, quantity, models[0]) if adjusted else None,
            tested_on="rows" if metric.declared.rests_on == "rows" and not outline.has_positive else "both",
            runs=runs,
            number=metric.number,
        )

    def estimate(self, quantity: Quantity, model: str) -> Estimate:
        metric, one = quantity.metric, self.measured[model][quantity]
        if one.value is None:
            return Estimate(None, note=one.note)
        found = Estimate(one.value, note=metric.declared.no_interval)
        if one.draws is not None:
            found = metric.declared.interval.estimate(one.value, one.draws, one.tally, self._sampling(quantity, model))
        return within_bounds(metric, replace(found, note=joined_notes(one.note, found.note), rows=one.rows))

    def compare(self, quantity: Quantity, model: str, baseline: str) -> Difference:
        metric, first, second = quantity.metric, self.measured[model][quantity], self.measured[baseline][quantity]
        if first.value is None or second.value is None:
            return _undefined_difference({model: first, baseline: second})
        gap = float(compared(metric, first.value) - compared(metric, second.value))
        if first.draws is None or second.draws is None:
            return Difference(gap, note=metric.declared.no_interval or first.note or INTERVALS_OFF)
        draws = compared(metric, first.draws) - compared(metric, second.draws)
        sampling, names, resamples = self._sampling(quantity, model, baseline), (model, baseline), self.design.resamples
        if self.design.adjusted and resamples and not sampling.runs:
            finer = finer_draws(self.source, quantity, names, (first.draws, second.draws), resamples)
            draws = draws if finer is None else gap + finer
        found = metric.declared.test.compare(Pair(names, (first.tally, second.tally), gap, draws), sampling)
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


def assess_fixed(
    rows: Rows, design: Design, quantities: Sequence[Quantity], models: Sequence[str] = ()
) -> FixedAssessment:
    """Of every model, unless some are named."""
    count = distinct_rows(rows)
    found = {}
    for model in models or rows.outline.models:
        lacks = {metric: design.lacking(metric, model) for metric in {quantity.metric for quantity in quantities}}
        usable = [quantity for quantity in quantities if not lacks[quantity.metric]]
        wider = [q for q in usable if q.metric.declared.takes_unlabelled(count)]
        possible = measure_runs(rows, model, [q for q in usable if count and q not in wider], design.resamples)
        possible |= _with_unlabelled(rows, model, wider, design.resamples) if wider else {}
        found[model] = {q: possible.get(q) or Measured(None, lacks[q.metric] or NO_ROWS) for q in quantities}
    return FixedAssessment(rows, design, count, found)


def _with_unlabelled(
    rows: Rows, model: str, quantities: Sequence[Quantity], resamples: Resamples | None
) -> dict[Quantity, Measured]:
    rows = rows.map(partial(with_unlabelled, model))
    if not (count := rows.reduce(len)):
        return {}
    found = measure(rows, model, quantities, resamples and bucket_resamples(len(resamples), resamples.units.seed))
    return {quantity: replace(one, rows=count) for quantity, one in found.items()}
