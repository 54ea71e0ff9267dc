"""Rows in time order: consecutive blocks, which resamples draw as they do groups."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from evalreport.messages import phrase
from evalreport.preflight.metric_choice import gives
from evalreport.results import DatasetSummary, Notice
from evalreport.sample import Sample, Values, each_part, not_none
from evalreport.spec.model import Spec
from evalreport.tallies.quantiles import quantiles
from evalreport.tallies.row_losses import Loss, loss_for, row_losses
from evalreport.tallies.rows import Rows
from evalreport.tallies.table import Entries, tabulate

_FEWEST_BLOCKS = 5
_FEWEST_STRETCHES = 10
# The loss is followed over at most this many steps of time.
_STEPS = 2048


def in_blocks(spec: Spec, name: str, rows: Rows) -> Rows:
    """Blocks have about equal rows, and never part the rows of one time. A dataset's own groups take precedence."""
    dataset, count = spec.datasets[name], spec.validation.blocks
    if dataset.time is None or dataset.group is not None or not rows.reduce(len):
        return rows
    unweighted = rows.map(lambda sample: replace(sample, weight=None, outline=replace(sample.outline, weighted=False)))
    edges = np.unique(quantiles(unweighted, lambda sample: not_none(sample.time), np.arange(1, count) / count))

    def change(sample: Sample) -> Sample:
        times = not_none(sample.time)
        # A prediction that has no row yet has no time either.
        keys = np.where(np.isnan(times), sample.row_key, np.searchsorted(edges, times, "right").astype(np.uint64))
        return replace(sample, group_key=keys, outline=replace(sample.outline, grouped=True, blocked=True))

    return rows.map(partial(each_part, change=change))


def block_cautions(spec: Spec, summary: DatasetSummary, rows: Rows) -> Iterator[Notice]:
    if not (summary.blocks and summary.resampled):
        return
    if summary.blocks < min(_FEWEST_BLOCKS, spec.validation.blocks):
        message = (
            phrase(
                "All rows have one time, so there are no intervals. Without `time`, rows would count as independent."
            )
            if summary.blocks == 1
            else phrase(
                "The rows have so few different times that they make only {n} blocks, so intervals are very wide.",
                n=summary.blocks,
            )
        )
        yield Notice(code="few_blocks", message=message, dataset=summary.name)
        return
    kinds = {model: loss_for(rows.outline, gives(spec, model) - {"ranking"}) for model in spec.models}
    stretches = [_stretches(rows, model, loss) for model, loss in kinds.items() if loss]
    if (fewest := min(stretches, default=np.inf)) < _FEWEST_STRETCHES:
        message = phrase(
            "Errors change so slowly over time that they amount to about {n} independent stretches. Even blocks then "
            "give intervals that are too narrow."
        )
        yield Notice(code="few_blocks", message=message.given(n=max(1, int(fewest))), dataset=summary.name)


def _stretches(rows: Rows, model: str, loss: Loss) -> float:
    """n(1 − r)/(1 + r), for the mean loss at each of n times and its lag-1 autocorrelation r."""

    def span(sample: Sample) -> Values:
        return np.array([(-not_none(sample.time)).max(initial=-np.inf), not_none(sample.time).max(initial=-np.inf)])

    negated_first, last = rows.reduce(span, lambda first, second: np.maximum(first, second))

    def entries(sample: Sample) -> list[Entries]:
        step = ((not_none(sample.time) + negated_first) / (last + negated_first) * (_STEPS - 1)).astype(np.intp)
        return [Entries(step), Entries(step + _STEPS, row_losses(sample, model, loss))]

    weights, sums = tabulate(rows, entries, 2 * _STEPS, None).reshape(2, -1)
    losses = sums[weights > 0] / weights[weights > 0]
    losses -= losses.mean()
    r = max(0.0, float(losses[1:] @ losses[:-1] / (losses @ losses))) if losses.any() else 0.0
    return len(losses) * (1 - r) / (1 + r)
