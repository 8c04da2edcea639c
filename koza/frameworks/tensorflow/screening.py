"""A graph is a program, so TensorFlow gets it only if all of its operators are known as safe."""

from collections.abc import Collection, Iterable
from graphlib import CycleError, TopologicalSorter
from typing import Any

from koza.errors import KozaError
from koza.frameworks.tensorflow.limits import MAX_OPERATORS
from koza.frameworks.tensorflow.pruning import all_nodes, called_by, calls_of_functions, node_name

# This list says only that an operator computes in memory. The ONNX importer gives the meaning.
_ARITHMETIC = """
    Abs Acos Acosh Add AddN AddV2 All Any ArgMax ArgMin Asin Asinh Assert Atan Atan2 Atanh AvgPool
    BatchMatMul BatchMatMulV2 BatchMatMulV3 BatchToSpaceND BiasAdd BiasAddV1 BroadcastTo Cast Ceil
    CheckNumerics ClipByValue Concat ConcatV2 Const Conv2D Conv2DBackpropInput Cos Cosh
    DepthToSpace DepthwiseConv2dNative Div DivNoNan Einsum Elu EnsureShape Equal Erf Erfc Exp
    ExpandDims Expm1 Fill Floor FloorDiv FloorMod FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3
    Gather GatherNd GatherV2 Greater GreaterEqual Identity IdentityN IsFinite IsInf IsNan LeakyRelu
    Less LessEqual Log Log1p LogSoftmax LogicalAnd LogicalNot LogicalOr MatMul MatrixBandPart Max
    MaxPool MaxPoolV2 Maximum Mean Min Minimum MirrorPad Mul Neg NoOp NotEqual OneHot OnesLike Pack
    Pad PadV2 Placeholder PlaceholderWithDefault Pow Prod Range Rank ReadVariableOp RealDiv
    Reciprocal Relu Relu6 Reshape ResizeBilinear ResizeNearestNeighbor ResourceGather ReverseV2 Rint
    Round Rsqrt Select SelectV2 Selu Shape Sigmoid Sign Sin Sinh Size Slice Softmax Softplus
    Softsign SpaceToBatchND SpaceToDepth Split SplitV Sqrt Square SquaredDifference Squeeze
    StopGradient StridedSlice Sub Sum Tan Tanh Tile Transpose Unpack VarHandleOp VarIsInitializedOp
    VariableV2 ZerosLike DisableCopyOnRead BroadcastArgs ListDiff
"""
_CALLS = ("PartitionedCall", "StatefulPartitionedCall")
# These are safe too, but may stand only in a branch for training, or where weights are restored.
_NOT_IN_A_SCORE = {
    "draws random numbers, as dropout does in training": (
        *("RandomUniform", "RandomStandardNormal", "TruncatedNormal", "StatelessRandomUniformV2"),
        *("StatelessRandomNormalV2", "StatelessRandomGetKeyCounter"),
    ),
    "changes its variables as it runs": (
        *("Assign", "AssignAdd", "AssignSub"),
        *("AssignVariableOp", "AssignAddVariableOp", "AssignSubVariableOp"),
    ),
    "branches on the data": ("Switch", "RefSwitch", "Merge", "If", "StatelessIf"),
}
_SAFE = {*_ARITHMETIC.split(), *_CALLS}.union(*_NOT_IN_A_SCORE.values())


def refuse_unsafe(graph: Any, *, restores: bool = False) -> None:
    """Refuse, with a list of them all, the operators that are not known to be safe."""
    calls = calls_of_functions(graph)
    if len(calls) < len(graph.library.function):
        raise KozaError("two of the graph's functions share a name; the file is damaged")
    # A function must not lend its name to an operator, and those start with a capital.
    functions = {name for name in calls if not name.removeprefix("_")[:1].isupper()}
    allowed = _SAFE | functions | ({"RestoreV2"} if restores else set())
    if others := sorted({node.op for node in all_nodes(graph)} - allowed):
        raise KozaError(
            f"the graph needs operators that koza does not run: {', '.join(others)}. It takes no "
            "loops, recurrent layers, tables or text, and nothing that touches files or the "
            "network or runs Python; keep only the outputs that do without, with heads= (--heads)"
        )
    if (count := _count_operators(graph, calls)) > MAX_OPERATORS:
        raise KozaError(f"the graph has {count:,} operators; koza's limit is {MAX_OPERATORS:,}")


def refuse_other_checkpoints(graph: Any, nodes: Iterable[Any], paths: Collection[str]) -> None:
    """Require that weights come only from the values in `paths`, which koza feeds."""
    functions = {each.signature.name: each for each in graph.library.function}
    for node in nodes:
        is_path = [node_name(tensor) in paths for tensor in node.input]
        if node.op == "RestoreV2" and not any(is_path[:1]):
            raise KozaError("the graph reads weights from outside its folder (RestoreV2)")
        for function in (functions[name] for name in called_by(node) if name in functions):
            arguments = zip(function.signature.input_arg, is_path, strict=False)
            passed = [each.name for each, is_fed in arguments if is_fed and node.op in _CALLS]
            refuse_other_checkpoints(graph, function.node_def, passed)


def refuse_training(graph: Any) -> None:
    """Refuse a graph whose score is no function of the event, once its flags are constant."""
    present = {node.op for node in all_nodes(graph)}
    if faults := [
        f"{fault} ({', '.join(sorted(found))})"
        for fault, operators in _NOT_IN_A_SCORE.items()
        if (found := present.intersection(operators))
    ]:
        raise KozaError(
            f"the graph {' and '.join(faults)}; export it with training=False, and with tf.where "
            "in place of tf.cond"
        )


def _count_operators(graph: Any, calls: dict[str, list[str]]) -> int:
    counts: dict[str, int] = {}
    try:
        for name in TopologicalSorter(calls).static_order():
            counts[name] = max(sum(counts[each] for each in calls.get(name, ())), 1)
    except CycleError:
        raise KozaError("one of the graph's functions calls itself") from None
    return sum(counts.get(name, 1) for node in graph.node for name in called_by(node))
