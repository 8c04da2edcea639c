"""The cuts on a variable such as `log(pt)` are followed back to the operand of its function.

numpy and the C library differ in the last bits of such functions, and many cuts lie exactly on a
value of the training events. So the operand decides on which side of each cut the result falls.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from koza.formats.cpp.columns.terms import Term
from koza.model import Model
from koza.model.arrays import Events, round_up
from koza.model.functions import FUNCTIONS
from koza.model.rewrites.input_cuts import Intervals, cuts_on_inputs, intervals_between_cuts

_PERIODIC = {"sin", "cos", "tan"}
_OF_THE_LIBRARY = _PERIODIC | {
    *("exp", "expm1", "log", "log1p", "log2", "log10", "power", "hypot", "erf"),
    *("arcsin", "arccos", "arctan", "arctan2", "sinh", "cosh", "tanh"),
    *("arcsinh", "arccosh", "arctanh"),
}
_EXACT = {
    *("add", "subtract", "multiply", "divide", "negative", "abs", "square", "sqrt"),
    *("minimum", "maximum", "floor", "ceil", "trunc", "round", "less", "less_equal"),
}
# The result is one of these operands, or an element of one.
_CHOICES = {"where": (1, 2), "value": (0,), "element": (0,), "max": (0,), "min": (0,)}


def fold_cuts(
    terms: Sequence[Term], variables: Sequence[Term], models: Sequence[Model]
) -> dict[Term, list[Intervals]]:
    """Give intervals for each call of the C library that leads to cuts: in float32, and in double.

    By ROOT's rules there are only those in double.
    """
    found: dict[Term, list[Intervals]] = defaultdict(list)
    if not any(term.function in _OF_THE_LIBRARY for term in terms):
        return found
    inputs, exact = map(np.concatenate, zip(*map(cuts_on_inputs, models), strict=True))
    for dtype in (np.float32, np.float64)[models[0].expression_rules == "root" :]:
        cuts: dict[Term, list[Events]] = defaultdict(list)
        for index, variable in enumerate(variables):
            own = exact[inputs == index]
            cuts[variable].append(round_up(own) if dtype is np.float32 else own)
        for term in reversed(terms):
            if intervals := _pass_on(term, cuts, dtype):
                found[term].append(intervals)
    return found


def _pass_on(term: Term, cuts: dict[Term, list[Events]], dtype: DTypeLike) -> Intervals | None:
    """Turn a term's cuts into cuts on its operands."""
    if term not in cuts:
        return None
    for place in _CHOICES.get(term.function, ()):
        if isinstance(operand := term.operands[place], Term):
            cuts[operand] += cuts[term]
    varying = [each for each in term.operands if isinstance(each, Term)]
    own = np.unique(np.concatenate(cuts[term]))
    if len(varying) != 1 or term.function not in _OF_THE_LIBRARY | _EXACT or not len(own):
        return None
    if term.function == "power" and term.operands[1] is varying[0] and term.operands[0] < 0:
        return None  # (-1)^n goes up and down
    intervals = intervals_between_cuts(_function(term), own, dtype, term.function in _PERIODIC)
    cuts[varying[0]].append(intervals.starts)
    return intervals if term.function in _OF_THE_LIBRARY else None


def _function(term: Term) -> Callable[[Events], Any]:
    function = FUNCTIONS[term.function].numpy
    return lambda x: function(*(x if isinstance(each, Term) else each for each in term.operands))
