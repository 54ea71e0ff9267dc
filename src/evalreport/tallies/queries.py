"""Where a model ranked each query's relevant items."""

from dataclasses import dataclass

import numpy as np

from evalreport.sample import Codes, Values

# The depths at which a metric is drawn against k.
DEPTHS = (1, 2, 3, 5, 10, 20, 30, 50, 100)
# Beside the metrics' own, each query has this column: the items that the model returned.
RETURNED = "=returned"


@dataclass(frozen=True)
class Hits:
    """One entry for each relevant item that is ranked, by query and then by rank."""

    queries: int
    query: Codes
    # From 1.
    rank: Codes
    grade: Values

    def summed(self, amounts: Values, depth: float = np.inf) -> Values:
        """For each query, over its hits down to this rank."""
        return np.bincount(self.query, amounts * (self.rank <= depth), self.queries).astype(np.float64)

    def count(self, depth: float = np.inf) -> Values:
        return self.summed(np.ones(len(self.rank)), depth)

    @property
    def number(self) -> Codes:
        """Which of its query's hits each is, from 1."""
        return places_within(self.query)


def places_within(rising: Codes) -> Codes:
    """Each entry's place among the equal ones, from 1."""
    counts = np.bincount(rising)
    return np.arange(1, len(rising) + 1) - (np.cumsum(counts) - counts)[rising]


def column_for(name: str, depth: float) -> str:
    """The column of a sample that holds a ranking metric's value for each query."""
    return f"={name}({depth:g})"
