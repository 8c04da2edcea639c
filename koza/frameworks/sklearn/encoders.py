"""The encoders give each category of a column its own code."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from koza.errors import KozaError, listing
from koza.frameworks.sklearn.estimators import transformed
from koza.frameworks.sklearn.features import Features
from koza.model.arrays import Floats
from koza.model.building import concatenate, encode, take
from koza.model.operators import apply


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
    """Ask the encoder itself, which knows of dropped, infrequent and unseen categories."""
    categories = [as_numbers(each) for each in encoder.categories_]
    takes_unseen, parts = encoder.handle_unknown != "error", []

    def codes_of(index: int, values: Any) -> Floats:
        table = np.tile([each[0] for each in categories], (len(values), 1))
        table[:, index] = values
        return transformed(encoder, table)[:, sum(widths[:index]) : sum(widths[: index + 1])]

    for index, own in enumerate(categories):
        x, known = take(features.node, index), own[~np.isnan(own)]
        takes_nan = takes_unseen or len(known) < len(own)
        if not takes_nan:
            features = features.without_nan(x)
        if not widths[index]:
            continue
        other = 2 * np.abs(known).max(initial=0) + 1
        unseen = codes_of(index, [other])[0] if takes_unseen else np.nan
        asked = known if len(known) else np.array([other])
        rows = codes_of(index, known) if len(known) else np.full((1, widths[index]), unseen)
        code = encode(x, asked, rows, unseen)
        if takes_nan:
            code = apply("where", apply("isnan", x), codes_of(index, [np.nan])[0], code)
        parts.append(code)
    if not parts:
        raise KozaError("it drops all columns")
    return features.becoming(concatenate(parts), encoder.dtype)
