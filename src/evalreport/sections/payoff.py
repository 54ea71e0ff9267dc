"""What acting on a model pays: its cost against the threshold, and the decision curve."""

from collections.abc import Iterator, Sequence

import numpy as np

from evalreport.drawing.canvas import THIRD, WIDE, Axes, guide, mark, plot, score_axis, stroke
from evalreport.drawing.styles import MUTED, Style
from evalreport.messages import phrase, say
from evalreport.metrics.decisions import net_benefit
from evalreport.metrics.one_class import cost
from evalreport.results import OperatingPoint, Record, Stops, records_of
from evalreport.sample import Sample, not_none
from evalreport.sections.curves.tracing import rounded
from evalreport.sections.section import Section, Subject
from evalreport.tallies.decisions import Positives
from evalreport.tallies.table import Entries, tabulate

_STEPS = 100


class TrivialCosts(Record):
    """A cost metric's value without a model."""

    dataset: str
    metric: str
    miss_cost: float
    flagging_none: float
    flagging_all: float


class DecisionCurve(Record):
    dataset: str
    model: str
    thresholds: list[float]
    net_benefit: list[float]
    treating_all: list[float]
    # The thresholds that the spec names.
    asked: list[float]


def _compute(subject: Subject) -> Iterator[Record]:
    for metric in subject.asked(cost):
        counts, miss = Positives.count(subject.rows, "", None).exact, metric.number or 0.0
        share = float(counts.marked / (counts.marked + counts.others))
        yield TrivialCosts(
            dataset=subject.dataset,
            metric=metric.name,
            miss_cost=miss,
            flagging_none=miss * share,
            flagging_all=1 - share,
        )
    asked = [metric.number or 0.0 for metric in subject.asked(net_benefit)]
    for model in subject.models_with("probability") if asked else ():
        yield _decision_curve(subject, model, asked)


def _decision_curve(subject: Subject, model: str, asked: list[float]) -> DecisionCurve:
    top = min(0.99, max(4 * min(asked), 1.5 * max(asked)))
    thresholds = np.union1d(np.linspace(0, top, _STEPS + 1).round(9), asked)

    def entries(sample: Sample) -> list[Entries]:
        step = np.searchsorted(thresholds, not_none(sample.predictions[model].probability), "right") - 1
        return [Entries(step + len(thresholds) * not_none(sample.target).astype(np.intp))]

    counts = tabulate(subject.rows, entries, 2 * len(thresholds), None).reshape(2, -1)
    fp, tp = np.cumsum(counts[:, ::-1], axis=1)[:, ::-1] / counts.sum()
    odds = thresholds / (1 - thresholds)
    return DecisionCurve(
        dataset=subject.dataset,
        model=model,
        thresholds=thresholds.tolist(),
        net_benefit=rounded(tp - fp * odds),
        treating_all=rounded(tp[0] - fp[0] * odds),
        asked=asked,
    )


def cost_curve(stops: Stops, costs: TrivialCosts, point: OperatingPoint | None, style: Style) -> Axes:
    unit, label = score_axis(say("Threshold"), stops.thresholds)
    axes, rows = plot(THIRD, 1.7, label, say("Cost per row")), stops.positives + stops.negatives
    values = (costs.miss_cost * (stops.positives - np.array(stops.tp)) + stops.fp) / rows
    axes.plot(np.array(stops.thresholds) / unit, values, **stroke(style))
    axes.axhline(trivial := min(costs.flagging_none, costs.flagging_all), color=MUTED, linewidth=0.6)
    if point and point.threshold is not None:
        mark(axes, [point.threshold / unit], [given := (costs.miss_cost * point.fn + point.fp) / rows], style)
        trivial = max(trivial, given)
    axes.set_ylim(max(0, values.min() - (trivial - values.min()) * 0.3 - trivial * 0.05), trivial * 1.25)
    return axes


def decision_curve(curves: Sequence[DecisionCurve], styles: Sequence[Style]) -> Axes:
    axes, first = plot(WIDE, 2.5, say("Threshold probability"), say("Net benefit")), curves[0]
    top = first.treating_all[0] or 1
    axes.plot(first.thresholds, first.treating_all, color=MUTED, linewidth=0.8)
    axes.axhline(0, color=MUTED, linewidth=0.8)
    # Below zero, where no useful model's curve runs.
    falling = min(first.thresholds[-1] * 0.95, 1.05 * top / (1 + 0.05 * top))
    level = float(np.interp(falling, first.thresholds, first.treating_all))
    axes.text(falling * 0.98, level - top * 0.02, say("treat all"), color=MUTED, size=6.5, ha="right", va="top")
    axes.text(first.thresholds[-1] * 0.01, top * 0.015, say("treat none"), color=MUTED, size=6.5)
    for threshold in first.asked:
        guide(axes, (threshold, threshold), (-top, 2 * top))
    for curve, style in zip(curves, styles, strict=True):
        axes.plot(curve.thresholds, curve.net_benefit, **stroke(style))
    axes.set(xlim=(0, first.thresholds[-1]), ylim=(-top / 5, top * 1.05))
    return axes


SECTION = Section(
    name="payoff",
    title=phrase("Costs and benefits"),
    tasks=("binary",),
    tables={"trivial_costs": TrivialCosts, "decision_curves": DecisionCurve},
    compute=_compute,
    conclude=None,
    shown=lambda results: (records_of(results, TrivialCosts) and results.curves) or records_of(results, DecisionCurve),
    figures={"cost_curve": cost_curve, "decision_curve": decision_curve},
    helpers={},
)
