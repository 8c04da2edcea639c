"""Every forest is written in MVAUtils' XGBoost flavour, whose nodes decide just as koza's do."""

from functools import partial
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError, listing
from koza.formats.mvautils.spec import MAX_FIRST_SUBTREE, MAX_INPUTS, Call, Entry, nan_guard
from koza.model import Activation, Convention, Forest, Model, Trees
from koza.model.arrays import Floats, to_float32
from koza.model.description import FLOAT_TOLERANCE
from koza.model.rewrites.sentinels import cut_out_sentinels
from koza.scorers.root import write_with_macro
from koza.spec.cpp_text import literal, score_function
from koza.spec.flat_trees import MAX_NODES
from koza.spec.float32_sums import require_accuracy
from koza.spec.root_record import Record

_MACRO = Path(__file__).with_name("mvautils_write.C")
_BRANCH_TYPES = (np.int32, np.float32, np.bool_)
_EMPTY_TREE = Entry(np.array([-1]), np.array([0.0]), np.array([False]))
_MEMBERS = {
    Activation.LINEAR: "GetResponse",
    Activation.SIGMOID: "GetClassification",
    Activation.TANH: "GetGradBoostMVA",
    Activation.SOFTMAX: "GetMultiResponse",
}


def write(model: Model, path: Path) -> list[str]:
    entries, call = prepare(model), _call(model)
    assert isinstance(model, Forest)
    branches = zip(Entry._fields, zip(*entries, strict=True), _BRANCH_TYPES, strict=True)
    record = Record.of(model, str(call), model.score.text)
    files = {
        **{name: np.concatenate(parts).astype(dtype).tobytes() for name, parts, dtype in branches},
        "sizes": np.array([len(entry.vars) for entry in entries], np.int32).tobytes(),
        "title": f"creator=xgboost;koza={record.text()}".encode(),
        "varList": "".join(f"{name}," for name in model.variables).encode(),
    }
    write_with_macro(_MACRO, files, path)
    notes = [f'give MVAUtils::BDT the tree "BDT", and call {_expression(call)}']
    if with_commas := [name for name in model.variables if "," in name]:
        notes.append(f"software that splits varList at every comma misreads {listing(with_commas)}")
    return notes


def prepare(model: Model) -> list[Entry]:
    """Make the entries of the TTree, or refuse the model."""
    call = _call(model)
    assert isinstance(model, Forest)
    if model.n_inputs > MAX_INPUTS:
        raise KozaError(
            f"MVAUtils takes at most {MAX_INPUTS} inputs, and this model has {model.n_inputs}; "
            "write it as C++ or ONNX"
        )
    forest = cut_out_sentinels(model, MAX_NODES, keeps_nan=True)
    entries = _entries(forest)
    require_accuracy(forest, partial(_library_sum, call), FLOAT_TOLERANCE, "MVAUtils")
    if len(guarded := np.flatnonzero(~model.missing.takes_nan)):
        entries.append(nan_guard(guarded))
    return entries


def convention(model: Model) -> Convention:
    return Convention(f"{model.score.text}, from {_call(model).member}", tolerance=FLOAT_TOLERANCE)


def usage(model: Model, path: Path) -> str:
    call = _call(model)
    ending = "{scores}" if call.n_outputs == 1 else "{scores.begin(), scores.end()}"
    body = f"""
        static const MVAUtils::BDT bdt = [] {{
          TFile file({literal(path)});
          return MVAUtils::BDT(file.Get<TTree>("BDT"));
        }}();
        const auto scores = bdt.{_expression(call)};
        return {ending};
    """
    return score_function(model, ["<cmath>", "<TFile.h>", "<TTree.h>", '"MVAUtils/BDT.h"'], body)


def _call(model: Model) -> Call:
    if not isinstance(model, Forest):
        raise KozaError("MVAUtils holds only trees, and this model is a network")
    if model.link not in _MEMBERS:
        raise KozaError(f"MVAUtils cannot express the link {model.link}; C++ and ONNX can")
    if (model.n_outputs > 1) != (model.link is Activation.SOFTMAX):
        raise KozaError(
            f"MVAUtils gives several outputs only through a softmax, unlike this model's "
            f"{model.n_outputs}; C++ and ONNX can express it"
        )
    return Call(_MEMBERS[model.link], model.n_outputs)


def _expression(call: Call) -> str:
    return f"{call.member}(inputs{f', {call.n_outputs}' * (call.n_outputs > 1)})"


def _entries(forest: Forest) -> list[Entry]:
    """Deal the trees to the outputs in turn, and add each output's offset to its first tree."""
    trees = forest.trees
    order, size = _preorder(trees)
    if (largest := size[trees.child[~trees.is_leaf]].max(initial=0)) > MAX_FIRST_SUBTREE:
        raise KozaError(
            f"MVAUtils takes at most {MAX_FIRST_SUBTREE:,} nodes on the low side of a cut, and "
            f"this model has {largest:,}; use shallower trees, or write it as C++ or ONNX"
        )
    by_output: list[list[Entry]] = [[] for _ in forest.offset]
    for output, nodes in zip(trees.output, np.split(order, trees.start[1:-1]), strict=True):
        for column, leaves in enumerate(trees.value[nodes].T):
            values = np.where(trees.is_leaf[nodes], leaves, trees.cut[nodes])
            entry = Entry(trees.feature[nodes], values, trees.nan_left[nodes])
            by_output[output + column].append(entry)
    for entries, offset in zip(by_output, forest.offset, strict=True):
        first = entries[0] if entries else _EMPTY_TREE
        entries[:1] = [first._replace(values=first.values + offset * (first.vars < 0))]
    return list(chain.from_iterable(zip_longest(*by_output, fillvalue=_EMPTY_TREE)))


def _preorder(trees: Trees) -> tuple[NDArray[Any], NDArray[Any]]:
    """List the nodes depth first and left first, and give each node the size of its subtree."""
    levels = [nodes[~trees.is_leaf[nodes]] for nodes in trees.levels()]
    size = np.ones(len(trees.child), np.int64)
    for splits in reversed(levels):
        size[splits] += size[trees.child[splits]] + size[trees.child[splits] + 1]
    place = np.arange(len(size))
    for splits in levels:
        left = trees.child[splits]
        place[left] = place[splits] + 1
        place[left + 1] = place[left] + size[left]
    return np.argsort(place), size


def _library_sum(call: Call, leaves: Floats, offset: float) -> NDArray[Any]:
    """Add in float32: a single output from the last tree on, and a class from the first."""
    first = leaves[:, :1].sum(axis=1, keepdims=True) + offset
    terms = to_float32(np.hstack([first, leaves[:, 1:]]))
    return np.cumsum(terms if call.n_outputs > 1 else terms[:, ::-1], axis=1)[:, -1]
