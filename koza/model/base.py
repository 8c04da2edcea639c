"""All models share their names, their meaning, and the way in for events."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from koza.errors import KozaError
from koza.model.arrays import Events, Scores, Shape
from koza.model.awkward_arrays import is_awkward, is_lazy, lazily, to_awkward
from koza.model.building import input_row
from koza.model.columns import (
    Rows,
    as_rows,
    by_name,
    column_names,
    is_number,
    join_tensors,
    needed_columns,
)
from koza.model.description import FLOAT_TOLERANCE, Origin, Reference, ScoreKind, Variable
from koza.model.evaluator.exact import Precision, score_in
from koza.model.expression import Rules
from koza.model.jagged import Jagged
from koza.model.missing import Missing
from koza.model.operators import Node, apply
from koza.model.traversal import evaluate, ordered
from koza.model.variable_labels import is_computable, names_to_read

_VALUES_PER_BLOCK = 1 << 16  # keeps a block's values in the processor's cache
_VALUES_PER_TREE_BLOCK = 1 << 21  # trees need many events to share among threads
_WIDEST_FOR_THREADS, _VALUES_PER_WIDE_BLOCK = 128, 1 << 18  # wider rows gain more from the cache
_NOT_TEXT = re.compile(r"[\0\ud800-\udfff]")  # surrogates are bytes that could not be decoded


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Model(ABC):
    """A model scores events. `koza.load` makes one of a trained object or of a file.

    It is immutable; `dataclasses.replace` makes a changed copy and checks it again.

    Example:
        >>> from sklearn.tree import DecisionTreeRegressor
        >>> tree = DecisionTreeRegressor().fit([[20, 0], [60, 0]], [0.25, 0.75])
        >>> model = koza.load(tree, variables=["pt", "eta"])
        >>> model.variables, model.outputs
        (['pt', 'eta'], ['score'])
    """

    score: ScoreKind
    origin: Origin
    missing: Missing
    inputs: tuple[Variable, ...] = ()  # empty if the source has no names
    input_shapes: tuple[tuple[str, Shape], ...] = ()  # the source's tensors, which make up a row
    takes_doubles: bool = False  # else the source rounds its inputs to float32 first of all
    rounds_integer_arrays: bool = False  # LightGBM takes a plain array of them as float32
    output_names: tuple[str, ...] = ()  # likewise
    classes: tuple[str, ...] = ()  # if known: (background, signal), or one for each output
    tolerance: float = FLOAT_TOLERANCE  # of "same score"
    notes: tuple[str, ...] = ()  # what a summary should tell the user
    metadata: tuple[tuple[str, str], ...] = ()  # what the file says about itself, for `inspect`
    reference: Reference | None = None

    def __post_init__(self) -> None:
        if not self.n_inputs or not self.n_outputs:
            raise KozaError("the model has no inputs or no outputs")
        _check_names("variable", self.variables, self.n_inputs, "inputs")
        _check_names("output", self.output_names, self.n_outputs, "outputs")

    @property
    def n_inputs(self) -> int:
        return len(self.missing.takes_nan)

    @property
    @abstractmethod
    def n_outputs(self) -> int: ...

    @property
    @abstractmethod
    def size(self) -> str:
        """Describe the model's shape in a few words."""

    @abstractmethod
    def build(self, x: Node) -> Node:
        """Make the nodes that score the row `x`, in which all missing values are NaN."""

    def applied_to(self, x: Node) -> Node:
        """Make the nodes that score a row within a larger graph, with sentinels and rounding."""
        if x.shape != (self.n_inputs,):
            raise KozaError(f"it takes {self.n_inputs} columns, but is given {x.size}")
        if self.missing.has_sentinel:
            x = apply("mask", x, self.missing.sentinel, self.missing.sentinel_end)
        return self.build(x if self.takes_doubles else apply("float32", x))

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        """List the model's nodes in order. The rules of `missing` come before them."""
        return ordered(self.build(input_row(self.n_inputs)))

    @property
    def expression_rules(self) -> Rules:
        return "root" if self.origin.trained_in_root else "numpy"

    @property
    def variables(self) -> list[str]:
        """List the names of the inputs in order, if they have any."""
        return [variable.name for variable in self.inputs]

    def variables_in(self, available: Collection[str]) -> list[str]:
        """List what to read for each input from a table that has these columns.

        Args:
            available: The names of the table's columns.

        Returns:
            Each variable itself, unless only its label in TMVA is there, or the table is TMVA's own
            `TestTree` or `TrainTree`, in which all variables are computed already.

        Example:
            >>> from sklearn.tree import DecisionTreeRegressor
            >>> tree = DecisionTreeRegressor().fit([[20], [60]], [0.25, 0.75])
            >>> model = koza.load(tree, variables=["log(pt)"])
            >>> model.variables_in(["pt"]), model.variables_in(["classID", "log_pt_"])
            (['log(pt)'], ['log_pt_'])
        """
        return names_to_read(self.inputs, available)

    @property
    def outputs(self) -> list[str]:
        """List the outputs' names in order. By default they are score, or score_0, ..."""
        if self.output_names:
            return list(self.output_names)
        return ["score"] if self.n_outputs == 1 else [f"score_{i}" for i in range(self.n_outputs)]

    @property
    def signal(self) -> str | None:
        """Give the label of the class that a binary classifier scores high, if it is known."""
        return self.classes[1] if self.classes and self.n_outputs == 1 else None

    def takes_tensors(self, X: Any) -> bool:
        """Tell whether `X` maps each of the source's input tensors to an array."""
        names = {name for name, _ in self.input_shapes}
        if not (names and isinstance(X, Mapping) and names <= X.keys()):
            return False
        if self.inputs and any(_has_lists(X[name]) for name in names):
            # A column of lists may be called like the input that it fills.
            return not all(is_computable(name, X.keys()) for name in self.variables)
        return not (self.inputs and set(self.variables) <= X.keys())

    def as_events(self, X: Any) -> Events:
        """Make the matrix that the source would compute on.

        Args:
            X: Events as for `predict`, but not lazy ones.

        Returns:
            A row for each event or object, in float32 unless double matters.

        Example:
            >>> from sklearn.tree import DecisionTreeRegressor
            >>> tree = DecisionTreeRegressor().fit([[20, 0], [60, 0]], [0.25, 0.75])
            >>> koza.load(tree, variables=["pt/1000", "eta"]).as_events({"pt": 8e4, "eta": 0.5})
            array([[80. ,  0.5]], dtype=float32)
        """
        return self.as_rows(X).matrix

    def as_rows(self, X: Any) -> Rows:
        """Make that matrix, with the events' offsets if it has a row for each object."""
        if type(X) is np.ndarray and X.dtype == np.float32 and X.shape[1:] == (self.n_inputs,):
            return Rows(np.ascontiguousarray(X))  # which must be quick for one event
        if self.takes_tensors(X):
            X = join_tensors(X, dict(self.input_shapes))
        is_whole = isinstance(X, np.ndarray) and X.dtype.kind in "iu"
        is_rounded = not self.takes_doubles or (is_whole and self.rounds_integer_arrays)
        dtype = np.float32 if is_rounded else None
        X = by_name(X)
        names = self.variables_in(column_names(X) or ())
        return as_rows(X, names, self.n_inputs, dtype, self.expression_rules)

    def require_ready_to_apply(self) -> None:
        """Away from Python, inputs go by name, and a missing value has to be recognised."""
        if not self.inputs:
            raise KozaError(
                f"the model has no names for its {self.n_inputs} inputs; "
                "give them in order with variables= (--variables)"
            )
        self.missing.require_known_sentinel()

    def predict(self, X: Any, *, precision: Precision = "auto") -> Scores | Any:
        """Score events, or each of their objects if a variable is jagged.

        Args:
            X: An array of (events, inputs) in the model's order; or named columns in any order, as
                a dict, a DataFrame, or an array of numpy, Arrow, Awkward or dask-awkward; or a
                dict with an array for each of the source's input tensors.
            precision: With "float32", a chain of dense layers computes so wherever the error stays
                below half the tolerance, which is several times as fast after a start of some
                seconds. "auto" chooses that from 10,000 rows on, and "float64" never does.

        Returns:
            A numpy array of (events, outputs), with NaN for an event that the source cannot score.
            If a variable is jagged, an Awkward array of (events, objects, outputs). Lazy columns
            give a lazy array.

        Raises:
            KozaError: A column is absent or holds no numbers, or variables are of different
                collections.

        Example:
            >>> import awkward as ak
            >>> from sklearn.tree import DecisionTreeRegressor
            >>> tree = DecisionTreeRegressor().fit([[20, 0], [60, 0]], [0.25, 0.75])
            >>> model = koza.load(tree, variables=["pt", "abs(eta)"])
            >>> model.predict({"eta": [-1.0, 0.5], "pt": [25.0, 80.0]})
            array([[0.25],
                   [0.75]])
            >>> jets = ak.zip({"pt": [[80.0, 25.0], []], "eta": [[0.5, -1.0], []]})
            >>> model.predict(jets)[..., 0].tolist()
            [[0.75, 0.25], []]
        """
        given = X.values() if isinstance(X, dict) else (X,)
        if type(X) is not np.ndarray and any(map(is_lazy, given)):
            return self._predict_lazily(by_name(X), precision)
        events, offsets = self.as_rows(X)
        scores = score_in(precision, self._score, events)
        if offsets is None or any(isinstance(each, Jagged) for each in given):
            return scores  # whoever has koza's own columns has their offsets
        return to_awkward(Jagged(offsets, scores))

    def predict_map(self, values: Any) -> dict[str, Any]:
        """Score named inputs, and give the scores by name.

        Args:
            values: A number for each variable, or named columns as for `predict`.

        Returns:
            For each output, a number if the values were numbers, and else a column. That is flat,
            jagged or lazy, as `predict` gives it.

        Raises:
            KozaError: The model or the values have no names, or `predict` refuses them.

        Example:
            >>> from sklearn.tree import DecisionTreeRegressor
            >>> tree = DecisionTreeRegressor().fit([[20, 0], [60, 0]], [0.25, 0.75])
            >>> koza.load(tree, variables=["pt", "eta"]).predict_map({"pt": 80, "eta": 0.5})
            {'score': 0.75}
        """
        if not self.inputs or (available := column_names(named := by_name(values))) is None:
            raise KozaError("scoring by name needs a model with variables, and named values")
        scores = self.predict(values)
        if isinstance(scores, np.ndarray) and len(scores) == 1 and not self.takes_tensors(values):
            columns = needed_columns(named, self.variables_in(available), self.expression_rules)
            if any(map(is_number, columns.values())):
                return dict(zip(self.outputs, scores[0].tolist(), strict=True))
        return {name: scores[..., index] for index, name in enumerate(self.outputs)}

    def _predict_lazily(self, X: Any, precision: Precision) -> Any:
        predict = partial(Model.predict, precision=precision)
        if (available := column_names(X)) is None:
            return lazily(lambda columns: predict(self, columns["events"]), {"events": X})
        if self.takes_tensors(X):
            return lazily(partial(predict, self), {name: X[name] for name, _ in self.input_shapes})
        names = self.variables_in(available)
        # A partition has only the needed columns, among which a label might be read otherwise.
        model = self if names == self.variables else replace(self, inputs=(*map(Variable, names),))
        return lazily(
            partial(predict, model), needed_columns(X, names or available, self.expression_rules)
        )

    def _score(self, events: Events) -> Scores:
        """Give scores in a new array, by the rules of `missing`."""
        scores = self._evaluate(self.missing.as_nan(events))
        if self.missing.refuses_nan:
            scores[self.missing.unscored(events)] = np.nan
        return scores

    def _evaluate(self, events: Events) -> Scores:
        """Give scores in a new array, for events whose missing values are all NaN."""
        scores = np.empty((len(events), self.n_outputs))
        for first in range(0, len(events), self._block):
            rows = slice(first, first + self._block)
            scores[rows] = evaluate(self.nodes, events[rows])
        return scores

    @cached_property
    def _block(self) -> int:
        widest = max(node.size for node in self.nodes)
        if any(node.kind in ("trees", "switch") for node in self.nodes):
            most = max(_VALUES_PER_TREE_BLOCK // widest, 1)
            cached = min(max(_VALUES_PER_WIDE_BLOCK // widest, 256), most)
            return most if widest <= _WIDEST_FOR_THREADS else cached
        return max(_VALUES_PER_BLOCK // widest, min(64, _VALUES_PER_TREE_BLOCK // widest), 1)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} from {self.origin}: {self.size}>"


def _has_lists(values: Any) -> bool:
    is_ragged = is_awkward(values) and not values.layout.purelist_isregular
    return is_ragged or isinstance(values, Jagged)


def _check_names(kind: str, names: Sequence[str], expected: int, counted: str) -> None:
    if names and len(names) != expected:
        raise KozaError(f"the model has {expected} {counted}, but {len(names)} {kind}s are named")
    for name, count in Counter(names).items():
        if not isinstance(name, str) or not name.strip() or _NOT_TEXT.search(name):
            raise KozaError(f"{name!r} is no name for a {kind}")
        if count > 1:
            raise KozaError(f"duplicate {kind} name {name!r}")
