"""Forests become TMVA's BDT method, which either adds its trees up (Grad) or averages them."""

from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError
from koza.formats.tmva.limits import MAX_NODES_WRITTEN
from koza.formats.tmva.spec import Task
from koza.formats.tmva.writer.experiments import forest_calls
from koza.formats.tmva.writer.frame import Method, as_stored
from koza.formats.tmva.writer.nodes import tree_lines
from koza.model import Activation, Convention, Forest, ScoreKind, Trees
from koza.model.arrays import Floats, Scores
from koza.model.rewrites.sentinels import cut_out_sentinels


def forest_convention(forest: Forest) -> Convention:
    if forest.score is ScoreKind.BOOSTED:
        return Convention("2p - 1, for the signal probability p", lambda p: 2 * p - 1)
    if forest.score is ScoreKind.ADABOOST:
        return Convention("decision_function / 2", _half_logit, lambda margin: margin / 2)
    return Convention(forest.score.text)


def _half_logit(p: Scores) -> Scores:
    with np.errstate(divide="ignore", invalid="ignore"):
        return (np.log(p) - np.log1p(-p)) / 2


def forest_method(forest: Forest) -> Method:
    match forest.score, forest.link, forest.n_outputs:
        case ScoreKind.BOOSTED, Activation.SIGMOID, 1:  # tanh(m / 2) = 2 sigmoid(m) - 1
            build, factor = _summed, 0.5
        case (ScoreKind.RESPONSE, Activation.TANH, 1) | (
            ScoreKind.MULTICLASS,
            Activation.SOFTMAX,
            _,
        ):
            build, factor = _summed, 1.0
        case ScoreKind.ADABOOST, Activation.SIGMOID, 1:
            build, factor = _averaged, 0.5
        case ScoreKind.PROBABILITY | ScoreKind.RESPONSE, Activation.LINEAR, 1:
            build, factor = _averaged, 1.0
        case ScoreKind.REGRESSION | ScoreKind.MARGIN, Activation.LINEAR, 1:
            build, factor = _regression, 1.0
        case _:
            raise KozaError(f"a TMVA BDT cannot express {_obstacle(forest)}; C++ and ONNX can")
    forest.missing.require_sentinels(forest.variables, "TMVA", rejects_nan=forest.score.is_binary)
    _check_size(n_nodes := len(forest.trees.child))
    forest = cut_out_sentinels(forest, MAX_NODES_WRITTEN)
    trees = replace(forest.trees, value=forest.trees.value * factor)
    method = build(replace(forest, trees=trees, offset=forest.offset * factor))
    if len(trees.child) > n_nodes:
        return method.noting(f"cuts around the missing value make it {len(trees.child):,} nodes")
    return method


def _obstacle(forest: Forest) -> str:
    if forest.link is Activation.EXP:
        return "a log link"
    if forest.link is not Activation.LINEAR:
        return f"{forest.score.text} through a {forest.link} link"
    if forest.score is ScoreKind.MULTICLASS:
        return "the averaged class probabilities of a multiclass forest"
    return f"several regression targets or margins (here {forest.n_outputs})"


def _summed(forest: Forest) -> Method:
    """Write a tanh or a softmax of sums, in which tree i adds to class i modulo their number."""
    trees, n_outputs = forest.trees, forest.n_outputs
    picks, columns = np.indices((len(trees), trees.leaf_width)).reshape(2, -1)
    trees = _in_turns(trees, picks, columns, trees.output[picks] + columns, n_outputs)
    trees = _with_offset(trees, forest.offset)

    # Large leaves that cancel lose too much to float32. A second tree adds what they lost.
    lost = trees.value - as_stored(trees.value)
    corrected = _worst_trees(trees, lost[:, 0], forest.tolerance)
    if len(corrected):
        picks = np.concatenate([np.arange(len(trees)), corrected])
        columns = (np.arange(len(picks)) >= len(trees)).astype(int)
        both = replace(trees, value=np.hstack([trees.value, lost]))
        trees = _in_turns(both, picks, columns, trees.output[picks], n_outputs)
    task = Task.MULTICLASS if forest.score is ScoreKind.MULTICLASS else Task.CLASSIFICATION
    method = _method(forest, task, "Grad", trees, np.ones(len(trees)))
    if len(corrected):
        return method.noting(f"{len(corrected):,} added trees make up for TMVA's float32 leaves")
    return method


def _regression(forest: Forest) -> Method:
    """Write the plain sum, with the first tree's weight as its offset."""
    weights = np.ones(len(forest.trees))
    weights[:1] = as_stored(forest.offset)
    trees = _with_offset(forest.trees, forest.offset - weights[0])
    return _method(forest, Task.REGRESSION, "Grad", trees, weights)


def _averaged(forest: Forest) -> Method:
    """Write a weighted mean of yes/no votes if the leaves are such, and else their plain mean."""
    trees, offset = forest.trees, forest.offset[0]
    boost_type = "Bagging" if forest.score is ScoreKind.PROBABILITY else "AdaBoost"
    sizes = np.abs(trees.value[:, 0])
    weights = np.maximum.reduceat(sizes, trees.roots)
    is_vote = (sizes == weights[trees.owner]) | ~trees.is_leaf
    if offset == 0 and is_vote.all() and abs(weights.sum() - 1) < 1e-9:
        return _method(forest, Task.CLASSIFICATION, boost_type, trees, weights, yes_no=True)
    trees = _with_leaves(trees, trees.value * len(trees) + offset)
    return _method(forest, Task.CLASSIFICATION, boost_type, trees, np.ones(len(trees)))


def _with_offset(trees: Trees, offset: Floats) -> Trees:
    """Add each output's offset to the leaves of its first tree."""
    added = np.pad(offset, (0, len(trees) - len(offset)))
    return _with_leaves(trees, trees.value + added[trees.owner, None])


def _with_leaves(trees: Trees, value: Floats) -> Trees:
    return replace(trees, value=np.where(trees.is_leaf[:, None], value, 0))


def _worst_trees(trees: Trees, errors: Floats, tolerance: float) -> NDArray[Any]:
    """Find the fewest trees without which the errors, in quadrature, are well within tolerance."""
    variances = np.maximum.reduceat(errors**2, trees.roots)
    order = np.argsort(variances, kind="stable")
    return np.sort(order[np.cumsum(variances[order]) > (tolerance / 2) ** 2])


def _in_turns(
    trees: Trees, picks: NDArray[Any], columns: NDArray[Any], outputs: NDArray[Any], n_outputs: int
) -> Trees:
    """Deal the picked trees, each with one column of its leaves, to the outputs in turn.

    An output with fewer trees than another gets lone leaves of zero.
    """
    order = np.argsort(outputs, kind="stable")
    picks, columns, outputs = picks[order], columns[order], outputs[order]
    turns = np.arange(len(outputs)) - np.searchsorted(outputs, outputs)
    slots, n_slots = turns * n_outputs + outputs, (turns.max() + 1) * n_outputs
    tree, column, sizes = np.zeros(n_slots, int), np.zeros(n_slots, int), np.ones(n_slots, int)
    tree[slots], column[slots], sizes[slots] = picks, columns, np.diff(trees.start)[picks]
    _check_size(sizes.sum())

    start = np.concatenate([[0], np.cumsum(sizes)])
    moved_by = np.repeat(start[:-1] - trees.start[tree], sizes)
    source = np.arange(start[-1]) - moved_by
    is_picked = np.repeat(np.isin(np.arange(n_slots), slots), sizes)
    is_split = is_picked & ~trees.is_leaf[source]
    return Trees(
        start=start,
        output=np.arange(n_slots, dtype=np.int32) % n_outputs,
        feature=np.where(is_split, trees.feature[source], -1),
        cut=np.where(is_split, trees.cut[source], 0),
        child=np.where(is_split, trees.child[source] + moved_by, -1),
        nan_left=is_split,
        value=np.where(is_picked, trees.value[source, np.repeat(column, sizes)], 0)[:, None],
    )


def _check_size(n_nodes: int) -> None:
    if n_nodes > MAX_NODES_WRITTEN:
        raise KozaError(
            f"a TMVA file of {n_nodes:,} nodes is too large to use (the limit is "
            f"{MAX_NODES_WRITTEN:,})"
        )


def _method(
    forest: Forest, task: Task, boost_type: str, trees: Trees, weights: Floats, yes_no: bool = False
) -> Method:
    is_summed = boost_type == "Grad"
    options = {"NTrees": str(len(trees)), "BoostType": boost_type, "UseYesNoLeaf": str(yes_no)}
    lines = chain(
        [f'  <Weights NTrees="{len(trees)}" AnalysisType="{is_summed:d}">\n'],
        tree_lines(trees, weights, "res" if is_summed else "purity"),
        ["  </Weights>\n"],
    )
    calls = forest_calls(task, is_summed, trees, forest.n_inputs, forest.n_outputs)
    return Method("BDT", task, options, lines, calls)
