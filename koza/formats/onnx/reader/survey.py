"""These functions look over a graph's operators before any of them is built."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from koza.errors import KozaError
from koza.formats.onnx.protos import flattened, operands
from koza.formats.onnx.reader.operators import OPERATORS

_FAMILIES = {
    "attention": ("Attention", "RotaryEmbedding"),
    "message passing": ("Scatter", "Segment"),
    "recurrent layers and loops": ("LSTM", "GRU", "RNN", "Loop", "Scan"),
    "quantised layers": ("Quant", "QLinear", "Dequant", "Integer", "QGemm", "NBits"),
    "data-dependent shapes": ("NonZero", "Compress", "Unique", "NonMaxSuppression"),
}
_PRODUCTS = ("MatMul", "Gemm", "Einsum", "Conv")
_DECISIONS = (
    *("Less", "Greater", "Equal", "Floor", "Ceil", "Round", "Sign", "Mod", "Arg", "OneHot"),
    *("ThresholdedRelu", "Shrink", "IsInf", "TreeEnsemble", "Binarizer", "Imputer", "LabelEncoder"),
)
_FLOAT_CODES = (1, 11)


def operator_name(node: Any) -> str:
    is_standard = node.domain in ("", "ai.onnx", "ai.onnx.ml")
    return node.op_type if is_standard else f"{node.domain}.{node.op_type}"


def decisive_values(nodes: Sequence[Any]) -> set[str]:
    """Name the values whose rounding picks a leaf, a row or a side, and so is more than noise."""
    names: set[str] = set()
    for node in reversed(list(flattened(nodes))):
        is_passed_on = names.intersection(node.output) and node.op_type not in _PRODUCTS
        casts_to = {each.i for each in node.attribute if each.name == "to"}
        is_cut_off = not casts_to.issubset(_FLOAT_CODES)
        if node.op_type.startswith(_DECISIONS) or is_cut_off or is_passed_on:
            names.update(operands(node) if node.op_type != "Shape" else ())
    return names


def refuse_unsupported(nodes: Sequence[Any], inputs: Collection[str]) -> None:
    """Name everything that is missing, by the kind of model where that is known."""
    nodes = list(flattened(nodes))
    found: dict[str, list[str]] = {}
    for name in sorted({operator_name(node) for node in nodes} - {*OPERATORS, "If"}):
        families = (family for family, words in _FAMILIES.items() if any(w in name for w in words))
        found.setdefault(next(families, "other operators"), []).append(name)
    for family, name in dict.fromkeys(_spelled_out(nodes, inputs)):
        found.setdefault(family, []).append(name)
    if found:
        parts = "; ".join(f"{family} ({', '.join(names)})" for family, names in found.items())
        raise KozaError(
            f"the graph needs what koza does not support: {parts}. Apply it with ONNX Runtime, or "
            "keep only the outputs that do without, with heads= (--heads)"
        )


def _spelled_out(nodes: Sequence[Any], inputs: Collection[str]) -> Iterator[tuple[str, str]]:
    """Find attention and message passing that are made of operators which koza otherwise takes."""
    varying, similarities, weights = set(inputs), set[str](), set[str]()
    for node in nodes:
        kind, is_varying = node.op_type, [name in varying for name in node.input]
        used = operands(node)[: {"Shape": 0, "Size": 0, "CastLike": 1}.get(kind)]
        if not varying.intersection(used):
            continue
        varying.update(node.output)
        if kind.startswith(("Gather", "Scatter")) and kind in OPERATORS:
            if is_varying[1:2] == [True] and (is_varying[0] or kind.startswith("Scatter")):
                yield "message passing", f"{kind} by an index from the data"
        elif kind in _PRODUCTS:
            if is_varying[:2] == [True, True]:
                similarities.update(node.output)
                if weights.intersection(node.input):
                    yield "attention", f"Softmax between two {kind}"
        elif weights.intersection(node.input):
            weights.update(node.output)
        elif similarities.intersection(node.input):
            (weights if kind == "Softmax" else similarities).update(node.output)
