"""Tallies of one share of rows, and of what flagging at a fixed probability gains."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evalreport.sample import Mask, Need, Sample, Values, not_none
from evalreport.tallies.rows import Rows
from evalreport.tallies.table import Counted, Entries, counted
from evalreport.tallies.units import Units


def reaches(values: Values, threshold: float) -> Mask:
    """A float32 column's 0.7 is a little under 0.7, and must still reach it."""
    with np.errstate(over="ignore"):
        return np.asarray((values >= threshold) | (values == float(np.float32(threshold))))


@dataclass(frozen=True)
class Positives:
    needs: ClassVar[Need] = "nothing"
    others: Values
    marked: Values

    @staticmethod
    def marks(sample: Sample, model: str) -> Mask:
        return np.asarray(sample.target == 1)

    @classmethod
    def count(cls, rows: Rows, model: str, units: Units | None) -> Counted["Positives"]:
        def entries(sample: Sample) -> list[Entries]:
            return [Entries(cls.marks(sample, model).astype(np.intp))]

        return counted(rows, entries, 2, units, lambda cells: cls(*np.moveaxis(cells, -1, 0)))


class Flagged(Positives):
    needs: ClassVar[Need] = "labels"

    @staticmethod
    def marks(sample: Sample, model: str) -> Mask:
        """An invalid label flags nothing, although the confusion matrix counts it against the model."""
        return np.asarray(sample.predictions[model].predicted == 1)


@dataclass(frozen=True)
class Treated:
    needs: ClassVar[Need] = "probability"
    untreated: Values
    negatives: Values
    positives: Values


@dataclass(frozen=True)
class TreatingAt:
    threshold: float

    def count(self, rows: Rows, model: str, units: Units | None) -> Counted[Treated]:
        def entries(sample: Sample) -> list[Entries]:
            treated = reaches(not_none(sample.predictions[model].probability), self.threshold)
            return [Entries(treated * (1 + not_none(sample.target).astype(np.intp)))]

        return counted(rows, entries, 3, units, lambda cells: Treated(*np.moveaxis(cells, -1, 0)))
