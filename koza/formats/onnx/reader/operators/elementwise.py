"""These operators act on each element: arithmetic, conditions, casts and activations."""

import functools
import math
from typing import Any

import numpy as np

from koza.errors import KozaError
from koza.formats.onnx.interface import numpy_type
from koza.formats.onnx.reader.operation import Operation, Operator, Tensor, tensor
from koza.model.building import clip
from koza.model.functions import SELU_ALPHA, SELU_SCALE
from koza.model.operators import Node, apply

_SAME_NAME = "Abs Ceil Cos Cosh Erf Exp Floor Log Relu Round Sigmoid Sign Sin Sinh Softplus"
_OF_ONE = {
    **{name: name.lower() for name in f"{_SAME_NAME} Expm1 Log1p Softsign Sqrt Tan Tanh".split()},
    **{f"A{name}{h}": f"arc{name}{h}" for name in ("sin", "cos", "tan") for h in ("", "h")},
    "Not": "logical_not",
}
_OF_TWO = {
    "Add": "add",
    "Sub": "subtract",
    "Mul": "multiply",
    "PRelu": "leaky_relu",
    "And": "logical_and",
    "Or": "logical_or",
}

CONDITIONS = (
    "less",
    "less_equal",
    "equal",
    "isnan",
    "isinf",
    "logical_not",
    "logical_and",
    "logical_or",
)


def cast(x: Tensor, dtype: np.dtype[Any]) -> Tensor:
    if isinstance(x.value, np.ndarray):
        return tensor(x.value.astype(dtype))
    if np.can_cast(x.dtype, dtype) or x.node.kind in CONDITIONS:
        return tensor(x.node, dtype)
    if dtype.kind == "f":
        return tensor(apply("float32", x.node), dtype)
    if dtype.kind == "b":
        return tensor(apply("logical_not", apply("equal", x.node, 0)), dtype)
    whole = apply("trunc", x.node) if x.dtype.kind == "f" else x.node
    return tensor(_wrapped(whole, dtype), dtype)


def _wrapped(x: Node, dtype: np.dtype[Any]) -> Node:
    """Let a short integer overflow as it does in C."""
    if dtype.kind not in "iu" or dtype.itemsize > 2:
        return x
    lowest = np.iinfo(dtype).min
    return apply("remainder", x - lowest, 256**dtype.itemsize) + lowest


def _of_one(name: str) -> Operator:
    return lambda op: apply(name, op.x)


def _of_two(name: str) -> Operator:
    return lambda op: _wrapped(apply(name, op.x, op.y), op[0].dtype)


def _chained(name: str) -> Operator:
    return lambda op: functools.reduce(lambda x, y: apply(name, x, y), op.nodes)


def _comparison(name: str, order: int = 1) -> Operator:
    return lambda op: tensor(apply(name, *[op.x, op.y][::order]), bool)


def _sum(op: Operation) -> Node:
    return functools.reduce(lambda x, y: op.rounded(x) + y, op.nodes[2:], op.x + op.operand(1, 0))


def _whole(op: Operation, x: Node) -> Node:
    return x if op[0].dtype.kind == "f" else apply("trunc", x)


def _power(op: Operation) -> Node:
    is_square = op[1].is_constant and op[1].shape == () and op[1].value == 2
    return _whole(op, apply("square", op.x) if is_square else apply("power", op.x, op.y))


def _equal(op: Operation) -> Tensor:
    x, y = op.x, op.y
    # Exporters test for NaN so.
    return tensor(
        apply("logical_not", apply("isnan", unrounded(x))) if x is y else apply("equal", x, y), bool
    )


def _is_infinite(op: Operation) -> Tensor:
    signs = [s for s, name in ((1, "positive"), (-1, "negative")) if op.get(f"detect_{name}", 1)]
    if len(signs) == 2:
        return tensor(apply("isinf", op.x), bool)
    return tensor(apply("equal", op.x, signs[0] * np.inf if signs else np.nan), bool)


def _where(op: Operation) -> Tensor:
    condition, chosen, other = op.nodes
    while condition.kind == "logical_not":
        condition, chosen, other = condition.operands[0], other, chosen
    if (condition.kind, *condition.operands) == ("isnan", unrounded(other)):
        return tensor(apply("fill", other, chosen), op[1].dtype)
    return tensor(apply("where", condition, chosen, other), op[1].dtype)


def unrounded(x: Node) -> Node:
    return x.operands[0] if x.kind == "float32" else x


def _negative(op: Operation) -> Node:
    return op.x.operands[0] if op.x.kind == "negative" else _wrapped(-op.x, op[0].dtype)


def _clip(op: Operation) -> Node:
    low, high = op.operand(1, op.get("min")), op.operand(2, op.get("max"))
    return clip(op.x, low, high)


def _dropout(op: Operation) -> list[Tensor]:
    if op.get("training_mode", False, 2) and op.get("ratio", 0.5, 1):
        raise KozaError("it drops values at random; export the model in evaluation mode")
    return [op[0], tensor(np.broadcast_to(True, op[0].shape))]


def _selu(op: Operation) -> Node:
    alpha, gamma = op.get("alpha", SELU_ALPHA), op.get("gamma", SELU_SCALE)
    if np.allclose([alpha, gamma], [SELU_ALPHA, SELU_SCALE], rtol=1e-7, atol=0):
        return apply("selu", op.x)
    return apply("elu", op.x, alpha) * gamma


def _celu(op: Operation) -> Node:
    alpha = op.get("alpha", 1.0)
    return apply("elu", op.x / alpha, 1.0) * alpha


def _gelu(op: Operation) -> Node:
    x = op.x
    if op.get("approximate", "none") == "none":
        return apply("gelu", x)
    return x * apply("sigmoid", math.sqrt(8 / math.pi) * x * (1 + 0.044715 * apply("square", x)))


def _hard_sigmoid(op: Operation) -> Node:
    return clip(op.x * op.get("alpha", 0.2) + op.get("beta", 0.5), 0, 1)


def _shrink(op: Operation) -> Node:
    is_kept = apply("less", op.get("lambd", 0.5), apply("abs", op.x))
    return _whole(op, apply("where", is_kept, op.x - apply("sign", op.x) * op.get("bias", 0.0), 0))


OPERATORS: dict[str, Operator] = {
    **{operator: _of_one(name) for operator, name in _OF_ONE.items()},
    **{operator: _of_two(name) for operator, name in _OF_TWO.items()},
    "Div": lambda op: _whole(op, op.x / op.y),
    "Neg": _negative,
    "Reciprocal": lambda op: 1 / op.x,
    "Pow": _power,
    "Mod": lambda op: apply("fmod" if op.get("fmod") else "remainder", op.x, op.y),
    "Min": _chained("minimum"),
    "Max": _chained("maximum"),
    "Sum": _sum,
    "Mean": lambda op: op.rounded(_sum(op)) / len(op.inputs),
    "Clip": _clip,
    "Less": _comparison("less"),
    "LessOrEqual": _comparison("less_equal"),
    "Greater": _comparison("less", -1),
    "GreaterOrEqual": _comparison("less_equal", -1),
    "Equal": _equal,
    "Xor": lambda op: apply("logical_not", apply("equal", op.x, op.y)),
    "IsNaN": lambda op: tensor(apply("isnan", unrounded(op.x)), bool),
    "IsInf": _is_infinite,
    "Where": _where,
    "Cast": lambda op: cast(op[0], numpy_type(op.get("to"))),
    "CastLike": lambda op: cast(op[0], op[1].dtype),
    "Identity": lambda op: op[0],
    "Dropout": _dropout,
    "LeakyRelu": lambda op: apply("leaky_relu", op.x, op.get("alpha", 0.01)),
    "ThresholdedRelu": lambda op: apply("where", apply("less", op.get("alpha", 1), op.x), op.x, 0),
    "Elu": lambda op: apply("elu", op.x, op.get("alpha", 1.0)),
    "Selu": _selu,
    "Celu": _celu,
    "Gelu": _gelu,
    "Swish": lambda op: apply("swish", op.x, op.get("alpha", 1.0)),
    "Mish": lambda op: op.x * apply("tanh", apply("softplus", op.x)),
    "HardSigmoid": _hard_sigmoid,
    "HardSwish": lambda op: op.x * clip(op.x / 6 + 0.5, 0, 1),
    "Shrink": _shrink,
}
