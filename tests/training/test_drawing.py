import numpy as np
import pytest

from evalreport.schemes import SCHEMES
from evalreport.schemes.splits import draw_splits, strata_of
from evalreport.spec.model import Validation

ROWS = 400
KEYS = np.random.default_rng(0).integers(2**63, size=ROWS).astype(np.uint64)
CLASSES = (np.arange(ROWS) % 10 == 0).astype(int)
GROUPS = KEYS[np.random.default_rng(1).integers(60, size=ROWS)]

every_scheme = pytest.mark.parametrize("scheme", ["holdout", "kfold", "bootstrap"])


def drawn(scheme, groups=None, order=slice(None), **settings):
    validation = Validation(scheme=scheme, **{"repeats": 3} | settings)
    return draw_splits(
        SCHEMES[scheme].draw,
        validation.repeats or SCHEMES[scheme].default_repeats,
        validation,
        CLASSES[order],
        KEYS[order],
        None if groups is None else groups[order],
    )


def described(splits, keys=KEYS):
    return [(split.name, sorted(keys[split.train]), sorted(keys[split.test])) for split in splits]


@every_scheme
@pytest.mark.parametrize("groups", [None, GROUPS], ids=["rows", "groups"])
def test_splits_depend_on_the_seed_and_not_on_the_order_of_rows(scheme, groups):
    order = np.random.default_rng(2).permutation(ROWS)
    splits = described(drawn(scheme, groups))
    assert splits == described(drawn(scheme, groups, order), KEYS[order])
    assert splits != described(drawn(scheme, groups, seed=1))
    assert splits == described(drawn(scheme, groups, repeats=4))[: len(splits)]


@every_scheme
def test_no_group_is_on_both_sides_and_no_row_on_neither(scheme):
    for split in drawn(scheme, GROUPS):
        assert set(GROUPS[split.train]).isdisjoint(GROUPS[split.test])
        assert len(split.test) == ROWS - len(set(split.train)) > 0


@pytest.mark.parametrize(
    ("scheme", "side", "counts"),
    [("holdout", "test", [90, 10]), ("kfold", "test", [36, 4]), ("bootstrap", "train", [360, 40])],
)
def test_classes_keep_their_shares_unless_told_not_to(scheme, side, counts):
    def shares(**settings):
        return {tuple(np.bincount(CLASSES[getattr(split, side)])) for split in drawn(scheme, **settings)}

    assert shares() == {tuple(counts)} != shares(stratify=False)


def test_k_fold_tests_each_row_once_in_a_repeat():
    splits = drawn("kfold", folds=7)
    assert [split.name for split in splits[6:8]] == [("1", "7"), ("2", "1")]
    assert sorted(np.concatenate([split.test for split in splits[7:14]])) == list(range(ROWS))


def test_a_hold_out_of_groups_tests_every_row_equally_often():
    tested = np.concatenate([split.test for split in drawn("holdout", GROUPS, repeats=1000, test_size=0.2)])
    assert np.bincount(tested) / 1000 == pytest.approx(0.2, abs=0.05)


def test_a_bootstrap_leaves_out_one_in_e():
    splits = drawn("bootstrap", repeats=None)
    assert len(splits) == 100
    assert np.mean([len(split.test) for split in splits]) / ROWS == pytest.approx(np.exp(-1), abs=0.01)


@every_scheme
def test_two_rows_of_two_classes_can_be_split(scheme):
    splits = draw_splits(SCHEMES[scheme].draw, 20, Validation(scheme=scheme, folds=2), np.arange(2), KEYS[:2], None)
    assert {tuple(split.test) for split in splits} == {(0,), (1,)}


def test_strata_of_labels_and_numbers():
    assert strata_of(np.array([[1, 0], [1, 1], [1, 0], [0, 0]], bool)).tolist() == [2, 1, 2, 0]
    assert strata_of(np.arange(8.0)).tolist() == [0, 0, 1, 1, 2, 2, 3, 3]
