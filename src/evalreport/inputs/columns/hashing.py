"""64-bit hashes of ids, and joining by them."""

import numpy as np
from numpy.typing import NDArray

from evalreport.inputs.arrays import Column, one_array
from evalreport.sample import Codes, Keys
from evalreport.tallies.units import scramble


def text_bytes(text: Column) -> NDArray[np.uint8]:
    return np.frombuffer(text.buffers()[2] or b"", np.uint8)


def text_hashes(text: Column) -> Keys:
    """Mixes in eight bytes of every id at a time."""
    text = one_array(text)
    offsets = np.frombuffer(text.buffers()[1], np.int64)[text.offset : text.offset + len(text) + 1]
    padded = np.concatenate([text_bytes(text), np.zeros(8, np.uint8)])
    words = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
    starts, left = offsets[:-1], np.diff(offsets)
    hashes, rows = scramble(~left.astype(np.uint64)), np.arange(len(text))
    while len(rows):
        spare_bits = (8 * (8 - np.clip(left, 0, 8))).astype(np.uint64)
        hashes[rows] = scramble(hashes[rows] ^ (words[starts] << spare_bits))
        more = left > 8
        rows, starts, left = rows[more], starts[more] + 8, left[more] - 8
    return hashes


def likely_places(mine: Keys, theirs: Keys) -> Codes:
    """For each of `theirs`, a place in `mine` that holds the same hash, if any does and no other begins alike.

    Each row's number rides in the low bits of its hash, because a plain sort is many times faster than an argsort.
    """
    low = np.uint64((1 << max(len(mine), len(theirs)).bit_length()) - 1)
    ours, others = (np.sort(hashes & ~low | np.arange(len(hashes), dtype=np.uint64)) for hashes in (mine, theirs))
    found = np.minimum(np.searchsorted(ours, others & ~low), len(ours) - 1)
    places = np.empty(len(theirs), np.int32)
    places[others & low] = ours[found] & low
    return places
