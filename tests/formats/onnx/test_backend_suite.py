"""ONNX's own cases for each operator that koza takes: each holds or is refused, none is wrong."""

import importlib
import pkgutil
import warnings
from collections import Counter
from functools import cache

import numpy as np
import onnx
from onnx.backend.test.case import node as suite
from onnx.reference import ReferenceEvaluator

from koza import KozaError
from koza.formats.onnx.reader import read_proto
from koza.formats.onnx.reader.operators import OPERATORS
from koza.model.rewrites.composition import simplify
from koza.spec.options import Options

# The suite has no cases for most of `ai.onnx.ml`, or only ones on strings, and
# none with data for the operators on shapes.
WITHOUT_CASES = {
    *("Constant", "ConstantOfShape", "Range", "Shape", "Size", "FeatureVectorizer", "Imputer"),
    *("LinearClassifier", "LinearRegressor", "Normalizer", "OneHotEncoder", "Scaler", "ZipMap"),
    *("TreeEnsembleClassifier", "TreeEnsembleRegressor", "LabelEncoder"),
}
WITH_STATISTICS = ("LayerNormalization", "MaxPool")  # as further outputs, which koza leaves out
TYPED_TO_FOUR_DIGITS = "test_averagepool_2d_ceil_last_window_starts_on_pad"


@cache
def cases_by_operator():
    """Importing a module of the suite generates its cases, so import only those needed."""
    wanted = {name.lower() for name in OPERATORS}
    np.random.seed(0)  # noqa: NPY002 (the suite draws from this generator)
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        for module in pkgutil.walk_packages(suite.__path__, f"{suite.__name__}."):
            if module.name.rsplit(".")[-1].replace("_", "") in wanted:
                importlib.import_module(module.name)
    found = {}
    for case in suite._NodeTestCases:
        if "expanded" not in case.name and len(case.model.graph.node) == 1:
            found.setdefault(case.model.graph.node[0].op_type, []).append(case)
    return found


def array(value):
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def outcome(case, varying, has_event_axis):
    """Score with the inputs at these positions as data, and the others as weights."""
    inputs, outputs = ([array(each) for each in side] for side in case.data_sets[0])
    data = [inputs[position] for position in varying]
    if not all(isinstance(x, np.ndarray | np.generic) and x.size for x in data + outputs):
        return "refused"  # sequences and empty tensors are no rows of numbers
    proto = onnx.ModelProto.FromString(case.model.SerializeToString())
    given = dict(zip((value.name for value in proto.graph.input), inputs, strict=True))
    if case.name == TYPED_TO_FOUR_DIGITS:
        outputs = ReferenceEvaluator(proto).run(None, given)
    if proto.graph.node[0].op_type in WITH_STATISTICS:
        outputs = outputs[:1]
    data = {name: x for position, (name, x) in enumerate(given.items()) if position in varying}
    weights = [
        onnx.numpy_helper.from_array(x, name) for name, x in given.items() if name not in data
    ]
    proto.graph.initializer.extend(weights)
    options = Options(
        shapes={name: x.shape[has_event_axis:] for name, x in data.items()},
        heads=[value.name for value in proto.graph.output[: len(outputs)]],
    )
    try:
        model = simplify(read_proto(proto, options))
    except KozaError:
        return "refused"
    count = sum(x.size for x in data.values()) // model.n_inputs
    events, expected = (
        np.hstack([x.reshape(count, -1).astype(float) for x in side])
        for side in (data.values(), outputs)
    )
    expected[model.missing.unscored(events)] = np.nan
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=1)
    np.testing.assert_allclose(model.predict(events), expected, 0, 1e-5 * scale, err_msg=case.name)
    return "holds"


def outcomes(case):
    """Take the first axis both for part of one event, and for a batch."""
    n_inputs = len(case.model.graph.input)
    choices = {(0,), tuple(range(n_inputs)), (min(1, n_inputs - 1),)}
    return {outcome(case, varying, is_batch) for varying in choices for is_batch in (False, True)}


def test_no_case_is_wrong_and_every_operator_has_one_that_holds():
    held, n_cases = Counter(), 0
    for operator in OPERATORS.keys() - WITHOUT_CASES:
        for case in cases_by_operator()[operator]:
            held[operator] += "holds" in outcomes(case)
            n_cases += 1
    print(f"{held.total()} of {n_cases} cases hold, and the others are refused")
    assert [operator for operator, count in held.items() if not count] == []
    assert held.total() >= 600
