"""This parses the binary format that XGBoost wrote up to release 3.0, into its JSON's layout."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from koza.errors import KozaError
from koza.frameworks.xgboost.spec import MAX_ATTRIBUTES, MAX_TREES

_LEARNER = np.dtype(
    [
        ("base_score", "<f4"),
        *((name, "<u4") for name in ("num_feature", "num_class", "has_attributes", "has_metrics")),
        *((name, "<u4") for name in ("major", "minor", "num_target")),
        ("unused", "V104"),
    ]
)
_FOREST = np.dtype([("num_trees", "<u4"), ("num_parallel_tree", "<u4"), ("unused", "V152")])
_TREE = np.dtype(
    [
        *((name, "<u4") for name in ("roots", "num_nodes", "deleted", "depth", "inputs")),
        ("size_leaf_vector", "<u4"),
        ("unused", "V124"),
    ]
)
_NODE = np.dtype(
    [("parent", "<u4"), ("left", "<i4"), ("right", "<i4"), ("split", "<u4"), ("value", "<f4")]
)
_STATISTICS = np.dtype("V16")
_INDEX_BITS = 0x7FFF_FFFF  # the top bit of a parent or a split is a flag


class _Cursor:
    def __init__(self, content: bytes) -> None:
        self._content, self._position = content, 0

    def array(self, dtype: DTypeLike, count: int) -> NDArray[Any]:
        start = self._position
        self._position += np.dtype(dtype).itemsize * int(count)
        if self._position > len(self._content):
            raise KozaError(f"is cut short, or damaged before byte {start:,}")
        return np.frombuffer(self._content, dtype, int(count), start)

    def one(self, dtype: DTypeLike) -> Any:
        return self.array(dtype, 1)[0]

    def text(self) -> str:
        return self.array("u1", self.one("<u8")).tobytes().decode(errors="replace")


def parse(content: bytes) -> dict[str, Any]:
    cursor = _Cursor(content.removeprefix(b"binf"))
    learner, objective, name = cursor.one(_LEARNER), cursor.text(), cursor.text()
    if name not in ("gbtree", "dart"):
        raise KozaError(f"koza converts XGBoost's trees, not the booster {name!r:.40}")
    version = [int(learner["major"]), int(learner["minor"])]
    forest = cursor.one(_FOREST)
    n_trees = _at_most(MAX_TREES, forest["num_trees"], "trees")
    # Before release 1.6, the second number counted roots.
    known = ["num_trees", "num_parallel_tree"] if version >= [1, 6] else ["num_trees"]
    model = {
        "gbtree_model_param": _as_texts(forest, *known),
        "trees": [_tree(cursor) for _ in range(n_trees)],
        "tree_info": cursor.array("<i4", n_trees),
    }
    booster: dict[str, Any] = {"name": name, "model": model}
    if name == "dart" and n_trees:
        weights = cursor.array("<f4", cursor.one("<u8"))
        booster = {"name": name, "gbtree": {"model": model}, "weight_drop": weights}
    n_attributes = cursor.one("<u8") if learner["has_attributes"] else 0
    attributes = [
        (cursor.text(), cursor.text())
        for _ in range(_at_most(MAX_ATTRIBUTES, n_attributes, "attributes"))
    ]
    parameters = _as_texts(learner, "base_score", "num_feature", "num_class", "num_target")
    return {
        "version": version,
        "learner": {
            "attributes": dict(attributes),
            "gradient_booster": booster,
            "learner_model_param": parameters,
            "objective": {"name": objective},
        },
    }


def _tree(cursor: _Cursor) -> dict[str, Any]:
    tree = cursor.one(_TREE)
    if tree["roots"] != 1:
        raise KozaError(f"is damaged, or has a tree with {tree['roots']:,} roots")
    nodes = cursor.array(_NODE, tree["num_nodes"])
    cursor.array(_STATISTICS, tree["num_nodes"])
    return {
        "tree_param": _as_texts(tree, "num_nodes", "size_leaf_vector"),
        "parents": nodes["parent"] & _INDEX_BITS,
        "left_children": nodes["left"],
        "right_children": nodes["right"],
        "split_indices": nodes["split"] & _INDEX_BITS,
        "default_left": nodes["split"] > _INDEX_BITS,
        "split_conditions": nodes["value"],
    }


def _as_texts(record: Any, *names: str) -> dict[str, str]:
    return {name: str(record[name].item()) for name in names}


def _at_most(limit: int, count: int, what: str) -> int:
    if count > limit:
        raise KozaError(f"declares {count:,} {what}, more than koza's limit of {limit:,}")
    return int(count)
