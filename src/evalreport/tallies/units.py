"""Units are what a resample draws: rows, groups, or buckets of either."""

from dataclasses import dataclass

import numpy as np

from evalreport.sample import Codes, Keys, Sample

BUCKETS = 2**11


@dataclass(frozen=True)
class Units:
    # The sorted key of every unit, or None for buckets.
    keys: Keys | None
    seed: int = 0

    def __len__(self) -> int:
        return BUCKETS if self.keys is None else len(self.keys)

    def of(self, sample: Sample) -> Codes:
        """The unit of each entry."""
        if self.keys is not None:
            return np.searchsorted(self.keys, unit_keys(sample))
        return (scramble(unit_keys(sample), self.seed) & np.uint64(BUCKETS - 1)).view(np.int64)


def unit_keys(sample: Sample) -> Keys:
    return sample.row_key if sample.group_key is None else sample.group_key


def scramble(keys: Keys, seed: int = 0) -> Keys:
    """SplitMix64, a seeded hash that is one-to-one: different keys never collide."""
    mixed = keys + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    mixed ^= mixed >> np.uint64(31)
    return mixed
