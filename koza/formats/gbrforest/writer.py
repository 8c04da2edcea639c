"""A forest of one output becomes a GBRForest, under the key that `createGBRForest` looks for."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from koza.errors import KozaError
from koza.formats.gbrforest.spec import MAX_INPUTS, MEMBER_TYPES
from koza.model import Activation, Convention, Forest, Model, ScoreKind, Trees
from koza.model.arrays import Floats, step_down, to_float32
from koza.model.rewrites.sentinels import cut_out_sentinels
from koza.scorers.root import write_with_macro
from koza.spec.cpp_text import literal, score_function
from koza.spec.flat_trees import MAX_NODES, SplitTable, scaled
from koza.spec.float32_sums import require_accuracy
from koza.spec.root_record import Record

_MACRO = Path(__file__).with_name("gbrforest_write.C")
_LINKS = (Activation.LINEAR, Activation.TANH, Activation.SIGMOID)


def write(model: Model, path: Path) -> list[str]:
    forest, call = prepare(model), _call(model)
    tables = [_table(forest.trees, index) for index in range(len(forest.trees))]
    members = zip(
        SplitTable._fields, zip(*tables, strict=True), MEMBER_TYPES["GBRForest"], strict=True
    )
    files = {
        **{name: np.concatenate(arrays).astype(dtype).tobytes() for name, arrays, dtype in members},
        "n_splits": np.array([len(table.cut) for table in tables], np.int32).tobytes(),
        "n_leaves": np.array([len(table.leaves) for table in tables], np.int32).tobytes(),
        "initial": forest.offset.tobytes(),
        "names": "\0".join(model.variables).encode(),
        "record": Record.of(forest, call, convention(model).text).text().encode(),
    }
    write_with_macro(_MACRO, files, path)
    notes = [f'call {call} on the forest "gbrForest"']
    if model.missing.takes_nan.any():
        notes.append("GBRForest has no route for NaN; never give it one")
    return notes


def prepare(model: Model) -> Forest:
    """Make the forest that the file holds, or refuse the model."""
    if not isinstance(model, Forest):
        raise KozaError("a GBRForest holds only trees, and this model is a network")
    if model.n_outputs > 1 or model.link not in _LINKS:
        what = f"{model.n_outputs} outputs" if model.n_outputs > 1 else f"the link {model.link}"
        raise KozaError(f"a GBRForest cannot express {what}; C++ and ONNX can")
    if model.link is Activation.SIGMOID and not model.score.is_binary:
        raise KozaError(f"a GBRForest cannot put a sigmoid on {model.score.text}; C++ and ONNX can")
    if model.n_inputs > MAX_INPUTS:
        raise KozaError(
            f"a GBRForest takes at most {MAX_INPUTS} inputs, and this model has {model.n_inputs}; "
            "write it as C++ or ONNX"
        )
    model.missing.require_sentinels(model.variables, "GBRForest")
    forest = cut_out_sentinels(model, MAX_NODES)
    if model.link is Activation.SIGMOID:  # tanh(m / 2) = 2 sigmoid(m) - 1
        forest = replace(
            forest,
            trees=scaled(forest.trees, 0.5),
            offset=forest.offset / 2,
            link=Activation.TANH,
            score=ScoreKind.RESPONSE,
        )
    require_accuracy(forest, _library_sum, forest.tolerance, "GBRForest")
    return forest


def convention(model: Model) -> Convention:
    if isinstance(model, Forest) and model.link is Activation.SIGMOID:
        return Convention("2p - 1, for the signal probability p", lambda p: 2 * p - 1)
    return Convention(model.score.text)


def usage(model: Model, path: Path) -> str:
    body = f"""
        // CMSSW looks a relative path up in its search path.
        static const auto forest = createGBRForest(std::string({literal(path)}));
        return {{forest->{_call(model)}(inputs.data())}};
    """
    return score_function(model, ['"CommonTools/MVAUtils/interface/GBRForestTools.h"'], body)


def _call(model: Model) -> str:
    is_plain_sum = isinstance(model, Forest) and model.link is Activation.LINEAR
    return "GetResponse" if is_plain_sum else "GetGradBoostClassifier"


def _library_sum(leaves: Floats, offset: float) -> Floats:
    return to_float32(leaves).sum(axis=1, dtype=np.float64) + offset


def _table(trees: Trees, index: int) -> SplitTable:
    first, end = trees.start[index : index + 2]
    is_leaf = trees.is_leaf[first:end]
    leaves = to_float32(trees.value[first:end, 0][is_leaf])
    if len(leaves) == 1:  # the walk always takes one step
        zero = np.zeros(1)
        return SplitTable(zero, zero, zero, zero, leaves)
    splits = first + np.flatnonzero(~is_leaf)
    code = np.where(is_leaf, 1 - np.cumsum(is_leaf), np.cumsum(~is_leaf) - 1)
    # No cut lies below minus infinity, so "every number goes right" is written mirrored.
    mirror = trees.cut[splits] == -np.inf
    cut = np.where(mirror, np.inf, step_down(trees.cut[splits]))
    left = trees.child[splits] - first
    return SplitTable(trees.feature[splits], cut, code[left + mirror], code[left + ~mirror], leaves)
