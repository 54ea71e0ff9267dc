"""Drawing a scheme's splits: seeded, stratified, and with every group kept whole."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalreport.results import Scheme
from evalreport.sample import Codes, Keys
from evalreport.spec.model import Validation
from evalreport.splits.folds import assign_folds

DEFAULT_TEST_SIZE = 0.25
DEFAULT_REPLICATES = 100
_NUMERIC_STRATA = 4


@dataclass(frozen=True)
class Split:
    # Its value in each of the columns that name it.
    name: tuple[str, ...]
    # Row numbers, rising. A row that was drawn twice is in `train` twice.
    train: Codes
    test: Codes


@dataclass(frozen=True)
class _Rows:
    strata: Codes
    groups: Codes | None

    def units(self) -> tuple[Codes, Codes]:
        """Each row's unit (its group, or itself), and each unit's stratum: the rarest among its rows."""
        if self.groups is None:
            return np.arange(len(self.strata)), self.strata
        rarity = np.argsort(np.argsort(np.bincount(self.strata), kind="stable"))
        rarest = np.full(self.groups.max() + 1, len(rarity))
        np.minimum.at(rarest, self.groups, rarity[self.strata])
        return self.groups, rarest


def draw_splits(validation: Validation, strata: Codes, row_keys: Keys, group_keys: Keys | None) -> list[Split]:
    """Rows are put in the order of their keys first, so the order of the file changes nothing.

    There must be at least two rows or groups, and for k-fold as many as folds.
    """
    order = np.argsort(row_keys, kind="stable")
    places = np.argsort(order)
    rows = _Rows(
        strata[order] if validation.stratify else np.zeros(len(order), np.intp),
        None if group_keys is None else np.unique(group_keys[order], return_inverse=True)[1],
    )
    splits = []
    for repeat in range(1, repeats_of(validation) + 1):
        # A generator for each repeat, so that asking for more repeats keeps the earlier ones.
        rng = np.random.default_rng([validation.seed, repeat])
        for fold, drawn in enumerate(_DRAWS[validation.scheme](validation, rows, rng), 1):
            counts = drawn[places].astype(np.intp)
            train = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
            splits.append(Split((str(repeat), str(fold)), train, np.flatnonzero(counts == 0).astype(np.int32)))
    return splits


def repeats_of(validation: Validation) -> int:
    return validation.repeats or (DEFAULT_REPLICATES if validation.scheme == "bootstrap" else 1)


def strata_of(target: NDArray[Any]) -> Codes:
    """A row's class; of several labels, its rarest; of a number, its quartile."""
    if target.ndim == 2:
        by_rarity = np.argsort(target.sum(axis=0), kind="stable")
        return np.asarray(np.where(target.any(axis=1), target[:, by_rarity].argmax(axis=1) + 1, 0))
    if target.dtype.kind == "f":
        return np.searchsorted(np.quantile(target, np.arange(1, _NUMERIC_STRATA) / _NUMERIC_STRATA), target)
    return target.astype(np.intp)


# Each draw yields, for each split of one repeat, how often each row is in its training set.


def _kfold(validation: Validation, rows: _Rows, rng: np.random.Generator) -> Iterator[NDArray[Any]]:
    fold = assign_folds(rows.strata, rows.groups, validation.folds, rng)
    return (fold != each for each in range(validation.folds))


def _holdout(validation: Validation, rows: _Rows, rng: np.random.Generator) -> Iterator[NDArray[Any]]:
    """Evenly spaced picks from the units lined up by stratum and rough size, so that each kind gets its share."""
    unit, strata = rows.units()
    count = len(strata)
    tested = min(max(math.ceil(round(count * (validation.test_size or DEFAULT_TEST_SIZE), 9)), 1), count - 1)
    line = np.lexsort((rng.permutation(count), np.log2(np.bincount(unit)).astype(int), strata))
    trained = np.ones(count, bool)
    trained[line[(np.arange(tested) * count + rng.integers(count)) // tested]] = False
    yield trained[unit]


def _bootstrap(validation: Validation, rows: _Rows, rng: np.random.Generator) -> Iterator[NDArray[Any]]:
    unit, strata = rows.units()
    # Alone in its stratum, a unit would be drawn every time and never tested.
    sizes = np.bincount(strata)
    strata = np.where(sizes[strata] == 1, sizes.argmax(), strata)
    sizes, line = np.bincount(strata), np.argsort(strata, kind="stable")
    starts = np.cumsum(sizes) - sizes
    counts = np.ones(len(strata), np.intp)
    # Among a handful of units, a draw can take them all and leave nothing to test.
    while counts.all():
        counts = np.bincount(line[starts[strata] + rng.integers(sizes[strata])], minlength=len(strata))
    yield counts[unit]


_DRAWS: Mapping[Scheme, Callable[[Validation, _Rows, np.random.Generator], Iterator[NDArray[Any]]]] = {
    "holdout": _holdout,
    "kfold": _kfold,
    "bootstrap": _bootstrap,
}
