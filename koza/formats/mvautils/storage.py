"""These functions take what MVAUtils would read out of a ROOT file."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from koza.common.root_files import opened
from koza.errors import KozaError
from koza.formats.mvautils.spec import MAX_TREES, Entry
from koza.model.arrays import Floats
from koza.spec.root_files import companion, find_model, require_small
from koza.spec.root_record import Record

_TYPES = {
    "vars": "std::vector<int32_t>",
    "values": "std::vector<float>",
    "default_left": "std::vector<bool>",
    "offset": "float",
}


@dataclass(frozen=True)
class Stored:
    key: str
    flavour: str  # TMVA, xgboost, lgbm or lgbm_simple
    entries: list[Entry]
    weights: Floats  # the branch `offset`, which only the TMVA flavour has
    names: list[str]
    record: Record | None


def is_forest(file: Any, key: str) -> bool:
    if file.classname_of(key) != "TTree":
        return False
    branches = {branch.name for branch in file[key].branches}
    return {"vars", "values"} <= branches and all(
        file[key][name].typename == _TYPES[name] for name in ("vars", "values")
    )


def read_stored(path: Path, name: str | None) -> Stored:
    with opened(path) as file:
        key = find_model(file, is_forest, name, "MVAUtils forest")
        tree = file[key]
        if not 0 < tree.num_entries <= MAX_TREES:
            raise KozaError(f"holds {tree.num_entries:,} trees; koza takes 1 to {MAX_TREES:,}")
        settings = _settings(tree.title)
        flavour = _flavour(settings)
        indices, values = _branch(tree, "vars"), _branch(tree, "values")
        if flavour in ("lgbm", "xgboost"):
            default_left = _branch(tree, "default_left")
        else:
            default_left = [np.zeros(len(each), bool) for each in indices]
        list_key = companion(file, key, is_forest, "varList", "TNamed")
        return Stored(
            key,
            flavour,
            [Entry(*each) for each in zip(indices, values, default_left, strict=True)],
            _branch(tree, "offset").astype(float) if flavour == "TMVA" else np.zeros(len(indices)),
            list(_expressions(file[list_key].member("fTitle"))) if list_key else [],
            Record.parse(settings["koza"]) if "koza" in settings else None,
        )


def _settings(title: str) -> dict[str, str]:
    return dict(item.partition("=")[::2] for item in title.split(";"))


def _flavour(settings: dict[str, str]) -> str:
    if (creator := settings.get("creator")) != "lgbm":
        return "xgboost" if creator == "xgboost" else "TMVA"
    if (node_type := settings.get("node_type")) not in ("lgbm", "lgbm_simple"):
        raise KozaError(f"has the node_type {node_type!r}, which MVAUtils does not know")
    return node_type


def _branch(tree: Any, name: str) -> Any:
    if name not in tree or tree[name].typename != _TYPES[name]:
        raise KozaError(f"lacks the branch {name!r} of {_TYPES[name]}, which its title calls for")
    branch = tree[name]
    if branch.num_entries != tree.num_entries:
        raise KozaError(f"is damaged: the branch {name!r} has more or fewer entries than its tree")
    require_small(sum(map(branch.basket_uncompressed_bytes, range(branch.num_baskets))))
    return branch.array(library="np")


def _expressions(text: str) -> Iterator[str]:
    """Split at the commas outside brackets. An item is a name, or `label := expression`."""
    item = ""
    for piece in text.split(","):
        item += piece
        if item.count("(") > item.count(")"):
            item += ","
        elif item.strip():
            yield item.rpartition(":=")[2].strip()
            item = ""
