"""The encoders give each category of a column its own code."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from koza.errors import KozaError, listing
from koza.frameworks.sklearn.estimators import transformed
from koza.frameworks.sklearn.features import Features
from koza.model.arrays import Floats
from koza.model.building import concatenate, encode, take
from koza.model.operators import Node, apply


def one_hot(encoder: Any, features: Features) -> Features:
    encoded = _encoded(encoder, features, encoder._n_features_outs)
    return encoded._replace(is_sparse=encoder.sparse_output)


def ordinal(encoder: Any, features: Features) -> Features:
    return _encoded(encoder, features, [1] * features.node.size)


def as_numbers(categories: Any) -> Floats:
    if not all(isinstance(each, int | float) for each in categories.tolist()):
        raise KozaError(
            f"the categories {listing(categories.tolist())} are not numbers, as a converted "
            "model's inputs are; train on the numbers that stand in your ntuple"
        )
    return np.asarray(categories, np.float64)


def _encoded(encoder: Any, features: Features, widths: Sequence[int]) -> Features:
    parts = []
    for index, own in enumerate(map(as_numbers, encoder.categories_)):
        x, outputs = (
            take(features.node, index),
            slice(sum(widths[:index]), sum(widths[: index + 1])),
        )
        if np.isnan(own).any():
            features = features._replace(has_learned_nan=True)
        elif encoder.handle_unknown == "error":
            features = features.without_nan(x).without_nan(encode(x, own, own, np.nan))
        if widths[index]:
            parts.append(_codes(x, own, partial(_own_codes, encoder, index, outputs)))
    if not parts:
        raise KozaError("it drops all columns")
    return features.becoming(concatenate(parts), encoder.dtype)


def _codes(x: Node, categories: Floats, codes_of: Callable[[Any], Floats | None]) -> Node:
    other = 2 * np.abs(np.nan_to_num(categories)).max() + 1
    unseen, of_nan = codes_of([other]), codes_of([np.nan])
    if not len(known := categories[~np.isnan(categories)]):
        raise KozaError("one of its columns was empty in training; drop that column")
    codes = encode(x, known, np.asarray(codes_of(known)), np.nan if unseen is None else unseen)
    if of_nan is None or np.isnan(of_nan).all():
        return codes
    if unseen is not None and np.isnan(unseen).any():
        return apply("where", apply("isnan", x), of_nan[0], codes)
    return apply("fill", codes, of_nan[0])  # unlike "where", this fits into a forest


def _own_codes(encoder: Any, index: int, outputs: slice, values: Any) -> Floats | None:
    """Ask the encoder, which knows of dropped and infrequent categories. It may refuse."""
    table = np.tile([float(each[0]) for each in encoder.categories_], (len(values), 1))
    table[:, index] = values
    try:
        return np.asarray(transformed(encoder, table)[:, outputs], np.float64)
    except ValueError:
        return None
