"""The flavour of an MVAUtils file decides its comparisons, and the call decides its score."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError
from koza.formats.mvautils.native import MVAUTILS, library_scorer
from koza.formats.mvautils.spec import MAX_FIRST_SUBTREE, MAX_INPUTS, Call, Entry, nan_guard
from koza.formats.mvautils.storage import Stored, read_stored
from koza.model import Activation, Forest, Missing, Origin, ScoreKind, Scorer, Source, Tree, Trees
from koza.spec.flat_trees import find_inputs, scaled
from koza.spec.options import Options

_WHICH_CALL = (
    "an MVAUtils file does not say how it is applied; give the member that your software calls, "
    'as in call="GetClassification" (--call). That one is for XGBoost, LightGBM and AdaBoost '
    "classifiers, GetGradBoostMVA for TMVA's gradient boosting, GetResponse for a regression, and "
    "GetMultiResponse(3) for three classes"
)
_NOT_FROM_KOZA = (
    "koza did not write this MVAUtils file, and so does not know its call; compare the scores of "
    "koza.load(path, call=...) with your model's"
)


def read_source(path: Path, options: Options) -> Source:
    stored = read_stored(path, options.object)
    call = _call(stored, options.call, _WHICH_CALL)
    original = partial(library_scorer, path, stored.key, call, ())
    return Source(_forest(stored, call, options), original, has_chosen_signal=True)


def read(path: Path) -> Forest:
    stored = read_stored(path, None)
    return _forest(stored, _call(stored, None, _NOT_FROM_KOZA), Options())


def native(path: Path) -> Scorer:
    MVAUTILS.require_build()
    stored = read_stored(path, None)
    call = _call(stored, None, _NOT_FROM_KOZA)
    return library_scorer(path, stored.key, call, tuple(_names(stored)))


def _call(stored: Stored, given: str | None, refusal: str) -> Call:
    if (text := given or (stored.record.call if stored.record else None)) is None:
        raise KozaError(refusal)
    return Call.parse(text)


def _names(stored: Stored) -> list[str]:
    return [each.name for each in stored.record.inputs] if stored.record else stored.names


def _forest(stored: Stored, call: Call, options: Options) -> Forest:
    entries, guarded = _without_guard(stored)
    if len(entries) % call.n_outputs:
        raise KozaError(f"its {len(entries):,} trees do not divide among {call.n_outputs} classes")
    with np.errstate(invalid="ignore"):  # damage can make signalling NaNs
        trees = Trees.join(
            [_tree(entry, stored.flavour, i % call.n_outputs) for i, entry in enumerate(entries)],
            left_if="<=" if stored.flavour.startswith("lgbm") else "<",
        )
    n_inputs, inputs, notes = find_inputs(trees, _names(stored), options)
    link, score = _meaning(stored.flavour, call)
    offset = np.zeros(call.n_outputs)
    if call.member == "GetResponse":
        offset[0] = stored.weights[0]
    elif link is Activation.LINEAR:
        if not np.isfinite(total := stored.weights.sum()) or not total:
            raise KozaError(f"its boost weights add up to {total:g}, so {call} has no answer")
        trees = scaled(trees, stored.weights / total)
    forest = Forest(
        trees=trees,
        offset=offset,
        link=link,
        score=score,
        origin=Origin("MVAUtils", "", stored.flavour, trained_in_root=stored.flavour == "TMVA"),
        missing=_missing(stored.flavour, trees, ~np.isin(np.arange(n_inputs), guarded)),
        inputs=inputs,
        notes=notes,
    )
    return stored.record.restore(forest, str(call)) if stored.record else forest


def _without_guard(stored: Stored) -> tuple[list[Entry], NDArray[Any]]:
    """Take off the last tree if it is koza's `nan_guard`, and list the inputs that it guards."""
    *others, last = stored.entries
    guarded = last.vars[last.vars >= 0]
    is_guard = all(map(partial(np.array_equal, equal_nan=True), last, nan_guard(guarded)))
    if is_guard and len(guarded) and stored.flavour == "xgboost":
        return others, guarded
    return stored.entries, guarded[:0]


def _tree(entry: Entry, flavour: str, output: int) -> Tree:
    is_split = entry.vars >= 0
    # This many subtrees are still to come before each node, and after the last.
    pending = np.cumsum(np.append(1, np.where(is_split, 1, -1)))
    if pending[-1] or not pending[:-1].all() or len(set(map(len, entry))) > 1:
        raise KozaError("is damaged: the nodes of an entry do not make one tree")
    # A second child is the next node before which as many are pending as before its parent.
    order = np.argsort(pending[:-1], kind="stable")
    first, second = np.arange(1, len(order) + 1), np.full(len(order), -1)
    second[order[:-1]] = order[1:]
    if entry.vars.max() >= MAX_INPUTS or ((second - first)[is_split] > MAX_FIRST_SUBTREE).any():
        raise KozaError(
            f"MVAUtils misreads this file: it takes at most {MAX_INPUTS} inputs, and "
            f"{MAX_FIRST_SUBTREE:,} nodes below a first child"
        )
    # In the TMVA flavour, the first child is the high side.
    left, right = (second, first) if flavour == "TMVA" else (first, second)
    nan_left = entry.default_left | (flavour == "TMVA")
    left = np.where(is_split, left, -1)
    return Tree(entry.vars, entry.values, left, right, nan_left, entry.values, output)


def _meaning(flavour: str, call: Call) -> tuple[Activation, ScoreKind]:
    match call.member:
        case "GetMultiResponse":
            return Activation.SOFTMAX, ScoreKind.MULTICLASS
        case "GetGradBoostMVA":
            return Activation.TANH, ScoreKind.RESPONSE
        case "GetClassification" if flavour == "TMVA":
            return Activation.LINEAR, ScoreKind.RESPONSE
        case "GetClassification":
            return Activation.SIGMOID, ScoreKind.BOOSTED
    return Activation.LINEAR, ScoreKind.REGRESSION


def _missing(flavour: str, trees: Trees, takes_nan: NDArray[Any]) -> Missing:
    """Routes for NaN that differ were learned. Those that agree may have been."""
    has_routes = flavour in ("lgbm", "xgboost")
    routes = np.unique(trees.nan_left[~trees.is_leaf])
    missing = Missing.routed(len(takes_nan), learned=has_routes and len(routes) > 1)
    return replace(missing, takes_nan=takes_nan, may_have_learned=has_routes)
