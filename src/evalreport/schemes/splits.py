"""Drawing a scheme's splits: seeded, stratified, and with every group kept whole."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalreport.sample import Codes, Keys, Values
from evalreport.spec.model import Validation

_NUMERIC_STRATA = 4
# In place of a row's count in a training set: it is neither trained on nor tested.
UNUSED = -1


@dataclass(frozen=True)
class Split:
    # Its value in each of the columns that name it.
    name: tuple[str, ...]
    # Row numbers, rising. A row that was drawn twice is in `train` twice.
    train: Codes
    test: Codes


@dataclass(frozen=True)
class Strata:
    """Each row's stratum, and its group if there are groups."""

    strata: Codes
    groups: Codes | None
    times: Values | None = None

    def units(self) -> tuple[Codes, Codes]:
        """Each row's unit (its group, or itself), and each unit's stratum: the rarest among its rows."""
        if self.groups is None:
            return np.arange(len(self.strata)), self.strata
        rarity = np.argsort(np.argsort(np.bincount(self.strata), kind="stable"))
        rarest = np.full(self.groups.max() + 1, len(rarity))
        np.minimum.at(rarest, self.groups, rarity[self.strata])
        return self.groups, rarest


# Yields, for each split of one repeat, how often each row is in its training set.
Draw = Callable[[Validation, Strata, np.random.Generator], Iterator[NDArray[Any]]]


def draw_splits(
    draw: Draw,
    repeats: int,
    validation: Validation,
    strata: Codes,
    row_keys: Keys,
    group_keys: Keys | None,
    times: Values | None = None,
) -> list[Split]:
    """Rows are put in the order of their keys first, so the order of the file changes nothing.

    There must be at least two rows or groups, and for k-fold as many as folds.
    """
    order = np.argsort(row_keys, kind="stable")
    places = np.argsort(order)
    rows = Strata(
        strata[order] if validation.stratify else np.zeros(len(order), np.intp),
        None if group_keys is None else np.unique(group_keys[order], return_inverse=True)[1],
        None if times is None else times[order],
    )
    splits = []
    for repeat in range(1, repeats + 1):
        # A generator for each repeat, so that asking for more repeats keeps the earlier ones.
        rng = np.random.default_rng([validation.seed, repeat])
        for fold, drawn in enumerate(draw(validation, rows, rng), 1):
            counts = drawn[places].astype(np.intp)
            train = np.repeat(np.arange(len(counts), dtype=np.int32), counts.clip(min=0))
            splits.append(Split((str(repeat), str(fold)), train, np.flatnonzero(counts == 0).astype(np.int32)))
    return splits


def strata_of(target: NDArray[Any]) -> Codes:
    """A row's class; of several labels, its rarest; of a number, its quartile."""
    if target.ndim == 2:
        by_rarity = np.argsort(target.sum(axis=0), kind="stable")
        return np.asarray(np.where(target.any(axis=1), target[:, by_rarity].argmax(axis=1) + 1, 0))
    if target.dtype.kind == "f":
        return np.searchsorted(np.quantile(target, np.arange(1, _NUMERIC_STRATA) / _NUMERIC_STRATA), target)
    return target.astype(np.intp)
