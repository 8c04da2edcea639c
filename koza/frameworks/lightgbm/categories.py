"""LightGBM splits on the codes of categories, and lists the values of pandas' columns apart."""

import re

import numpy as np

from koza.errors import KozaError
from koza.frameworks import boosters
from koza.frameworks.boosters import Categories
from koza.model.arrays import Floats
from koza.spec import json_values
from koza.spec.fields import Field

ZERO_FROM = float(np.nextafter(-1, 0))  # a number is cut to its whole part, towards zero


def categorical_inputs(header: Field, trailer: str, names: list[str]) -> Categories:
    # An input has "[lowest:highest]", its codes as in "-1:2:0", or "none" if it is constant.
    infos = header["feature_infos"].text().split()
    if len(infos) != len(names):
        header.refuse(f"has {len(names)} feature_names, but {len(infos)} feature_infos")
    codes = {
        index: list(map(int, info.split(":")))
        for index, info in enumerate(infos)
        if re.fullmatch("-?[0-9]{1,10}(:-?[0-9]{1,10})*", info)
    }
    stored = re.search(r"\npandas_categorical:(\[.*)", trailer)
    if not (columns := json_values.parse(stored[1]).items() if stored else []):
        return dict.fromkeys(codes)

    # The lists stand in the order of pandas' categorical columns, but do not name them.
    declared = re.search(r"\n\[categorical_feature: (.*)\]", trailer)
    listed = declared[1].split(",") if declared else []
    inputs = [index for index in range(len(infos)) if index in codes or str(index) in listed]
    if len(inputs) != len(columns) or not all(
        _fits(codes.get(index), len(column.items()), infos)
        for index, column in zip(inputs, columns, strict=True)
    ):
        raise KozaError(
            "the model does not say which inputs its categorical pandas columns are, since they "
            "are not just those of categorical_feature; train with ordered categories as plain "
            "numbers, and with the dtype 'category' for all of the others or for none"
        )
    return {i: _values(column, names[i]) for i, column in zip(inputs, columns, strict=True)}


def _fits(codes: list[int] | None, n_categories: int, infos: list[str]) -> bool:
    """Tell whether an input's codes suit a list of categories, and no numeric input's do better."""
    last = n_categories - 1
    return codes is None or max(codes) == last or (max(codes) < last and f"[0:{last}]" not in infos)


def _values(column: Field, name: str) -> Floats:
    if not all(isinstance(value, int | float) for value in column.value):
        raise boosters.text_categories(name)
    return json_values.vector(column)


def codes_of_splits(tree: Field, numbers: Floats) -> list[list[int]]:
    """List the codes in the sets of these numbers. A set is a run of words with a bit a code."""
    if not len(numbers):
        return []
    try:
        bounds, words = (
            np.array(tree[key].text().split(), np.int64)
            for key in ("cat_boundaries", "cat_threshold")
        )
    except (ValueError, OverflowError) as error:
        tree.refuse(f"must hold its sets of categories as numbers: {error}")
    if (
        not np.array_equal(np.sort(numbers), np.arange(len(bounds) - 1))
        or (np.diff(bounds, prepend=0) < 0).any()
        or bounds[-1] != len(words)
    ):
        tree.refuse("has impossible sets of categories")
    bits = np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little")
    return [
        np.flatnonzero(bits[32 * bounds[number] : 32 * bounds[number + 1]]).tolist()
        for number in numbers.astype(int)
    ]
