"""An ONNX graph that is built up one operator at a time."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from koza.common.optional import require


class Value(NamedTuple):
    """A tensor in the graph."""

    name: str
    dtype: DTypeLike


class Graph:
    def __init__(self) -> None:
        self.onnx = require("onnx", "onnx")
        self.model = self.onnx.ModelProto()
        self.proto = self.model.graph

    def apply(
        self,
        operator: str,
        first: Value,
        *others: Value | ArrayLike,
        gives: DTypeLike | None = None,
        **attributes: Any,
    ) -> Value:
        """Add an operator. Its constants and, unless said, its result take the first's type."""
        operands = [o if isinstance(o, Value) else self.constant(o, first.dtype) for o in others]
        name = f"{operator}_{len(self.proto.node)}"
        inputs = [first.name, *(operand.name for operand in operands)]
        node = self.proto.node.add(op_type=operator, name=name, input=inputs, output=[name])
        for key, setting in attributes.items():
            self._set(node, key, setting)
        return Value(name, gives or first.dtype)

    def constant(self, values: ArrayLike, dtype: DTypeLike) -> Value:
        name = f"constant_{len(self.proto.initializer)}"
        array = np.asarray(values, dtype)
        self.proto.initializer.append(self.onnx.numpy_helper.from_array(array, name))
        return Value(name, dtype)

    def cast(self, value: Value, dtype: DTypeLike) -> Value:
        if value.dtype is dtype:
            return value
        code = self.onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return self.apply("Cast", value, gives=dtype, to=int(code))

    def where(self, condition: Value, constant: ArrayLike, otherwise: Value) -> Value:
        chosen = self.constant(constant, otherwise.dtype)
        return self.apply("Where", condition, chosen, otherwise, gives=otherwise.dtype)

    def _set(self, node: Any, name: str, setting: Any) -> None:
        """Arrays go in whole; onnx's helper would look at every entry."""
        kinds = self.onnx.AttributeProto
        if not isinstance(setting, np.ndarray):
            node.attribute.append(self.onnx.helper.make_attribute(name, setting))
        elif setting.dtype == np.float64:
            tensor = self.onnx.numpy_helper.from_array(setting)
            node.attribute.add(name=name, type=kinds.TENSOR, t=tensor)
        elif setting.dtype == np.float32:
            node.attribute.add(name=name, type=kinds.FLOATS, floats=setting.tolist())
        elif setting.dtype.kind == "S":
            node.attribute.add(name=name, type=kinds.STRINGS, strings=setting.tolist())
        else:
            node.attribute.add(name=name, type=kinds.INTS, ints=setting.tolist())
