"""XGBoost splits on the codes of categories. From release 3.1, it saves their values too."""

import numpy as np

from koza.errors import KozaError
from koza.frameworks import boosters
from koza.frameworks.boosters import Categories
from koza.frameworks.xgboost.spec import MAX_CATEGORY
from koza.model.arrays import Floats
from koza.spec.fields import Field
from koza.spec.json_values import numbers, vector

_UNSIGNED_BITS = {12: 16, 14: 32}  # UBJSON stores these types of values as signed


def categorical_inputs(learner: Field, ensemble: Field, n_inputs: int) -> Categories:
    types = learner["feature_types"].names() if "feature_types" in learner else ()
    if not (inputs := [index for index, kind in enumerate(types) if kind == "c"]):
        return {}
    names = learner["feature_names"].names()
    stored = ensemble["cats"]["enc"].items() if "cats" in ensemble else []
    if {len(types), len(stored) or n_inputs, len(names) or n_inputs} != {n_inputs}:
        learner.refuse(f"does not have a type, a name and categories for each of {n_inputs} inputs")
    if stored:
        return {index: _values(stored[index], names[index] if names else index) for index in inputs}
    # A DataFrame always gives names, and never the type "q".
    if names and "q" not in types:
        raise KozaError(
            f"the model splits on pandas' codes for {names[inputs[0]]!r}, and does not save the "
            "values that they stand for; train it with XGBoost 3.1 or later. If your events hold "
            "the codes themselves, set booster.feature_names = None, and give variables="
        )
    return dict.fromkeys(inputs)


def _values(stored: Field, name: str | int) -> Floats | None:
    if "offsets" in stored:  # into the bytes of texts; a column of plain numbers has none
        if len(vector(stored["offsets"])):
            raise boosters.text_categories(name)
        return None
    if not len(values := vector(stored["values"])):
        return None
    bits = _UNSIGNED_BITS.get(int(numbers(stored["type"], whole=True).sum()))
    return values % 2**bits if bits else values


def codes_by_node(tree: Field) -> dict[int, list[int]]:
    """List the codes that each categorical split sends right."""
    if "categories_nodes" not in tree or not len(vector(tree["categories_nodes"])):
        return {}
    codes, nodes, starts, sizes = (
        vector(tree[f"categories{part}"], whole=True)
        for part in ("", "_nodes", "_segments", "_sizes")
    )
    if (
        len(nodes) != len(sizes)
        or sizes.min() < 0
        or sizes.sum() != len(codes)
        or not np.array_equal(starts, np.cumsum(sizes) - sizes)
        or ((codes < 0) | (codes >= MAX_CATEGORY)).any()
    ):
        tree.refuse("has impossible lists of categories")
    lists = (each.tolist() for each in np.split(codes, starts[1:]))
    return dict(zip(nodes.tolist(), lists, strict=True))


def require_apart(categories: Categories, sentinel: object) -> None:
    """XGBoost compares the missing value with a category's code, and koza with its value."""
    for index, values in categories.items():
        if values is not None and sentinel in {*values.tolist(), *range(len(values))}:
            raise KozaError(
                f"missing={sentinel:g} is also a category of input {index}, or the code of one; "
                "train with NaN or another number for missing values"
            )
