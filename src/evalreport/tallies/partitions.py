"""The tally of a clustering against known classes."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evalreport.sample import NOISE, Codes, Need, not_none
from evalreport.tallies.rows import Rows
from evalreport.tallies.table import Counted
from evalreport.tallies.units import Units


@dataclass(frozen=True)
class Partitions:
    """The sizes of the classes, of the clusters and of their overlaps, leaving out the empty ones.

    Pairs are counted in Python's integers, because their products overflow 64 bits.
    """

    needs: ClassVar[Need] = "labels"
    classes: Codes
    clusters: Codes
    overlaps: Codes

    @property
    def pairs(self) -> int:
        return _pairs(self.classes.sum(keepdims=True))

    @property
    def same_class(self) -> int:
        return _pairs(self.classes)

    @property
    def same_cluster(self) -> int:
        return _pairs(self.clusters)

    @property
    def same_both(self) -> int:
        return _pairs(self.overlaps)

    @classmethod
    def count(cls, rows: Rows, model: str, units: Units | None) -> Counted["Partitions"]:
        sample = rows.all_at_once("clustering")
        target = not_none(sample.target).astype(np.int64)
        cluster = not_none(sample.predictions[model].predicted).astype(np.int64)
        # Each noise point is a cluster of its own.
        cluster = np.where(cluster == NOISE, cluster.max() + 1 + np.arange(len(cluster)), cluster)
        overlap = cluster * (target.max() + 1) + target
        return Counted(cls(*(np.unique(codes, return_counts=True)[1] for codes in (target, cluster, overlap))))


def _pairs(sizes: Codes) -> int:
    return int((sizes * (sizes - 1) // 2).sum())
