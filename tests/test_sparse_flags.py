import numpy as np
import pytest

from evalreport.sparse_flags import differences_by_row, sparse_flags


@pytest.mark.parametrize("seed", range(20))
def test_sparse_flags_behave_as_the_dense_array(seed):
    rng = np.random.default_rng(seed)
    dense, other = rng.random((2, rng.integers(12), rng.integers(1, 6))) < rng.random()
    # Every pair twice, as when a list repeats a label.
    sparse = sparse_flags(*np.tile(np.nonzero(dense), 2), dense.shape)
    for rows in (rng.integers(len(dense) or 1, size=2 * len(dense)), rng.random(len(dense)) < 0.5, np.arange(0)):
        assert np.array_equal(sparse[rows], dense[rows])
    for axis in (0, 1):
        assert np.array_equal(sparse.sum(axis=axis), dense.sum(axis=axis))
    assert np.array_equal(~sparse, ~dense) and np.array_equal(sparse == other, dense == other)
    assert np.array_equal(differences_by_row(sparse, other), (dense != other).sum(axis=1))
