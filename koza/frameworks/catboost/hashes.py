"""CatBoost keeps only a hash of each category's text, so koza tries whole numbers."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.frameworks.catboost.limits import MAX_DIGITS

Words = NDArray[Any]  # of unsigned 64-bit integers

# These are the constants of CityHash 1.0.
_K2, _K3, _MULTIPLIER = 0x9AE16A3B2F90404F, 0xC949D7C7509E6557, 0x9DDFEA08EB382D69
_LOW_HALF = 0xFFFF_FFFF
_BLOCK_DIGITS = 4


def find_numbers(hashes: Collection[int]) -> dict[int, int]:
    """Find the shortest whole number with each hash, if there is one."""
    found: dict[int, int] = {}
    wanted = np.array(sorted(hashes), np.uint64)
    for texts, length in _decimal_texts():
        if len(found) == len(wanted):
            break
        own = _city_hash(texts, length) & _LOW_HALF
        is_wanted = wanted[np.searchsorted(wanted[:-1], own)] == own
        for text, hashed in zip(texts[is_wanted].tolist(), own[is_wanted].tolist(), strict=True):
            spelled = text.to_bytes(length, "little").decode()
            if str(int(spelled)) == spelled:
                found.setdefault(hashed, int(spelled))
    return found


def _decimal_texts() -> Iterator[tuple[Words, int]]:
    """Yield blocks of texts of one length, each packed into a word, with the shortest first."""
    for n_digits in range(1, MAX_DIGITS + 1):
        n_last = min(n_digits, _BLOCK_DIGITS)
        endings = np.array([_packed(f"{n:0{n_last}}") for n in range(10**n_last)], np.uint64)
        n_first = n_digits - n_last
        for first in range(10 ** (n_first - 1), 10**n_first) if n_first else [""]:
            for start in f"{first}", f"-{first}":
                yield endings << 8 * len(start) | _packed(start), len(start) + n_last


def _packed(text: str) -> int:
    return int.from_bytes(text.encode(), "little")


def _city_hash(texts: Words, length: int) -> Words:
    """Hash texts of one to eight bytes."""

    def part(start: int, mask: int) -> Words:
        return texts >> 8 * start & mask

    def mixed(words: Words) -> Words:
        return words ^ words >> 47

    if length < 4:
        y, z = part(0, 0xFF) + (part(length // 2, 0xFF) << 8), length + 4 * part(length - 1, 0xFF)
        return mixed(y * np.uint64(_K2) ^ z * np.uint64(_K3)) * np.uint64(_K2)
    u, v = length + 8 * part(0, _LOW_HALF), part(length - 4, _LOW_HALF)
    multiplier = np.uint64(_MULTIPLIER)
    return mixed((v ^ mixed((u ^ v) * multiplier)) * multiplier) * multiplier
