"""XGBoost's dumps, in text or JSON, hold the trees and nothing else."""

import re
from typing import NamedTuple

import numpy as np

from koza.errors import KozaError, listing
from koza.frameworks import boosters
from koza.frameworks.xgboost.forest import missing_values
from koza.frameworks.xgboost.spec import MAX_CATEGORY, MAX_TREES
from koza.model import Forest, Model, Origin, ScoreKind, Tree, Trees, Variable
from koza.model.arrays import Floats, to_float32
from koza.model.rewrites.categories import CategoricalSplits
from koza.spec import json_values
from koza.spec.fields import Field
from koza.spec.options import Options

_STATISTICS = r"(?:,(?:gain|cover)=[^,]*)*"
_LEAF = re.compile(rf"([0-9]+):leaf=([^,]+){_STATISTICS}")
_SPLIT = re.compile(
    r"([0-9]+):\[(.+?)(?:<([^<\]]+)|:\{([0-9,]*)\})?\] yes=([0-9]+),no=([0-9]+)"
    rf"(?:,missing=([0-9]+))?{_STATISTICS}"
)
_REMEDY = "give koza the file that save_model writes"


class _Split(NamedTuple):
    name: str
    condition: float | list[int] | None  # a cut, or the codes that take `yes`
    yes: str
    no: str
    missing: str | None


_Nodes = dict[str, _Split | float]
"""A tree has a split or a leaf's value for each ID, the root first."""


def read(text: str, options: Options) -> Model:
    if options.missing is None and options.link is None:
        raise KozaError(
            f"is a dump of XGBoost, which lacks the objective, the base score and the missing "
            f"value; {_REMEDY}, or take the plain sum of leaves by giving missing=nan or the "
            "number used in training (--missing), and perhaps link="
        )
    dumped, base = (_parse_json(text), None) if text.startswith("[") else _parse_text(text)
    n_outputs = len(options.outputs or ()) or (1 if base is None else len(base))
    if not dumped or len(dumped) % n_outputs:
        raise KozaError(f"the {len(dumped)} trees do not make rounds of {n_outputs} outputs")
    if n_outputs == 1 and options.link == "softmax":
        raise KozaError("a dump does not count its classes; name them with outputs= (--outputs)")
    rounds = boosters.Rounds.choose(options.trees, len(dumped) // n_outputs, None)
    all_splits = [node for nodes in dumped for node in nodes.values() if isinstance(node, _Split)]
    names = list(dict.fromkeys(split.name for split in all_splits))
    columns, n_inputs, inputs = _columns(names, boosters.listed_names(options.variables))
    boosters.require_sane_shape(n_inputs, n_outputs)
    categories = dict.fromkeys(columns[name] for name in _categorical(all_splits, bool(inputs)))

    splits = CategoricalSplits()
    taken = enumerate(dumped[: rounds.taken * n_outputs])
    trees = Trees.join(
        [_tree(nodes, columns, splits, index % n_outputs) for index, nodes in taken], left_if="<"
    )
    lacking = "objective" if base is not None else "objective and base score"
    notes = [f"a dump lacks the {lacking}, so this is the sum of leaves, before any link="]
    if inputs and not options.variables:
        notes.append("a dump lacks the order of inputs, so they stand as they first appear")
    forest = Forest(
        trees=trees,
        offset=_offset(base, n_outputs, options.link),
        score=ScoreKind.MARGIN,
        origin=Origin("XGBoost", "", "dump"),
        missing=missing_values(trees, n_inputs, categories, None),
        inputs=inputs,
        notes=tuple(notes),
    )
    return boosters.Reading(forest, rounds, categories, splits).model()


def _parse_text(text: str) -> tuple[list[_Nodes], Floats | None]:
    """Read the trees, and the line with a base score that users of FastForest append."""
    trees: list[_Nodes] = []
    base = None
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        place = f"line {number}"
        if line.rstrip(":") == f"booster[{len(trees)}]":
            trees.append({})
        elif trees and (leaf := _LEAF.fullmatch(line)):
            _add(trees[-1], leaf[1], Field(leaf[2], place).number())
        elif trees and (split := _SPLIT.fullmatch(line)):
            node, name, cut, codes, *children = split.groups()
            condition: float | list[int] | None = None
            if cut is not None:
                condition = _cut(Field(cut, place))
            elif codes is not None:
                condition = [Field(code, place).count() for code in codes.split(",")]
            _add(trees[-1], node, _Split(name, condition, *children))
        elif line.startswith("base_score="):
            base = Field(line.partition("=")[2].strip("[]").split(","), place).numbers()
        elif line:
            raise KozaError(f"{place} is no node of a dump with one value a leaf: {line!r:.80}")
    return trees, base


def _parse_json(text: str) -> list[_Nodes]:
    trees = []
    for root in json_values.parse(text, parse_int=str, parse_float=str).items(most=MAX_TREES):
        nodes: _Nodes = {}
        pending = [root]
        while pending:
            node = pending.pop()
            if "leaf" in node:
                _add(nodes, node["nodeid"].text(), node["leaf"].number())
                continue
            condition: float | list[int] | None = None
            if "split_condition" in node:
                given = node["split_condition"]
                is_set = isinstance(given.value, list)
                condition = [code.count() for code in given.items()] if is_set else _cut(given)
            name, yes, no = (node[key].text() for key in ("split", "yes", "no"))
            missing = node["missing"].text() if "missing" in node else None
            _add(nodes, node["nodeid"].text(), _Split(name, condition, yes, no, missing))
            pending += reversed(node["children"].items(most=2))
        trees.append(nodes)
    return trees


def _cut(field: Field) -> float:
    return float(field.value) if field.value in ("inf", "-inf") else field.number()


def _add(nodes: _Nodes, node: str, content: _Split | float) -> None:
    if node in nodes or (node != "0" and not nodes):
        raise KozaError(f"a tree has node {node} twice, or does not begin with node 0")
    nodes[node] = content


def _columns(
    names: list[str], given: list[str]
) -> tuple[dict[str, int], int, tuple[Variable, ...]]:
    """Give each name its column, count the inputs, and name them if the dump does."""
    if all(re.fullmatch("f?[0-9]{1,9}", name) for name in names):
        columns = {name: int(name.removeprefix("f")) for name in names}
        return columns, max(max(columns.values(), default=0) + 1, len(given)), ()
    if given and (absent := [name for name in names if name not in given]):
        raise KozaError(
            "a dump lacks the order of its inputs, so variables= must use its own names, and "
            f"lacks {listing(absent)}"
        )
    order = given or names
    return {name: i for i, name in enumerate(order)}, len(order), tuple(map(Variable, order))


def _categorical(splits: list[_Split], has_names: bool) -> set[str]:
    """Name the categorical inputs, and refuse the splits that a dump does not fully describe."""
    names = {split.name for split in splits if isinstance(split.condition, list)}
    for name, condition, yes, no, missing in splits:
        if condition is None:
            raise KozaError(f"the dump leaves out the cut on the boolean input {name!r}; {_REMEDY}")
        if missing not in (yes, no) or (name in names) != isinstance(condition, list):
            raise KozaError(f"a split on {name!r} is damaged")
        if isinstance(condition, list) and (has_names or max(condition, default=0) >= MAX_CATEGORY):
            raise KozaError(f"the dump lacks the values of the categories of {name!r}; {_REMEDY}")
    return names


def _tree(nodes: _Nodes, columns: dict[str, int], splits: CategoricalSplits, output: int) -> Tree:
    position = {node: index for index, node in enumerate(nodes)}
    rows: list[tuple[object, ...]] = []
    for node in nodes.values():
        if not isinstance(node, _Split):
            rows.append((0, 0.0, -1, -1, False, node))
            continue
        name, cut, left, right, missing = node
        if isinstance(cut, list):
            cut, left, right = splits.add(cut), right, left
        if not {left, right} <= position.keys():
            raise KozaError(f"is cut short or damaged: a tree lacks node {left} or {right}")
        rows.append((columns[name], cut, position[left], position[right], missing == left, 0.0))
    if not rows:
        raise KozaError("is cut short or damaged: a tree has no nodes")
    feature, cuts, lefts, rights, nan_left, value = map(np.array, zip(*rows, strict=True))
    return Tree(feature, to_float32(cuts), lefts, rights, nan_left, to_float32(value), output)


def _offset(base: Floats | None, n_outputs: int, link: str | None) -> Floats:
    if base is None:
        return np.zeros(n_outputs)
    if len(base) not in (1, n_outputs):
        raise KozaError(f"base_score has {len(base)} numbers for {n_outputs} outputs")
    if link == "sigmoid" and ((base > 0) & (base < 1)).all():
        raise KozaError(
            "FastForest adds the line base_score= as it stands, while XGBoost adds its logit, so "
            f"they disagree on this model; {_REMEDY}"
        )
    return np.broadcast_to(base, n_outputs)
