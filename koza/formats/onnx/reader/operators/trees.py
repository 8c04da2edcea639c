"""These functions read the attributes of ONNX's old and new tree operators into koza's trees."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError
from koza.formats.onnx.limits import MAX_TREE_VALUES
from koza.formats.onnx.reader.operation import Operation
from koza.model.arrays import Shape, round_up, step_up
from koza.model.building import concatenate, encode, rearrange, take
from koza.model.limits import MAX_OUTPUTS, MAX_TREE_DEPTH
from koza.model.operators import Node, SumTrees, apply, require_size
from koza.model.trees import Trees

# The operator TreeEnsemble numbers the modes in this order.
_LEQ, _LT, _GTE, _GT, _EQ, _NEQ, _MEMBER, _LEAF = range(8)
_MODES = {
    f"BRANCH_{name}".encode(): mode
    for mode, name in enumerate(["LEQ", "LT", "GTE", "GT", "EQ", "NEQ"])
} | {b"LEAF": _LEAF}

_Array = NDArray[Any]
_SMALL_CATEGORIES = 31  # ONNX Runtime drops a value's fraction for a set that goes beyond these


class _Set(NamedTuple):
    feature: int
    drops_fraction: bool
    members: tuple[float, ...]


_Sets = list[_Set]


@dataclass(frozen=True, eq=False, repr=False)
class TreesByRow(SumTrees):
    """These trees score each row of a batch. Cutting out one event turns them into `SumTrees`."""

    def _shape(self, x: Shape) -> Shape:
        return x[:-1] + super()._shape(x[-1:])


class _Pool(NamedTuple):
    """A pool holds the nodes of all trees, and then the weights, in ONNX's terms."""

    roots: _Array
    mode: _Array
    feature: _Array
    threshold: _Array
    if_true: _Array
    if_false: _Array
    nan_is_true: _Array
    members: dict[int, list[float]]
    leaf: _Array
    target: _Array
    weight: _Array


def sum_leaves(op: Operation, n_targets: int) -> TreesByRow:
    if not 0 < n_targets <= MAX_OUTPUTS:
        raise KozaError(f"it has {n_targets:,} outputs; koza takes 1 to {MAX_OUTPUTS:,}")
    x = rearrange(np.atleast_2d, op.x)
    in_double = op[0].dtype == np.float64
    if "trees" not in op.memo:
        pool = _new_pool(op) if "tree_roots" in op.attributes else _old_pool(op)
        op.memo["trees"] = _as_trees(pool, x.shape[-1], n_targets, in_double)
    trees, sets = op.memo["trees"]
    return TreesByRow(
        (_with_set_columns(x if in_double else _as_float32(op, x), sets),), trees, n_targets
    )


def _as_float32(op: Operation, x: Node) -> Node:
    return x if op[0].dtype == np.float32 else apply("float32", x)


def numbers(op: Operation, name: str) -> _Array:
    """Give an attribute that comes as a list of floats or as a tensor."""
    return np.array(op.get(f"{name}_as_tensor", op.get(name, ())), np.float64).ravel()


def _old_pool(op: Operation) -> _Pool:
    prefix = "class" if "class_ids" in op.attributes else "target"
    tree, own = np.array(op.get("nodes_treeids")), np.array(op.get("nodes_nodeids"))
    mode = np.array([_MODES[name] for name in op.get("nodes_modes")])
    keys = tree << 32 | own
    order = np.argsort(keys)

    def find(trees: Any, ids: Any) -> _Array:
        wanted = np.asarray(trees) << 32 | np.asarray(ids)
        found = order[np.searchsorted(keys[order], wanted).clip(max=len(keys) - 1)]
        if (keys[found] != wanted).any() or not np.diff(keys[order]).all():
            raise KozaError("a tree refers to a node that it lacks or has twice")
        return found

    return _Pool(
        np.flatnonzero(np.diff(tree, prepend=tree[0] - 1)),
        mode,
        np.array(op.get("nodes_featureids")),
        numbers(op, "nodes_values"),
        find(tree, np.where(mode == _LEAF, own, op.get("nodes_truenodeids"))),
        find(tree, np.where(mode == _LEAF, own, op.get("nodes_falsenodeids"))),
        _nan_is_true(op, len(mode)),
        {},
        find(op.get(f"{prefix}_treeids"), op.get(f"{prefix}_nodeids")),
        np.array(op.get(f"{prefix}_ids")),
        numbers(op, f"{prefix}_weights"),
    )


def _new_pool(op: Operation) -> _Pool:
    """Number the leaves, which this operator lists apart, after the splits."""
    mode, weight = op.get("nodes_modes"), numbers(op, "leaf_weights")
    splits, leaves = np.arange(len(mode)), len(mode) + np.arange(len(weight))

    def children(side: str) -> _Array:
        ids, is_leaf = np.array(op.get(f"nodes_{side}nodeids")), op.get(f"nodes_{side}leafs")
        if (ids < 0).any() or (ids >= np.where(is_leaf, len(leaves), len(splits))).any():
            raise KozaError("a tree refers to a node that it lacks")
        return np.append(ids + len(splits) * np.array(is_leaf, bool), leaves)

    def extended(values: Any, filler: Any = 0) -> _Array:
        return np.append(values, np.full(len(leaves), filler))

    listed = numbers(op, "membership_values")
    sets = [part[:-1].tolist() for part in np.split(listed, np.flatnonzero(np.isnan(listed)) + 1)]
    return _Pool(
        splits[op.get("tree_roots")],
        extended(mode.clip(max=_LEAF + 1) + (mode == _LEAF), _LEAF),
        extended(op.get("nodes_featureids")),
        extended(numbers(op, "nodes_splits")),
        children("true"),
        children("false"),
        extended(_nan_is_true(op, len(splits)), False),
        dict(zip(np.flatnonzero(mode == _MEMBER).tolist(), sets[:-1], strict=True)),
        leaves,
        np.array(op.get("leaf_targetids")),
        weight,
    )


def _nan_is_true(op: Operation, n_nodes: int) -> _Array:
    return np.array(op.get("nodes_missing_value_tracks_true") or [0] * n_nodes, bool)


def _as_trees(pool: _Pool, n_inputs: int, n_targets: int, in_double: bool) -> tuple[Trees, _Sets]:
    is_split = pool.mode != _LEAF
    if len({len(each) for each in pool[1:7]}) > 1 or len({len(each) for each in pool[8:]}) > 1:
        raise KozaError("its lists differ in length; the file may be damaged")
    if (pool.mode > _LEAF).any() or (pool.feature[is_split] >= n_inputs).any():
        raise KozaError(f"a split has an unknown mode, or cuts beyond the {n_inputs} inputs")
    pool, sets = _with_sets_as_cuts(pool, n_inputs)
    # koza goes left below a cut. A test that no number or every number passes cuts at -infinity.
    cut = np.where(np.isin(pool.mode, (_LEQ, _GT)), step_up(pool.threshold), pool.threshold)
    is_endless = np.isin(pool.mode, (_LEQ, _GT)) & (pool.threshold == np.inf)
    true_is_left = (np.isin(pool.mode, (_LEQ, _LT)) ^ is_endless) | np.isnan(cut)
    cut[is_endless | np.isnan(cut)] = -np.inf
    left, right = np.where(
        true_is_left, [pool.if_true, pool.if_false], [pool.if_false, pool.if_true]
    )

    source, tree, child = _unfolded(pool.roots, is_split, left, right)
    output, value = _leaf_values(pool, source, tree, n_targets)
    trees = Trees.link(
        np.arange(len(pool.roots)),
        output,
        pool.feature[source],
        round_up(cut[source]),
        child,
        child + 1,
        (pool.nan_is_true == true_is_left)[source],
        value,
        cut[source] if in_double else None,
    )
    return trees, sets


def _with_sets_as_cuts(pool: _Pool, n_inputs: int) -> tuple[_Pool, _Sets]:
    """Turn each test for categories into a cut on a further column, which is 1 within the set."""
    mode, feature, threshold = pool.mode.copy(), pool.feature.copy(), pool.threshold.copy()
    if_false, nan_is_true = pool.if_false.copy(), pool.nan_is_true | (pool.mode == _NEQ)
    columns: dict[_Set, int] = {}
    for node in np.flatnonzero(np.isin(mode, (_EQ, _NEQ, _MEMBER))).tolist():
        members = pool.members.get(node, [threshold[node]])
        # Converters spell a set as a chain of tests that share one subtree.
        while (
            len(members) < len(mode)
            and pool.mode[node] == pool.mode[after := if_false[node]] == _EQ
            and (pool.feature[after], pool.if_true[after]) == (feature[node], pool.if_true[node])
        ):
            members.append(pool.threshold[after])
            nan_is_true[node] |= pool.nan_is_true[after]
            if_false[node] = pool.if_false[after]
        is_small = all(0 <= member < _SMALL_CATEGORIES for member in members)
        key = _Set(feature[node], mode[node] == _MEMBER and not is_small, tuple(sorted(members)))
        feature[node] = n_inputs + columns.setdefault(key, len(columns))
        mode[node], threshold[node] = _LT if mode[node] == _NEQ else _GTE, 0.5
    changed = pool._replace(
        mode=mode, feature=feature, threshold=threshold, if_false=if_false, nan_is_true=nan_is_true
    )
    return changed, list(columns)


def _with_set_columns(x: Node, sets: _Sets) -> Node:
    if not sets:
        return x
    parts, order = [], []
    for feature, drops_fraction in sorted({each[:2] for each in sets}):
        own = [number for number, each in enumerate(sets) if each[:2] == (feature, drops_fraction)]
        categories = np.unique(np.concatenate([sets[number].members for number in own]))
        if not np.isfinite(categories).all():
            raise KozaError("a tree tests for a category that is not finite")
        require_size((len(categories), len(own)))
        rows = np.column_stack([np.isin(categories, sets[number].members) for number in own])
        column = take(x, feature, -1)
        column = apply("trunc", column) if drops_fraction else column
        parts.append(encode(column, categories, rows, 0))
        order += own
    columns = rearrange(lambda *arrays: np.hstack(arrays)[:, np.argsort(order)], *parts)
    return concatenate([x, columns], -1)


def _unfolded(
    roots: _Array, is_split: _Array, left: _Array, right: _Array
) -> tuple[_Array, _Array, _Array]:
    """Write out shared subtrees. Give each new node its old one, its tree and its left child."""
    levels, trees, count = [roots], [np.arange(len(roots))], len(roots)
    while (goes_on := is_split[levels[-1]]).any():
        count += 2 * goes_on.sum()
        if len(levels) > MAX_TREE_DEPTH or count > max(16 * len(left), MAX_TREE_VALUES // 32):
            raise KozaError(
                f"a tree is deeper than koza's limit of {MAX_TREE_DEPTH} levels, or reaches its "
                "nodes in too many ways"
            )
        splits = levels[-1][goes_on]
        levels.append(np.column_stack([left[splits], right[splits]]).ravel())
        trees.append(trees[-1][goes_on].repeat(2))
    source = np.concatenate(levels)
    child = np.where(is_split[source], len(roots) + 2 * np.cumsum(is_split[source]) - 2, -1)
    return source, np.concatenate(trees), child


def _leaf_values(
    pool: _Pool, source: _Array, tree: _Array, n_targets: int
) -> tuple[_Array, _Array]:
    """Give each tree's first output and each node's values, over as few outputs as will do."""
    is_used = pool.mode[pool.leaf] == _LEAF
    leaf, target, weight = pool.leaf[is_used], pool.target[is_used], pool.weight[is_used]
    is_repeated = n_targets == 1 and np.bincount(leaf).max() > 1  # ONNX Runtime would drop some
    if target.min() < 0 or target.max() >= n_targets or is_repeated:
        raise KozaError(f"the leaves' weights do not fit its {n_targets} outputs")
    low, high = np.full(len(pool.mode), n_targets), np.zeros(len(pool.mode), int)
    np.minimum.at(low, leaf, target)
    np.maximum.at(high, leaf, target)
    first = np.full(len(pool.roots), n_targets)
    np.minimum.at(first, tree, low[source])
    width = max((high[source] - first[tree]).max() + 1, 1)
    if max(len(source), len(low)) * width > MAX_TREE_VALUES:
        raise KozaError(f"the trees hold more than koza's limit of {MAX_TREE_VALUES:,} values")
    first = first.clip(max=n_targets - width)
    # A leaf's outputs span no more than the width, so they differ modulo that.
    by_remainder = np.zeros((len(low), width))
    np.add.at(by_remainder, (leaf, target % width), weight)
    return first, by_remainder[source[:, None], (first[tree, None] + np.arange(width)) % width]
