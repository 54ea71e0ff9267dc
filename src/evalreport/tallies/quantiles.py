"""Exact quantiles of values that may lie in several parts."""

from collections.abc import Callable
from functools import partial

import numpy as np

from evalreport.sample import Keys, Sample, Values, not_none
from evalreport.tallies.rows import Rows

_BITS = 16
_SIGN = np.uint64(1 << 63)


def row_weight(rows: Rows) -> float:
    """What one row weighs: 1 where weights can be read as repeats, and their mean where they are smaller."""
    if not rows.outline.weighted:
        return 1.0
    total, count = rows.reduce(lambda sample: np.array([not_none(sample.weight).sum(), len(sample)]))
    return min(1.0, float(total / count)) if count else 1.0


def quantiles(rows: Rows, values: Callable[[Sample], Values], shares: Values) -> Values:
    """As NumPy's default method gives them, with a weight of 2 as a repeated row."""
    unit = row_weight(rows)
    total = rows.reduce(lambda sample: len(sample) if sample.weight is None else sample.weight.sum()) / unit
    places = shares * (total - 1)
    below, past = np.floor(places), places % 1
    low, high = _in_places(rows, values, (np.append(below, np.minimum(below + 1, total - 1)) + 0.5) * unit).reshape(
        2, -1
    )
    return np.asarray(np.where(past < 0.5, low + (high - low) * past, high - (high - low) * (1 - past)))


def _in_places(rows: Rows, values: Callable[[Sample], Values], weights_below: Values) -> Values:
    """The values at which the running weight passes these amounts. Each pass settles 16 more of their bits."""
    found, left = np.zeros(len(weights_below), np.uint64), weights_below.copy()
    for shift in range(64 - _BITS, -1, -_BITS):
        prefixes, which = np.unique(found, return_inverse=True)
        running = rows.reduce(partial(_next_digits, values, prefixes, np.uint64(shift))).cumsum(axis=1)
        for at, counts in enumerate(running[which]):
            digit = int(np.searchsorted(counts, min(left[at], counts[-1])))
            found[at] = int(found[at]) << _BITS | digit
            left[at] -= counts[digit - 1] if digit else 0
    return np.where(found & _SIGN, found ^ _SIGN, ~found).view(np.float64)


def _next_digits(values: Callable[[Sample], Values], prefixes: Keys, shift: np.uint64, sample: Sample) -> Values:
    """The weight at each next digit among the values that start with each prefix, shape (prefixes, digits)."""
    bits = (values(sample) + 0.0).view(np.uint64)
    # As unsigned numbers, these sort as the floats do.
    leading = np.where(bits & _SIGN, ~bits, bits | _SIGN) >> shift
    prefix, digit = np.divmod(leading, np.uint64(1 << _BITS))
    place = np.searchsorted(prefixes, prefix).clip(max=len(prefixes) - 1)
    weight = (prefixes[place] == prefix) * (1.0 if sample.weight is None else sample.weight)
    counts = np.bincount((place << _BITS) + digit.astype(np.intp), weight, len(prefixes) << _BITS)
    return counts.reshape(len(prefixes), -1).astype(np.float64)
