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
        x, other = take(features.node, index), 2 * np.abs(np.nan_to_num(own)).max() + 1
        if takes_unseen:
            own = np.append(own, np.nan)
        if np.isnan(own).any():
            x = apply("fill", x, -np.inf)  # which scikit-learn takes for no category
        else:
            features = features.without_nan(x)
        if widths[index]:
            unseen = codes_of(index, [other])[0] if takes_unseen else np.nan
            parts.append(encode(x, np.fmax(own, -np.inf), codes_of(index, own), unseen))
    if not parts:
        raise KozaError("it drops all columns")
    return features.becoming(concatenate(parts), encoder.dtype)
