"""The tally behind curves and every metric of scores: positives and negatives at each score level."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from evalreport.sample import Codes, Mask, Need, Sample, Values, not_none
from evalreport.tallies.locating import locate

_PAIRS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Scored:
    """Scores, with whether each is a positive's. `rows` says whose they are, unless there is one per row."""

    score: Values
    positive: Mask
    rows: Codes | None = None


@dataclass(frozen=True)
class Scores:
    """Which of a model's scores to rank: one class's against the rest, or else all that it has."""

    model: str
    class_: int | None = None

    def pools_classes(self, sample: Sample) -> bool:
        return self.class_ is None and not_none(sample.predictions[self.model].ranked).ndim == 2

    def batches(self, sample: Sample) -> Iterator[Scored]:
        ranked, target = not_none(sample.predictions[self.model].ranked), not_none(sample.target)
        if ranked.ndim == 1:
            yield Scored(ranked, target == 1)
        elif self.class_ is not None:
            positive = target == self.class_ if target.ndim == 1 else target[:, self.class_]
            yield Scored(np.ascontiguousarray(ranked[:, self.class_]), positive)
        else:
            classes = np.flatnonzero(sample.outline.averaged)
            step = max(1, _PAIRS_AT_ONCE // len(classes))
            for start in range(0, max(len(sample), 1), step):
                truth = target[start : start + step]
                positive = truth[:, None] == classes if target.ndim == 1 else truth.take(classes, axis=1)
                rows = np.repeat(np.arange(start, start + len(truth)), len(classes))
                yield Scored(ranked[start : start + step].take(classes, axis=1).ravel(), positive.ravel(), rows)


@dataclass(frozen=True)
class Ranking:
    """Levels run along the last axis from the highest score down; a level's threshold is its lowest score."""

    needs: ClassVar[Need] = "ranking"
    thresholds: Values
    pos: Values
    neg: Values

    @cached_property
    def tp(self) -> Values:
        return np.cumsum(self.pos, axis=-1)

    @cached_property
    def fp(self) -> Values:
        return np.cumsum(self.neg, axis=-1)

    @cached_property
    def flagged(self) -> Values:
        """The rows at or above each level."""
        return self.tp + self.fp

    @cached_property
    def precision(self) -> Values:
        """At each level; 0 at levels that a resample left empty at the top."""
        return self.tp / np.maximum(self.flagged, np.finfo(np.float64).tiny)

    @property
    def positives(self) -> Values:
        return self.tp[..., -1]

    @property
    def negatives(self) -> Values:
        return self.fp[..., -1]

    def merged(self, ends: Codes) -> "Ranking":
        """With neighbouring levels merged, so that only those in `ends` (rising, to the last level) close one."""
        starts = np.concatenate([[0], ends[:-1] + 1])
        return Ranking(self.thresholds[ends], np.add.reduceat(self.pos, starts), np.add.reduceat(self.neg, starts))

    def compact(self) -> "Ranking":
        """With each run of levels that hold only negatives merged, which changes no metric."""
        has_positive = self.pos > 0
        return self.merged(np.flatnonzero(has_positive | np.append(has_positive[1:], True)))


def exact_ranking(sample: Sample, scores: Scores) -> Ranking:
    if scores.pools_classes(sample):
        # Rows times classes can be too many to sort at once, and only the positives' scores need their own level.
        hits = np.concatenate([batch.score[batch.positive] for batch in scores.batches(sample)])
        lowest = not_none(sample.predictions[scores.model].ranked).min()
        edges = np.unique(np.concatenate([[lowest], hits, np.nextafter(hits, np.inf)]))
        return ranking_of(edges, count_levels(sample, scores, edges))
    (batch,) = scores.batches(sample)
    edges, rows = np.unique(batch.score, return_counts=True)
    if sample.weight is not None:
        return ranking_of(edges, count_levels(sample, scores, edges))
    pos = np.bincount(np.searchsorted(edges, np.sort(batch.score[batch.positive])), minlength=len(edges))
    return Ranking(edges[::-1], pos[::-1].astype(np.float64), (rows - pos)[::-1].astype(np.float64))


def count_levels(sample: Sample, scores: Scores, edges: Values) -> Values:
    """Negatives and positives from each rising edge up to the next. No score lies below the first edge."""
    counts = np.zeros((2, len(edges)))
    for batch in scores.batches(sample):
        for kind, picked in enumerate((~batch.positive, batch.positive)):
            score = batch.score[picked]
            if sample.weight is None:
                score.sort()
                counts[kind] += np.diff(np.searchsorted(score, edges), append=len(score))
            else:
                weight = sample.weight if batch.rows is None else sample.weight[batch.rows]
                counts[kind] += np.bincount(locate(score, edges), weight[picked], len(edges))
    return counts


def ranking_of(edges: Values, counts: Values) -> Ranking:
    used = np.flatnonzero(counts.any(axis=0))[::-1]
    return Ranking(edges[used], counts[1, used], counts[0, used])


def level_of(scores: Values, thresholds: Values) -> Codes:
    """Each score's level in a ranking with these (falling) thresholds."""
    return len(thresholds) - 1 - locate(scores, np.ascontiguousarray(thresholds[::-1]))
