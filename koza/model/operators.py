"""The nodes of a graph hold their fields, their shape rule and their numpy meaning together.

A value has a fixed shape for one event, and is held in double. A source that rounds to float32
where it matters says so with the function "float32". `koza.model.building` makes nodes.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from koza.errors import KozaError
from koza.model.arrays import Floats, Indices, Shape, freeze, to_float32
from koza.model.evaluator.forest import ForestEvaluator
from koza.model.functions import FUNCTIONS
from koza.model.limits import MAX_NODE_VALUES
from koza.model.trees import Trees


@dataclass(frozen=True, eq=False, repr=False)
class Node(ABC):
    """A node is equal only to itself. Arithmetic on nodes and arrays makes further nodes."""

    operands: tuple["Node", ...]
    shape: Shape = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "shape", self._shape(*(each.shape for each in self.operands)))
        require_size(self.shape)

    @abstractmethod
    def _shape(self, *shapes: Any, **_: Any) -> Shape:
        """Check the fields against the operands' shapes, and give the node's own."""

    @abstractmethod
    def evaluate(self, *values: Any, **_: Any) -> Floats:
        """Compute (events, *shape) from the operands. A constant has one event."""

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def kind(self) -> str:
        """Messages call the node by this."""
        return type(self).__name__.lower()

    def __repr__(self) -> str:
        return f"<{self.kind} {self.shape}>"

    __array_ufunc__ = None  # so that numpy leaves `array * node` to the node

    def __add__(self, other: "Operand") -> "Node":
        return apply("add", self, other)

    def __sub__(self, other: "Operand") -> "Node":
        return apply("subtract", self, other)

    def __rsub__(self, other: "Operand") -> "Node":
        return apply("subtract", other, self)

    def __mul__(self, other: "Operand") -> "Node":
        return apply("multiply", self, other)

    def __truediv__(self, other: "Operand") -> "Node":
        return apply("divide", self, other)

    def __rtruediv__(self, other: "Operand") -> "Node":
        return apply("divide", other, self)

    def __neg__(self) -> "Node":
        return apply("negative", self)

    __radd__, __rmul__ = __add__, __mul__


Operand = Node | ArrayLike


@dataclass(frozen=True, eq=False, repr=False)
class Input(Node):
    """The input is the flat row of an event. A graph has one."""

    width: int

    def _shape(self) -> Shape:
        return (self.width,)

    def evaluate(self, events: Floats) -> Floats:
        return events.astype(np.float64, copy=False)


@dataclass(frozen=True, eq=False, repr=False)
class Constant(Node):
    values: Floats

    def _shape(self) -> Shape:
        freeze(self, values=np.float64)
        return self.values.shape

    def evaluate(self) -> Floats:
        return self.values[None]


@dataclass(frozen=True, eq=False, repr=False)
class Apply(Node):
    """A row of `FUNCTIONS` acts on each element. Operands broadcast as in numpy."""

    function: str

    def _shape(self, *shapes: Shape) -> Shape:
        try:
            return np.broadcast_shapes(*shapes)
        except ValueError:
            raise KozaError(f"{self.function} cannot combine the shapes {shapes}") from None

    def evaluate(self, *values: Floats) -> Floats:
        rank = len(self.shape) + 1
        aligned = [v if v.ndim == rank else v[:, *[None] * (rank - v.ndim)] for v in values]
        return FUNCTIONS[self.function].numpy(*aligned).astype(np.float64, copy=False)

    @property
    def kind(self) -> str:
        return self.function


@dataclass(frozen=True, eq=False, repr=False)
class Dense(Node):
    """A dense node computes `weights @ x + bias` over the last axis."""

    weights: Floats  # (outputs, inputs)
    bias: Floats  # (outputs,)

    def _shape(self, x: Shape) -> Shape:
        freeze(self, weights=np.float64, bias=np.float64)
        if not x or self.weights.shape != (*self.bias.shape, x[-1]) or self.bias.ndim != 1:
            raise KozaError(
                f"weights of shape {self.weights.shape} and a bias of {self.bias.shape} do not "
                f"fit values of shape {x}"
            )
        if not (np.isfinite(self.weights).all() and np.isfinite(self.bias).all()):
            raise KozaError("a layer holds a number that is not finite")
        return (*x[:-1], len(self.bias))

    def evaluate(self, x: Floats) -> Floats:
        sums = x.reshape(-1, x.shape[-1]) @ self.weights.T
        sums += self.bias
        return sums.reshape(len(x), *self.shape)


Reduction = Literal["sum", "prod", "max", "min"]


@dataclass(frozen=True, eq=False, repr=False)
class Reduce(Node):
    """A reduction removes one axis of an event. NaN spreads to the result."""

    reduction: Reduction
    axis: int  # from 0

    def _shape(self, x: Shape) -> Shape:
        return x[: self.axis] + x[self.axis + 1 :]

    def evaluate(self, x: Floats) -> Floats:
        return getattr(x, self.reduction)(axis=self.axis + 1)

    @property
    def kind(self) -> str:
        return self.reduction


@dataclass(frozen=True, eq=False, repr=False)
class Rearrange(Node):
    """A fixed index picks from the operands, which are flattened and joined.

    That slices, joins, reshapes, transposes and pads, and makes the windows of a convolution.
    """

    index: Indices  # has the shape of the result

    def _shape(self, *shapes: Shape) -> Shape:
        freeze(self, index=np.int32)
        return self.index.shape

    @property
    def kind(self) -> str:
        return "join" if len(self.operands) > 1 else "rearrange"

    @cached_property
    def keeps_order(self) -> bool:
        """Tell whether this only joins or reshapes its operands."""
        total = sum(operand.size for operand in self.operands)
        return np.array_equal(self.index.ravel(), np.arange(total))

    def evaluate(self, *values: Floats) -> Floats:
        count = next((len(v) for v in values if len(v) != 1), 1)
        rows = [
            np.broadcast_to(v.reshape(len(v), operand.size), (count, operand.size))
            for v, operand in zip(values, self.operands, strict=True)
        ]
        joined = rows[0] if len(rows) == 1 else np.concatenate(rows, axis=1)
        return (
            joined.reshape(count, *self.shape) if self.keeps_order else joined.take(self.index, 1)
        )


@dataclass(frozen=True, eq=False, repr=False)
class Lookup(Node):
    """Each element, cut to a whole number, picks a row of a table. Outside the table it is NaN."""

    table: Floats  # (rows, ...)

    def _shape(self, x: Shape) -> Shape:
        freeze(self, table=np.float64)
        return x + self.table.shape[1:]

    def evaluate(self, x: Floats) -> Floats:
        is_inside = (x > -1) & (x < len(self.table))
        rows = self.table[np.where(is_inside, x, 0).astype(np.intp)]
        rows[~is_inside] = np.nan
        return rows


@dataclass(frozen=True, eq=False, repr=False)
class Bin(Node):
    """Each element becomes the count of edges that are at most it. NaN stays NaN.

    With `Lookup`, this tests for a set of categories and interpolates.
    """

    edges: Floats  # sorted

    def _shape(self, x: Shape) -> Shape:
        freeze(self, edges=np.float64)
        if (
            self.edges.ndim != 1
            or not self.edges.size
            or not (self.edges == np.sort(self.edges)).all()
        ):
            raise KozaError("the edges of bins must be numbers in rising order")
        return x

    def evaluate(self, x: Floats) -> Floats:
        return np.where(np.isnan(x), np.nan, np.searchsorted(self.edges, x, side="right"))


@dataclass(frozen=True, eq=False, repr=False)
class Softmax(Node):
    """Softmax acts on the last axis."""

    def _shape(self, x: Shape) -> Shape:
        return x

    @staticmethod
    def evaluate(x: Floats) -> Floats:
        if x.shape[-1] >= 8:
            powers = np.exp(x - x.max(axis=-1, keepdims=True))
            return powers / powers.sum(axis=-1, keepdims=True)
        # numpy is slow along a short last axis. With so few terms it adds in the same order here.
        classes = x.T.astype(np.float64, order="C")
        classes -= classes.max(axis=0)
        np.exp(classes, out=classes)
        classes /= classes.sum(axis=0)
        return classes.T.copy()


@dataclass(frozen=True, eq=False, repr=False)
class SumTrees(Node):
    """The leaves that a flat row reaches are added up for each output."""

    trees: Trees
    n_outputs: int

    def _shape(self, x: Shape) -> Shape:
        trees = self.trees
        if len(x) != 1 or trees.feature.max() >= x[0]:
            raise KozaError(
                f"tree {trees.owner[trees.feature.argmax()]} cuts on variable index "
                f"{trees.feature.max()}, but the model has {math.prod(x)} inputs"
            )
        if trees.output.min() < 0 or trees.output.max() + trees.leaf_width > self.n_outputs:
            raise KozaError(f"a tree adds to an output beyond the model's {self.n_outputs}")
        return (self.n_outputs,)

    def evaluate(self, x: Any) -> Floats:
        rows = x if x.dtype == np.float32 or self.trees.double_cut is not None else to_float32(x)
        return self._evaluator.sum_leaves(np.ascontiguousarray(rows))

    @property
    def kind(self) -> str:
        return "trees"

    @cached_property
    def _evaluator(self) -> ForestEvaluator:
        return ForestEvaluator(self.trees, self.n_outputs)


def require_size(shape: Shape) -> None:
    """A reader calls this before it makes an array of a shape that a file declares."""
    if not 0 < math.prod(shape) <= MAX_NODE_VALUES:
        raise KozaError(
            f"a value of shape {shape} is empty, or past koza's limit of {MAX_NODE_VALUES:,} "
            "numbers an event"
        )


def as_node(operand: Operand) -> Node:
    return operand if isinstance(operand, Node) else Constant((), np.asarray(operand, np.float64))


def folded(node: Node) -> Node:
    """Give the node's value in its place, if all of its operands are constant."""
    if not node.operands or not all(isinstance(each, Constant) for each in node.operands):
        return node
    with np.errstate(all="ignore"):
        return as_node(node.evaluate(*(each.evaluate() for each in node.operands))[0])


_NEUTRAL = {"add": 0, "subtract": 0, "multiply": 1, "divide": 1, "power": 1}


def apply(function: str, *operands: Operand) -> Node:
    """Apply a row of `FUNCTIONS`, unless that would change nothing."""
    node = Apply(tuple(map(as_node, operands)), function)
    match node.operands:
        case (x, Constant(values=y)) if function in _NEUTRAL and x.shape == node.shape:
            if (y == _NEUTRAL[function]).all():
                return x
        case (Apply(function="float32") as x,) if function == "float32":
            return x
    return folded(node)
