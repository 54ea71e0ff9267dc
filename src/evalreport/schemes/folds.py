"""Dealing rows into folds."""

import numpy as np

from evalreport.sample import Codes


def assign_folds(strata: Codes, groups: Codes | None, folds: int, rng: np.random.Generator) -> Codes:
    """Each row's fold, from 0, with every stratum spread evenly and every group kept whole.

    Strata and groups are codes from 0. No fold is empty, given at least as many rows or groups as folds.
    """
    if groups is None:
        shuffled = rng.permutation(len(strata))
        fold = np.empty(len(strata), np.intp)
        fold[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.arange(len(strata)) % folds
        return fold
    return np.asarray(_fold_of_groups(strata, groups, folds, rng)[groups])


def _fold_of_groups(strata: Codes, groups: Codes, folds: int, rng: np.random.Generator) -> Codes:
    """Largest group first, each into the fold that so far has least of the strata it brings."""
    sizes, stratum_sizes = np.bincount(groups), np.bincount(strata)
    members = np.split(strata[np.argsort(groups, kind="stable")], np.cumsum(sizes)[:-1])
    shuffled = rng.permutation(np.flatnonzero(sizes))
    # Only roughly by size, or groups of all different sizes would fall the same way in every repeat.
    order = shuffled[np.argsort(-np.log2(sizes[shuffled]).astype(int), kind="stable")]
    shares, rows = np.zeros((folds, len(stratum_sizes))), np.zeros(folds)
    fold_of = np.zeros(len(sizes), np.intp)
    for group in order:
        brought, counts = np.unique(members[group], return_counts=True)
        share = counts / stratum_sizes[brought]
        fold = fold_of[group] = np.lexsort((rows, shares[:, brought] @ share))[0]
        shares[fold, brought] += share
        rows[fold] += sizes[group]
    return fold_of
