"""A builder adds one ONNX operator at a time to a file."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from koza.common.optional import require

ML_DOMAIN = "ai.onnx.ml"


class Value(NamedTuple):
    """A value is a tensor in the file."""

    name: str
    dtype: DTypeLike


class Builder:
    def __init__(self) -> None:
        self.onnx = require("onnx", "onnx")
        self.file = self.onnx.ModelProto()
        self.graph = self.file.graph
        # The oldest that have what is needed, since experiments' releases lag by years.
        self.opsets = {"": 13}

    def apply(
        self,
        operator: str,
        first: Value,
        *others: Value | ArrayLike,
        gives: DTypeLike | None = None,
        domain: str = "",
        **attributes: Any,
    ) -> Value:
        """Add an operator. Its constants and, unless said, its result take the first's type."""
        operands = [o if isinstance(o, Value) else self.constant(o, first.dtype) for o in others]
        name = f"{operator}_{len(self.graph.node)}"
        inputs = [first.name, *(operand.name for operand in operands)]
        node = self.graph.node.add(
            op_type=operator, name=name, input=inputs, output=[name], domain=domain
        )
        for key, setting in attributes.items():
            self._set(node, key, setting)
        return Value(name, gives or first.dtype)

    def constant(self, values: ArrayLike, dtype: DTypeLike = np.int64) -> Value:
        name = f"constant_{len(self.graph.initializer)}"
        with np.errstate(over="ignore"):
            array = np.asarray(values).astype(dtype)
        self.graph.initializer.append(self.onnx.numpy_helper.from_array(array, name))
        return Value(name, dtype)

    def cast(self, value: Value, dtype: DTypeLike) -> Value:
        if value.dtype is dtype:
            return value
        if value.dtype is np.float32 and value.name.startswith("Cast"):
            # Older runtimes would cancel the two casts, and with them the rounding.
            value = self.apply("Neg", self.apply("Neg", value))
        code = self.onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return self.apply("Cast", value, gives=dtype, to=int(code))

    def is_nan(self, value: Value) -> Value:
        """Older runtimes test only float32."""
        return self.apply("IsNaN", self.cast(value, np.float32), gives=bool)

    def where(self, condition: Value, constant: ArrayLike, otherwise: Value) -> Value:
        chosen = self.constant(constant, otherwise.dtype)
        return self.apply("Where", condition, chosen, otherwise, gives=otherwise.dtype)

    def reshape(self, value: Value, shape: tuple[int, ...]) -> Value:
        """Give each event this shape."""
        return self.apply("Reshape", value, self.constant([0, *shape]))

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
