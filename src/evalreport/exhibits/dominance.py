"""Whether one model's P-R curve encloses another's."""

from dataclasses import dataclass

import numpy as np

from evalreport.results import Dominance
from evalreport.sample import Mask, Values
from evalreport.tallies.ranking import Ranking

# A curve may trail on this share of the recall range and still count as the outer one.
_TOLERATED = 0.01
_MOST_RANGES = 4


@dataclass(frozen=True)
class Envelope:
    """Up to each recall, from the one before: the best precision attainable at that recall or above."""

    recall: Values
    precision: Values


def envelope_of(ranking: Ranking) -> Envelope:
    gains = np.flatnonzero(ranking.pos > 0)
    best = np.maximum.accumulate(ranking.precision[gains][::-1])[::-1]
    corners = np.flatnonzero(np.append(best[1:] < best[:-1], True))
    return Envelope(ranking.tp[gains][corners] / ranking.positives, best[corners])


def dominance(dataset: str, first: tuple[str, Envelope], second: tuple[str, Envelope]) -> Dominance:
    recalls = np.union1d(first[1].recall, second[1].recall)
    widths = np.diff(recalls, prepend=0)
    middles = recalls - widths / 2
    a, b = (e.precision[np.searchsorted(e.recall, middles).clip(max=len(e.recall) - 1)] for _, e in (first, second))
    sides = [(first[0], (a > b + 1e-12) & (widths > 1e-12)), (second[0], (b > a + 1e-12) & (widths > 1e-12))]
    (wider, leads), (narrower, trails) = sorted(sides, key=lambda side: -widths[side[1]].sum())
    encloses = widths[trails].sum() <= _TOLERATED + 1e-12
    return Dominance(
        dataset=dataset,
        first=wider,
        second=narrower,
        relation="same" if not leads.any() else "encloses" if encloses else "cross",
        first_leads=_ranges(recalls, leads),
        second_leads=_ranges(recalls, trails),
    )


def _ranges(recalls: Values, leads: Mask) -> list[tuple[float, float]]:
    """The longest stretches, in order."""
    edges = np.concatenate([[0], recalls])[np.flatnonzero(np.diff(leads, prepend=False, append=False))]
    starts, ends = edges[::2], edges[1::2]
    longest = np.sort(np.argsort(starts - ends, kind="stable")[:_MOST_RANGES])
    return [(float(starts[index]), float(ends[index])) for index in longest]
