"""An operator's function gets an operation, and gives the tensors that it computes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from koza.errors import KozaError
from koza.model.arrays import Shape
from koza.model.building import rearrange
from koza.model.operators import Constant, Node, apply, as_node

Value = Node | NDArray[Any]
"""A constant stays an array, since shape arithmetic needs empty ones and exact integers."""

_LARGEST_INTEGER = np.nextafter(2.0**63, 0)


@dataclass(frozen=True)
class Tensor:
    """A tensor has the shape that it has in ONNX, for a whole batch of events."""

    value: Value
    dtype: np.dtype[Any]

    @property
    def shape(self) -> Shape:
        return self.value.shape

    @property
    def node(self) -> Node:
        return as_node(self.value)

    @property
    def is_constant(self) -> bool:
        return not isinstance(self.value, Node)


def tensor(value: Any, dtype: DTypeLike | None = None) -> Tensor:
    """Make a tensor of a node or an array. A constant node becomes an array of that type."""
    if isinstance(value, Constant):
        is_integer = np.dtype(dtype).kind in "iu"
        value = value.values.clip(None, _LARGEST_INTEGER) if is_integer else value.values
    if isinstance(value, Node):
        return Tensor(value, np.dtype(dtype))
    array = np.asarray(value, dtype)
    return Tensor(array, array.dtype)


def move(arrange: Callable[..., Any], *tensors: Tensor) -> Tensor:
    """Move elements as a numpy function does."""
    if all(each.is_constant for each in tensors):
        return tensor(arrange(*(each.value for each in tensors)), tensors[0].dtype)
    return tensor(rearrange(arrange, *(each.value for each in tensors)), tensors[0].dtype)


@dataclass(frozen=True)
class Operation:
    """An operation is one use of an operator. A bare result takes the first input's type."""

    inputs: Sequence[Tensor | None]
    attributes: Mapping[str, Any]
    opset: int
    n_outputs: int
    is_decisive: bool  # a cut or a test looks at its result, so its rounding matters
    memo: dict[str, Any]  # keeps what is slow to parse from one batch size to the next

    def __getitem__(self, position: int) -> Tensor:
        if (found := self.optional(position)) is None:
            raise KozaError(f"its input {position} is missing")
        return found

    @property
    def x(self) -> Node:
        return self[0].node

    @property
    def y(self) -> Node:
        return self[1].node

    @property
    def tensors(self) -> list[Tensor]:
        return [each for each in self.inputs if each]

    @property
    def nodes(self) -> list[Node]:
        return [each.node for each in self.tensors]

    def optional(self, position: int) -> Tensor | None:
        return self.inputs[position] if position < len(self.inputs) else None

    def operand(self, position: int, default: Any) -> Any:
        return given.node if (given := self.optional(position)) else default

    def constant(self, position: int, role: str) -> NDArray[Any]:
        value = self[position].value
        if isinstance(value, Node):
            raise KozaError(
                f"the data decide its {role}; koza takes no data-dependent shapes or weights"
            )
        return value

    def get(self, name: str, default: Any = None, position: int | None = None) -> Any:
        """Give an attribute, or the constant input that took its place in a later opset."""
        if position is not None and self.optional(position):
            return self.constant(position, name).tolist()
        return self.attributes.get(name, default)

    def axis(self, default: int | None = None, rank: int | None = None) -> int:
        """Give the attribute `axis`, counted from 0."""
        return range(len(self[0].shape) if rank is None else rank)[self.get("axis", default)]

    def rounded(self, step: Node) -> Node:
        """Round a step within the operator, where a decision could tell."""
        is_needed = self.is_decisive and self[0].dtype != np.float64
        return apply("float32", step) if is_needed else step


Result = Tensor | Value | list[Tensor] | list[Tensor | None]
Operator = Callable[[Operation], Result]
