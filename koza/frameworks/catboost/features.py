"""CatBoost numbers its numeric and its categorical features apart, and splits refer to those."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from koza.errors import KozaError
from koza.frameworks import boosters
from koza.frameworks.boosters import Categories, single
from koza.frameworks.catboost.hashes import find_numbers
from koza.frameworks.catboost.limits import MAX_DIGITS
from koza.model import Missing
from koza.model.arrays import to_float32
from koza.model.rewrites.categories import CategoricalSplits
from koza.spec.fields import Field
from koza.spec.json_values import require_known

_REFUSED = {
    "text_features": "text features; train on numbers",
    "embedding_features": "embedding features; give each element as a numeric feature",
    "ctrs": "counters (CTRs); train with a one_hot_max_size of at least the number of categories",
}
_KNOWN = {"float_features", "categorical_features", "cat_features_hash", *_REFUSED}
_NAN_GOES_LEFT = {"AsIs": True, "AsFalse": True, "AsTrue": False}


class Split(NamedTuple):
    input: int
    border: float  # values above it go right
    nan_left: bool


class Features:
    def __init__(self, info: Field) -> None:
        for key, refusal in _REFUSED.items():
            if key in info and info[key].value:
                raise KozaError(f"koza does not convert CatBoost's {refusal}")
        require_known(info, _KNOWN)
        numeric, categorical, spellings = (
            info[key].items(most=1_000_000) if key in info else []
            for key in ("float_features", "categorical_features", "cat_features_hash")
        )
        by_input = {_whole(each["flat_feature_index"]): each for each in numeric + categorical}
        self.count = len(numeric) + len(categorical)
        if by_input.keys() != set(range(self.count)):
            info.refuse("does not number its features from 0 without gaps")
        described = (by_input[index] for index in range(self.count))
        self.names = [
            each["feature_id"].text() if "feature_id" in each else "" for each in described
        ]
        self._numeric = {
            _whole(each["feature_index"]): (_whole(each["flat_feature_index"]), _nan_left(each))
            for each in numeric
        }
        self._categorical = {
            _whole(each["feature_index"]): _whole(each["flat_feature_index"])
            for each in categorical
        }
        self._spellings = {_hash(each["hash"]): each["value"].text() for each in spellings}
        self._codes: dict[int, dict[int, int]] = defaultdict(dict)  # by input and hash
        self.sets = CategoricalSplits()
        # CatBoost refuses NaN for a category.
        self.missing = replace(
            Missing.routed(self.count, learned=any(each["has_nans"].value for each in numeric)),
            takes_nan=~np.isin(np.arange(self.count), list(self._categorical.values())),
        )

    def split(self, split: Field) -> Split:
        kind = split["split_type"].text()
        if kind == "FloatFeature" and _whole(split["float_feature_index"]) in self._numeric:
            index, nan_left = self._numeric[_whole(split["float_feature_index"])]
            return Split(index, float(to_float32(single(split["border"]))), nan_left)
        if kind == "OneHotFeature" and _whole(split["cat_feature_index"]) in self._categorical:
            index = self._categorical[_whole(split["cat_feature_index"])]
            code = self._codes[index].setdefault(_hash(split["value"]), len(self._codes[index]))
            return Split(index, self.sets.add([code]), True)
        raise KozaError(f"{split.place} is of a kind, or on a feature, that koza does not know")

    def categories(self) -> Categories:
        """Give the values that the splits read so far test for."""
        hashes = {hashed for codes in self._codes.values() for hashed in codes}
        found: dict[int, int | None] = {**find_numbers(hashes - self._spellings.keys())}
        found |= {hashed: _as_number(text) for hashed, text in self._spellings.items()}
        categories = {}
        for index, codes in self._codes.items():
            if None in (values := [found.get(hashed) for hashed in codes]):
                raise KozaError(
                    f"{boosters.text_categories(self.names[index] or index)}. If they are whole "
                    f"numbers of more than {MAX_DIGITS} digits, save the model as JSON with pool="
                )
            categories[index] = np.array(values, np.float64)
        return categories


def _whole(field: Field) -> int:
    return int(single(field, whole=True))


def _hash(field: Field) -> int:
    return _whole(field) % 2**32  # splits have it signed


def _as_number(text: str) -> int | None:
    digits = text.removeprefix("-")
    is_number = digits.isdecimal() and len(digits) < 16 and str(int(text)) == text
    return int(text) if is_number else None


def _nan_left(feature: Field) -> bool:
    if (treatment := feature["nan_value_treatment"].text()) not in _NAN_GOES_LEFT:
        feature.refuse(f"treats NaN {treatment!r:.40}, which koza does not know")
    return _NAN_GOES_LEFT[treatment] or not feature["has_nans"].value
