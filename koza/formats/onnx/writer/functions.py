"""These functions turn the ONNX spelling of a row of `FUNCTIONS` into operators."""

import ast
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from koza.errors import KozaError
from koza.formats.onnx.writer.builder import Builder, Value
from koza.model.functions import FUNCTIONS

_SYMBOLS = {ast.Add: "Add", ast.Sub: "Sub", ast.Mult: "Mul", ast.Div: "Div", ast.USub: "Neg"}
_COMPARISONS = ("Less", "LessOrEqual", "Equal")
_ON_FLAGS = ("And", "Or", "Not")
_FLOAT32_ONLY = ("Erf", "Atan")  # in ONNX Runtime


def add_function(builder: Builder, name: str, operands: Sequence[Any], dtype: DTypeLike) -> Any:
    """Compute in `dtype`. An operand is a `Value` or a constant."""
    if not (spelling := FUNCTIONS[name].onnx):
        raise KozaError(f"ONNX's operator set 13 has no {name}; write the model as a C++ header")
    known = {"inf": np.inf, "nan": np.nan, **dict(zip("xyz", operands, strict=False))}

    def add(term: ast.expr) -> Any:
        match term:
            case ast.Constant(value):
                return value
            case ast.Name(variable):
                return known[variable]
            case ast.UnaryOp(symbol, operand):
                return _add_operator(builder, _SYMBOLS[type(symbol)], [add(operand)], dtype)
            case ast.BinOp(left, symbol, right):
                return _add_operator(
                    builder, _SYMBOLS[type(symbol)], [add(left), add(right)], dtype
                )
            case ast.Call(ast.Name(row), arguments) if row in FUNCTIONS:
                return add_function(builder, row, list(map(add, arguments)), dtype)
            case ast.Call(ast.Name(operator), arguments, keywords):
                settings = {str(each.arg): add(each.value) for each in keywords}
                return _add_operator(
                    builder, operator, list(map(add, arguments)), dtype, **settings
                )
        raise AssertionError(spelling)

    return add(ast.parse(spelling, mode="eval").body)


def _add_operator(
    builder: Builder, operator: str, operands: list[Any], dtype: DTypeLike, **settings: Any
) -> Value:
    def typed(operand: Any, dtype: DTypeLike) -> Value:
        if isinstance(operand, Value):
            return builder.cast(operand, dtype)
        return builder.constant(operand, dtype)

    first, *others = operands
    if operator == "Float":
        return typed(first, np.float32)
    if operator == "IsNaN":
        return builder.is_nan(first if isinstance(first, Value) else typed(first, np.float32))
    if operator == "Where":
        choices = [typed(each, dtype) for each in others]
        return builder.apply(operator, typed(first, bool), *choices, gives=dtype)
    takes = bool if operator in _ON_FLAGS else np.float32 if operator in _FLOAT32_ONLY else dtype
    gives = bool if operator in _COMPARISONS else takes
    first, *others = (typed(each, takes) for each in operands)
    return builder.apply(operator, first, *others, gives=gives, **settings)
