"""The vector kernels replace an input by its rank among the cuts on it, which fits into a byte."""

import numpy as np

from koza.formats.cpp.source import constant, keys_of, records, starts_of, table
from koza.formats.cpp.walk import Slots
from koza.model.arrays import Floats32, Indices

_CUTS_PER_COLUMN = 255
_BLOCK = 16
_NO_CUT = np.iinfo(np.int32).max


class RankedCuts:
    """The splits that are given share these columns, which kernels/scan_tables.hpp describes."""

    def __init__(self, slot: Indices, cut: Floats32) -> None:
        # One number for each cut, which sorts by slot and then by key.
        numbers = slot.astype(np.int64) << 32 | keys_of(cut).astype(np.int64) + 2**31
        distinct, of_split = np.unique(numbers, return_inverse=True)
        slots, self._keys = distinct >> 32, distinct % 2**32 - 2**31
        place = (np.arange(len(slots)) - np.searchsorted(slots, slots)) % _CUTS_PER_COLUMN
        self._firsts = np.flatnonzero(place == 0)
        self._slot, self._n_cuts = slots[self._firsts], np.diff(self._firsts, append=len(slots))
        self.column, self.place = np.cumsum(place == 0)[of_split] - 1, place[of_split]

        # A block has a mask for each value of a rank's two digits, and an empty one after them.
        bits = np.frexp(self._n_cuts)[1]
        self._low_bits, self._high_bits = bits // 2, bits - bits // 2
        n_masks = 2**self._low_bits + 2**self._high_bits + 1
        self._first_mask, self.n_masks = starts_of(n_masks), int(n_masks.sum())
        self.n_cuts = len(distinct)

    def __len__(self) -> int:
        return len(self._firsts)

    def masks(self) -> tuple[Indices, Indices]:
        """Give each split the masks for the two digits of the least rank that passes it."""
        first, base = self._first_mask[self.column], 2 ** self._low_bits[self.column]
        high, low = np.divmod(self.place + 1, base)
        return first + base + high, first + low

    def members(self, slots: Slots) -> list[str]:
        cuts = [_with_pivots(each) for each in np.split(self._keys, self._firsts[1:])]
        fields = (
            np.column_stack([slots.input, slots.missing_key])[self._slot],
            starts_of([len(each) for each in cuts]),
            self._n_cuts,
            self._first_mask,
            self._low_bits,
            self._high_bits,
        )
        return [
            constant("bool", "has_many_cuts", self._n_cuts.max() >= _BLOCK),
            constant("std::size_t", "n_masks", self.n_masks),
            records("Column", "columns", *fields),
            table("Key", "cuts", np.concatenate(cuts)),
        ]


def _with_pivots(keys: Indices) -> Indices:
    pivots = keys[_BLOCK - 1 :: _BLOCK]
    filled = [
        np.pad(part, (0, _BLOCK - len(part) % _BLOCK), constant_values=_NO_CUT)
        for part in (pivots, keys)
    ]
    return np.concatenate(filled)
