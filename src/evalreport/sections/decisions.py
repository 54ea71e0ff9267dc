"""Decisions: confusion matrices, operating points, and what moving the threshold does."""

from collections.abc import Iterator

import numpy as np

from evalreport.drawing.canvas import THIRD, Axes, plot, score_axis, stroke
from evalreport.drawing.styles import F1, PRECISION, RECALL, Style
from evalreport.messages import phrase, say
from evalreport.metrics.declaration import ONE_LABEL
from evalreport.metrics.named import shortest
from evalreport.metrics.one_class import cost
from evalreport.results import Notice, OperatingPoint, Record, Stops, records_of
from evalreport.sections.class_matrix import ClassMatrix, class_matrix, count_matrix, heatmap, with_invalid
from evalreport.sections.curves.thresholds import file_thresholds, operating_levels
from evalreport.sections.curves.tracing import drawable
from evalreport.sections.section import Section, Subject
from evalreport.tallies.labels import Labels
from evalreport.tallies.ranking import Ranking, Scores
from evalreport.tallies.rows import without_rows


def _compute(subject: Subject) -> Iterator[Record]:
    for model, gives in subject.gives.items():
        if "labels" in gives:
            yield _as_given(subject, model) if subject.rows.outline.has_positive else class_matrix(subject, model)
        if "ranking" in gives and subject.rows.outline.has_positive:
            yield from _best_points(subject, model, subject.rows.ranking(Scores(model)))


def _best_points(subject: Subject, model: str, r: Ranking) -> Iterator[Record]:
    if not drawable(r):
        return
    points = list(operating_levels(r, subject.asked(cost)))
    flags_below = without_rows(subject.rows, model).flags_below
    thresholds = file_thresholds(subject.rows, model, r.thresholds[[level for *_, level in points]])
    for (rule, cost_ratio, level), (exact, shorter) in zip(points, thresholds, strict=True):
        if level < 0:
            message = phrase("By {metric}, flagging no row costs less than any threshold of {model}.")
            message = message.given(metric=f"cost({shortest(cost_ratio or 0)})", model=model)
            yield Notice(code="no_threshold_pays", message=message, dataset=subject.dataset, model=model)
            continue
        tp, fp = float(r.tp[level]), float(r.fp[level])
        yield OperatingPoint(
            dataset=subject.dataset,
            model=model,
            rule=rule,
            threshold=exact,
            flags_below=flags_below,
            printed_threshold=shorter,
            cost_ratio=cost_ratio,
            tp=tp,
            fp=fp,
            tn=float(r.negatives) - fp,
            fn=float(r.positives) - tp,
        )


def _as_given(subject: Subject, model: str) -> OperatingPoint:
    c, given = Labels.count(subject.rows, model, None).exact.confusion.of_class(1), without_rows(subject.rows, model)
    return OperatingPoint(
        dataset=subject.dataset,
        model=model,
        rule="spec",
        threshold=given.threshold,
        flags_below=given.flags_below,
        tp=float(c.tp),
        fp=float(c.fp),
        tn=float(c.tn),
        fn=float(c.fn),
    )


def against_threshold(stops: Stops, threshold: float | None, style: Style) -> Axes:
    unit, label = score_axis(say("Threshold"), stops.thresholds)
    axes, thresholds = plot(THIRD, 1.45, label, left=0.3), np.array(stops.thresholds) / unit
    tp, fp = np.array(stops.tp), np.array(stops.fp)
    with np.errstate(invalid="ignore", divide="ignore"):
        series = {PRECISION: tp / (tp + fp), RECALL: tp / stops.positives, F1: 2 * tp / (tp + fp + stops.positives)}
    steps = "steps-post" if thresholds[0] >= thresholds[-1] else "steps-pre"
    for line, values in series.items():
        # Between two observed scores, a threshold acts as the higher one.
        axes.plot(thresholds, values, drawstyle=steps if len(tp) < 60 else "default", **stroke(line))
    if threshold is not None:
        axes.axvline(threshold / unit, color=style.colour, linewidth=0.9)
    axes.set_ylim(-0.01, 1.02)
    # Where positives are rare, nearly all probabilities are small.
    if thresholds.min() > 0 and np.quantile(thresholds, 0.75) < min(thresholds.max(), 1) / 10:
        axes.set_xscale("log")
        axes.set_xlabel(say("{label} (log scale)", label=label))
        axes.set_xlim(left=max(thresholds.min(), thresholds.max() * 1e-4))
        axes.locator_params("x", numticks=4)
        axes.xaxis.set_major_formatter(lambda number, _: f"{number:g}")
        axes.minorticks_off()
    return axes


SECTION = Section(
    name="decisions",
    title=phrase("Decisions"),
    tasks=ONE_LABEL,
    tables={"matrices": ClassMatrix},
    compute=_compute,
    conclude=None,
    shown=lambda results: results.operating_points or records_of(results, ClassMatrix),
    figures={"against_threshold": against_threshold, "count_matrix": count_matrix, "heatmap": heatmap},
    helpers={
        "with_invalid": with_invalid,
        "threshold_styles": {"Precision": PRECISION, "recall": RECALL, "F1": F1},
    },
)
