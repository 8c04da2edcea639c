"""The operators of `ai.onnx.ml` follow ONNX Runtime, since their specification leaves much open."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from koza.errors import KozaError
from koza.formats.onnx.reader.operation import Operation, Operator, Tensor, move, tensor
from koza.formats.onnx.reader.operators.elementwise import cast
from koza.formats.onnx.reader.operators.reductions import norm
from koza.formats.onnx.reader.operators.trees import numbers, sum_leaves
from koza.model.building import (
    concatenate,
    dense,
    encode,
    rearrange,
    reduce,
    reshape,
    softmax,
    take,
)
from koza.model.operators import Apply, Constant, Node, Rearrange, Softmax, apply

_FLOAT = np.dtype(np.float32)


def _link(op: Operation) -> str:
    # TreeEnsemble numbers its links, and ONNX Runtime reads the numbers otherwise than ONNX does.
    link: str = op.get("post_transform") or "NONE"
    if link not in ("NONE", "SOFTMAX", "LOGISTIC"):
        raise KozaError(f"its post_transform is {link}, which koza does not support")
    return link


def _linked(op: Operation, x: Node) -> Node:
    link = _link(op)
    if link == "NONE" or x.shape[-1] == 1:  # ONNX Runtime leaves a single output as it is
        return x
    return softmax(x) if link == "SOFTMAX" else apply("sigmoid", x)


def _both_classes(p: Node) -> Node:
    return concatenate([1 - p, p], -1)


def _sums_to_one(x: Node) -> bool:
    match x:
        case Rearrange(operands=(Apply(operands=(Constant() as one, same)) as rest, p)):
            is_rest = rest.kind == "subtract" and same is p and (one.values == 1).all()
            is_paired = np.array_equal(x.index.T, np.arange(2 * p.size).reshape(2, -1))
            return bool(is_rest) and is_paired and p.kind == "sigmoid"
    return isinstance(x, Softmax)


def _n_classes(op: Operation) -> int:
    return max(len(value) for name, value in op.attributes.items() if "classlabels" in name)


def _without_label(scores: Node) -> list[Tensor | None]:
    """koza gives scores, so nothing may use a classifier's first output."""
    return [None, tensor(scores, _FLOAT)]


def _tree_regressor(op: Operation) -> Tensor:
    sums, base = sum_leaves(op, op.get("n_targets")), numbers(op, "base_values")
    divisors = {"SUM": 1, 1: 1, "AVERAGE": len(sums.trees), 0: len(sums.trees)}
    if (divisor := divisors.get(op.get("aggregate_function", "SUM"))) is None:
        raise KozaError("it takes the least or the greatest leaf, but koza only adds leaves up")
    if base.any() and sums.n_outputs > 1:
        _require_weights(op, "target", np.flatnonzero(base))
    scores = sums / divisor + (base.reshape(sums.n_outputs) if len(base) else 0)
    return tensor(_linked(op, scores), op[0].dtype if "tree_roots" in op.attributes else _FLOAT)


def _tree_classifier(op: Operation) -> list[Tensor | None]:
    n_classes, base = _n_classes(op), numbers(op, "base_values")
    if n_classes == 2 and set(op.get("class_ids")) == {0} and len(base) < 2:
        return _without_label(_from_one_class(op, sum_leaves(op, 1) + base.sum()))
    sums: Node = sum_leaves(op, n_classes)
    if n_classes == 2:
        _require_weights(op, "class", (0, 1) if len(base) else (1,))
    if n_classes == len(base) == 2:
        margin = take(sums, [0], -1) + base[1]
        return _without_label(_linked(op, concatenate([-margin, margin], -1)))
    return _without_label(_linked(op, sums + np.pad(base, (0, n_classes - len(base)))))


def _from_one_class(op: Operation, margin: Node) -> Node:
    """The leaves are filed under the first class, and yet score the second."""
    if _link(op) == "LOGISTIC":
        return _both_classes(apply("sigmoid", margin))
    if (numbers(op, "class_weights") >= 0).all():
        return _both_classes(margin)
    return concatenate([-margin, margin], -1)


def _require_weights(op: Operation, prefix: str, outputs: Iterable[int]) -> None:
    """Insist that every event meets a leaf with a weight for each of these outputs.

    Otherwise ONNX Runtime drops a base value, or takes two classes for one.
    """
    modes = zip(op.get("nodes_treeids"), op.get("nodes_modes"), strict=True)
    n_leaves = Counter(tree for tree, mode in modes if mode == b"LEAF")
    n_weights = Counter(zip(op.get(f"{prefix}_treeids"), op.get(f"{prefix}_ids"), strict=True))
    covered = {output for (tree, output), count in n_weights.items() if count >= n_leaves[tree]}
    if not covered.issuperset(outputs):
        raise KozaError(
            "some leaves lack a weight for an output, in a way that ONNX leaves open; convert the "
            "original model instead"
        )


def _linear(op: Operation, n_outputs: int) -> Node:
    x = rearrange(np.atleast_2d, cast(op[0], _FLOAT).node)
    intercepts = numbers(op, "intercepts")
    weights = numbers(op, "coefficients").reshape(n_outputs, -1)
    return dense(x, weights, intercepts if len(intercepts) == n_outputs else None)


def _linear_classifier(op: Operation) -> list[Tensor | None]:
    n_outputs = len(op.get("intercepts"))
    scores = _linear(op, n_outputs)
    if n_outputs == 1 and _n_classes(op) == 2:
        is_logit = _link(op) == "LOGISTIC"
        return _without_label(_both_classes(apply("sigmoid", scores) if is_logit else scores))
    rows = np.column_stack(
        [numbers(op, name).reshape(n_outputs, -1) for name in ("coefficients", "intercepts")]
    )
    if n_outputs == 2 and _link(op) == "LOGISTIC" and not rows.sum(axis=0).any():
        return _without_label(_both_classes(apply("sigmoid", take(scores, [1], -1))))
    return _without_label(_linked(op, scores))


def _scaler(op: Operation) -> Tensor:
    x = op.x if op[0].dtype.kind == "f" else cast(op[0], _FLOAT).node
    return tensor(op.rounded(x - numbers(op, "offset")) * numbers(op, "scale"), _FLOAT)


def _imputer(op: Operation) -> Node:
    kind = "float" if op[0].dtype.kind == "f" else "int64"
    old, new = op.get(f"replaced_value_{kind}", 0), numbers(op, f"imputed_value_{kind}s")
    new = new if len(new) == op[0].shape[-1] else new[0]
    if np.isnan(old):
        return apply("fill", op.x, new)
    return apply("where", apply("equal", op.x, old), new, op.x)


def _normaliser(op: Operation) -> Tensor:
    x, kind, axes = cast(op[0], _FLOAT).node, op.get("norm", "MAX"), [min(len(op[0].shape) - 1, 1)]
    if kind == "L1" and len(x.shape) == 2 and _sums_to_one(x):
        return tensor(x, _FLOAT)
    size = (
        reduce("max", x, axes, True) if kind == "MAX" else norm({"L1": 1, "L2": 2}[kind], x, axes)
    )
    return tensor(x / apply("where", size, op.rounded(size), 1), _FLOAT)


def _listed(op: Operation, side: str) -> Any:
    given = [value for name, value in op.attributes.items() if name.startswith(side)]
    if any(np.asarray(value).dtype.kind not in "iuf" for value in given):
        raise KozaError("it works on strings, but koza takes and gives numbers")
    return np.asarray(given[0]) if given else None


def _one_hot_encoder(op: Operation) -> Tensor:
    categories = _listed(op, "cats")
    unknown = 0 if op.get("zeros", 1) else np.nan
    return tensor(
        encode(apply("trunc", op.x), categories, np.eye(len(categories)), unknown), _FLOAT
    )


def _label_encoder(op: Operation) -> Tensor:
    keys, values = _listed(op, "keys"), _listed(op, "values")
    dtype = _FLOAT if "values_floats" in op.attributes else values.dtype
    default = op.get("default_float", 0.0) if dtype.kind == "f" else op.get("default_int64", -1)
    default = np.reshape(op.get("default_tensor", default), ())
    is_nan = np.isnan(keys)
    encoded = encode(op.x, keys[~is_nan], values[~is_nan], default)
    return tensor(
        apply("where", apply("isnan", op.x), [*values[is_nan], default][0], encoded), dtype
    )


def _feature_extractor(op: Operation) -> Tensor:
    index = op.constant(1, "index").ravel()
    return move(lambda a: np.atleast_2d(a)[..., index], op[0])


def _feature_vectoriser(op: Operation) -> Tensor:
    parts = zip(op.tensors, op.get("inputdimensions"), strict=True)
    n_rows = op[0].shape[0] if len(op[0].shape) > 1 else 1
    rows = [reshape(cast(x, _FLOAT).node, (n_rows, size)) for x, size in parts]
    return tensor(concatenate(rows, -1), _FLOAT)


OPERATORS: dict[str, Operator] = {
    "TreeEnsemble": _tree_regressor,
    "TreeEnsembleRegressor": _tree_regressor,
    "TreeEnsembleClassifier": _tree_classifier,
    "LinearRegressor": lambda op: tensor(_linked(op, _linear(op, op.get("targets", 1))), _FLOAT),
    "LinearClassifier": _linear_classifier,
    "Scaler": _scaler,
    "Imputer": _imputer,
    "Normalizer": _normaliser,
    "Binarizer": lambda op: apply("less", op.get("threshold", 0.0), op.x),
    "OneHotEncoder": _one_hot_encoder,
    "LabelEncoder": _label_encoder,
    "ArrayFeatureExtractor": _feature_extractor,
    "FeatureVectorizer": _feature_vectoriser,
    "ZipMap": lambda op: op[0],
}
