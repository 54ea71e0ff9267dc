"""One-vs-rest curves of several classes, and their macro and micro averages."""

from collections.abc import Iterator

import numpy as np

from evalreport.metrics import Metric, scores
from evalreport.results import Curve
from evalreport.sections.curves.tracing import (
    POINTS,
    curve_of,
    curves_of_splits,
    drawable,
    drawn_levels,
    macro_lines,
    small_curve,
)
from evalreport.sections.section import Subject
from evalreport.tallies.coarse import kept_levels
from evalreport.tallies.ranking import Scores

_MOST_CLASS_CURVES = 12
_MOST_AVERAGED_LEVELS = 4000


def class_curves_of(subject: Subject, model: str) -> Iterator[Curve]:
    """The macro curve, and each class's own; of many classes, those with the lowest average precision."""
    figures = [Metric(declared) for declared in (scores.roc_auc, scores.average_precision, scores.bep)]
    thinned, values = {}, {}
    for index in range(len(subject.rows.outline.classes)):
        ranking = subject.rows.ranking(Scores(model, index)).compact()
        if drawable(ranking):
            values[index] = [*(figure(ranking) for figure in figures), ranking.positives / ranking.flagged[-1]]
            thinned[index] = ranking.merged(kept_levels([ranking.fp, ranking.tp], _MOST_AVERAGED_LEVELS))
    if not values:
        return
    for index in sorted(sorted(values, key=lambda index: float(values[index][1]))[:_MOST_CLASS_CURVES]):
        name = subject.rows.outline.classes[index]
        yield small_curve(subject.rows.ranking(Scores(model, index)), dataset=subject.dataset, model=model, class_=name)
    if not (averaged := [index for index in np.flatnonzero(subject.rows.outline.averaged).tolist() if index in values]):
        return
    roc, pr = macro_lines([thinned[index] for index in averaged])
    roc_auc, average_precision, bep, chance = np.mean([values[index] for index in averaged], axis=0).tolist()
    yield Curve(
        dataset=subject.dataset,
        model=model,
        average="macro",
        roc=roc,
        pr=pr,
        roc_auc=roc_auc,
        average_precision=average_precision,
        bep=bep,
        chance=chance,
    )


def micro_curves_of(subject: Subject, model: str) -> Iterator[Curve]:
    # Pooled levels begin just above a positive's score, so they name no observed threshold.
    identity = {"dataset": subject.dataset, "model": model, "average": "micro", "bep_threshold": None}
    ranking = subject.rows.ranking(Scores(model))
    if not drawable(ranking):
        return
    yield curve_of(ranking, drawn_levels(ranking, POINTS), **identity)
    yield from curves_of_splits(subject.split_rows, **identity)
