"""Curves, operating points and score distributions of a binary task."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

import numpy as np

from evalreport.exhibits import curves
from evalreport.exhibits.bands import bands_of
from evalreport.exhibits.calibration import reliability
from evalreport.exhibits.dominance import Envelope, dominance, envelope_of
from evalreport.exhibits.histograms import even_edges
from evalreport.exhibits.subject import Subject
from evalreport.exhibits.thresholds import printable_thresholds
from evalreport.metrics import one_class
from evalreport.results import Histogram, Notice, OperatingPoint, Record, ScoreDistribution
from evalreport.tallies.labels import Labels
from evalreport.tallies.ranking import Ranking, Scores

_MOST_MODELS_WITH_BANDS = 3
_MOST_MODELS_ALL_PAIRS = 4
_BINS = 40


def binary_exhibits(subject: Subject) -> Iterator[Record]:
    envelopes: dict[str, Envelope] = {}
    for model, gives in subject.gives.items():
        if "labels" in gives:
            yield _as_given(subject, model)
        if "ranking" not in gives:
            continue
        ranking = subject.rows.ranking(Scores(model))
        yield _distribution(subject, model, ranking)
        if curves.drawable(ranking):
            envelopes[model] = envelope_of(ranking)
            yield from _curve_and_points(subject, model, ranking)
            yield from curves.split_curves(subject.split_rows, dataset=subject.dataset, model=model)
    yield from reliability(subject)
    for first, second in _pairs(subject, list(envelopes)):
        yield dominance(subject.dataset, (first, envelopes[first]), (second, envelopes[second]))


def _threshold(subject: Subject, model: str) -> float | None:
    return subject.rows.reduce(lambda sample: sample.predictions[model].threshold, lambda first, _: first)


def _as_given(subject: Subject, model: str) -> OperatingPoint:
    c = Labels.count(subject.rows, model, None).exact.confusion.of_class(1)
    return OperatingPoint(
        dataset=subject.dataset,
        model=model,
        rule="spec",
        threshold=_threshold(subject, model),
        tp=float(c.tp),
        fp=float(c.fp),
        tn=float(c.tn),
        fn=float(c.fn),
    )


def _curve_and_points(subject: Subject, model: str, r: Ranking) -> Iterator[Record]:
    marked = []

    def point(level: int, **rule: object) -> OperatingPoint:
        marked.append(level)
        tp, fp = float(r.tp[level]), float(r.fp[level])
        counts = {"tp": tp, "fp": fp, "tn": float(r.negatives) - fp, "fn": float(r.positives) - tp}
        place = {"dataset": subject.dataset, "model": model, "threshold": float(r.thresholds[level])}
        (printed,) = printable_thresholds(subject.rows, Scores(model), r.thresholds[[level]])
        return OperatingPoint.model_validate(place | counts | rule | {"printed_threshold": printed})

    yield point(curves.break_even_level(r), rule="bep")
    yield point(int((r.tp / (r.flagged + r.positives)).argmax()), rule="best_f1")
    yield point(int((r.tp * r.negatives - r.fp * r.positives).argmax()), rule="youden")
    for metric in subject.metrics:
        if metric.declared is one_class.cost and metric.number:
            saving = metric.number * r.tp - r.fp
            if saving.max() >= 0:
                yield point(int(saving.argmax()), rule="cost", cost_ratio=metric.number)
            else:
                message = f"By {metric.name}, flagging no row costs less than any threshold of {model}."
                yield Notice(code="no_threshold_pays", message=message, dataset=subject.dataset, model=model)
    if (threshold := _threshold(subject, model)) is not None:
        marked.append(int(np.count_nonzero(r.thresholds >= threshold)) - 1)

    roc_band = pr_band = None
    if subject.resamples and len(subject.models_with("ranking")) <= _MOST_MODELS_WITH_BANDS:
        roc_band, pr_band = bands_of(subject.rows, model, r, subject.resamples, subject.confidence)
    levels = curves.drawn_levels(r, curves.POINTS, marked)
    printed = printable_thresholds(subject.rows, Scores(model), r.thresholds[levels])
    yield curves.curve_of(
        r,
        levels,
        dataset=subject.dataset,
        model=model,
        roc_band=roc_band,
        pr_band=pr_band,
        stops=curves.stops_of(r, levels, printed),
        printed_bep_threshold=printed[int(np.searchsorted(levels, curves.break_even_level(r)))],
    )


def _distribution(subject: Subject, model: str, ranking: Ranking) -> ScoreDistribution:
    is_probability = "probability" in subject.gives[model]
    lowest, highest = (0.0, 1.0) if is_probability else ranking.thresholds[[-1, 0]]
    edges = even_edges(lowest, highest, _BINS)
    # Thresholds fall, so each bin is a run of levels, and its count a difference of running totals.
    reached = len(ranking.thresholds) - np.searchsorted(ranking.thresholds[::-1], edges[:-1])
    histogram = partial(Histogram, edges=edges.tolist())
    positives, negatives = (
        histogram(counts=(-np.diff(np.where(reached > 0, running[reached - 1], 0), append=0) + 0.0).tolist())
        for running in (ranking.tp, ranking.fp)
    )
    kind = "probability" if is_probability else "score"
    return ScoreDistribution(dataset=subject.dataset, model=model, kind=kind, positives=positives, negatives=negatives)


def _pairs(subject: Subject, models: list[str]) -> list[tuple[str, str]]:
    """All pairs of a few models; of many, those with the leader or the baseline."""
    pivots = {subject.baseline, *subject.standing[:1]}
    return [pair for pair in combinations(models, 2) if len(models) <= _MOST_MODELS_ALL_PAIRS or pivots & set(pair)]
