"""A model's tests of an input tell what stood for an absent object in training, or cast doubt."""

from collections.abc import Iterator

import numpy as np

from koza.errors import KozaError
from koza.model.arrays import Floats
from koza.model.base import Model
from koza.model.building import input_row
from koza.model.operators import Constant, Node, apply
from koza.model.traversal import evaluate, ordered

_ONLY_MOVING = {"input", "rearrange", "join", "float32"}


def masked_number(model: Model, places: range, n_features: int) -> float | None:
    """Give the number that the model masks at these places of its row, or None if it shows none."""
    # Two rows tell whether a test singles out 0, one what it depends on, and one where that is.
    rows = np.ones((4, model.n_inputs))
    rows[:, places] = np.broadcast_arrays(0, 1, np.nan, places)
    masked: set[float] = set()
    single_out_zero = []
    for test, tested, numbers in _tests(model):
        *_, marked, moved = evaluate(steps := ordered(tested), rows)
        if not (is_reached := np.isnan(marked)).any():
            continue
        is_raw = {each.kind for each in steps} <= _ONLY_MOVING
        is_whole_input = is_raw and set(places) <= set(moved[is_reached].tolist())
        # With one feature, `pdg_id == 211` or `is_real == 1` may as well look for real objects.
        if test.kind == "equal" and is_whole_input and n_features > 1:
            masked.update(numbers.tolist())
        at_zero, at_one = evaluate(ordered(test), rows[:2])
        single_out_zero.append(((at_zero != at_one) | ~is_reached).all())
    if len(masked) == 1:
        return masked.pop()
    if masked or not all(single_out_zero):
        raise KozaError(
            "the model tests it for a special value, so koza cannot tell what stood for an absent "
            'object in training; give that number after the columns, as in ["pt", "eta", -999]'
        )
    return 0.0 if single_out_zero else None


def _tests(model: Model) -> Iterator[tuple[Node, Node, Floats]]:
    """Yield each test that may be a mask, with what it tests and the numbers that it looks for."""
    hidden: set[Node] = set()  # where an inequality is part of an activation
    for node in ordered(model.applied_to(input_row(model.n_inputs))):
        if node.kind in ("dense", "lookup", "trees") or hidden.intersection(node.operands):
            hidden.add(node)
        if node.kind in ("isnan", "fill", "mask") and node not in hidden:
            yield apply("isnan", node.operands[0]), node.operands[0], np.array([np.nan])
        elif node.kind == "equal" or (node.kind in ("less", "less_equal") and node not in hidden):
            match node.operands:
                case (tested, Constant(values=numbers)) | (Constant(values=numbers), tested):
                    yield node, tested, np.unique(numbers)
