"""The JSON of `dump_model` says all that LightGBM's text does, so it is rewritten as that."""

import json
from collections import defaultdict

import numpy as np

from koza.errors import KozaError
from koza.frameworks.boosters import single
from koza.frameworks.lightgbm.forest import END
from koza.spec import json_values
from koza.spec.fields import Field

MAX_CATEGORY = 1 << 16  # the text takes a bit for each code up to the largest

_COUNTS = "num_class", "num_tree_per_iteration", "max_feature_idx"
_DECISIONS = {"<=": 0, "==": 1}
_MISSING_TYPES = {"None": 0, "Zero": 4, "NaN": 8}
_COLUMNS = "split_feature", "threshold", "decision_type", "left_child", "right_child", "leaf_value"


def as_text(dump: Field) -> str:
    """Rewrite a dump. One without an objective gets that of a plain sum."""
    names = dump["feature_names"].names()
    lines = [
        "tree",
        f"version={dump['version'].text()}",
        *(f"{key}={single(dump[key], whole=True)}" for key in _COUNTS),
        f"objective={dump['objective'].text() if has_objective(dump) else 'regression'}",
        "feature_names=" + " ".join(names),
    ]
    if "average_output" in dump and dump["average_output"].value:
        lines.append("average_output")
    codes: dict[int, set[int]] = defaultdict(set)
    trees = [_tree(each["tree_structure"], codes) for each in dump["tree_info"].items(1_000_000)]
    infos = dump.block("feature_infos")
    for index, name in enumerate(names):
        if name in infos and "values" in infos[name]:
            codes[index].update(json_values.vector(infos[name]["values"], whole=True).tolist())
    infos_line = (":".join(map(str, codes[index])) or "none" for index in range(len(names)))
    lines.append("feature_infos=" + " ".join(infos_line))
    lines += [f"Tree={index}\n{tree}" for index, tree in enumerate(trees)]
    columns = json.dumps(dump.value.get("pandas_categorical"))
    return "\n".join(lines) + f"{END}\npandas_categorical:{columns}\n"


def has_objective(dump: Field) -> bool:
    return "objective" in dump and dump["objective"].value != "custom"


def _tree(root: Field, codes: dict[int, set[int]]) -> str:
    """Write a tree's lines, and add its categories to the `codes` of their inputs."""
    splits: list[Field] = []
    columns: dict[str, list[float]] = {key: [] for key in _COLUMNS}
    columns |= {"cat_boundaries": [0], "cat_threshold": []}

    def number(node: Field) -> int:
        if "leaf_const" in node:
            raise KozaError("koza does not convert linear trees; train with linear_tree=False")
        if "leaf_value" in node:
            columns["leaf_value"].append(single(node["leaf_value"]))
            return -len(columns["leaf_value"])
        splits.append(node)
        return len(splits) - 1

    number(root)
    for split in splits:  # which grows as children are numbered
        feature = int(single(split["split_feature"], whole=True))
        if is_categorical := _choice(split["decision_type"], _DECISIONS):
            listed = _codes(split["threshold"])
            codes[feature].update(listed)
            columns["threshold"].append(len(columns["cat_boundaries"]) - 1)
            columns["cat_threshold"] += _words(listed)
            columns["cat_boundaries"].append(len(columns["cat_threshold"]))
        else:
            columns["threshold"].append(single(split["threshold"]))
        flags = 2 * bool(single(split["default_left"], whole=True)) + is_categorical
        columns["decision_type"].append(flags + _choice(split["missing_type"], _MISSING_TYPES))
        columns["split_feature"].append(feature)
        for side in "left_child", "right_child":
            columns[side].append(number(split[side]))
    columns["num_leaves"] = [len(splits) + 1]
    return "\n".join(f"{key}={' '.join(map(str, values))}" for key, values in columns.items())


def _choice(field: Field, meanings: dict[str, int]) -> int:
    if field.text() not in meanings:
        field.refuse(f"is {field.value!r:.40}, which koza does not know")
    return meanings[field.value]


def _codes(field: Field) -> list[int]:
    codes = [Field(code, field.place).count() for code in str(field.value).split("||")]
    if max(codes) >= MAX_CATEGORY:
        field.refuse(f"has a code past a dump's limit of {MAX_CATEGORY:,}; use save_model")
    return codes


def _words(codes: list[int]) -> list[int]:
    bits = np.zeros(max(codes) // 32 * 32 + 32, bool)
    bits[codes] = True
    return np.packbits(bits, bitorder="little").view("<u4").tolist()
