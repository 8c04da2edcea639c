"""These tests cover a file's interface, its batches, its other files and koza's refusals."""

import gzip
import time
from pathlib import Path

import numpy as np
import onnx
import pytest

import koza
from koza import KozaError, Network, formats
from koza.formats.onnx.limits import MAX_OPERATORS
from koza.formats.onnx.native import scorer
from koza.formats.onnx.reader import read_proto
from koza.formats.onnx.reader.operators import OPERATORS
from koza.spec.options import Options
from tests.formats.onnx.support import assert_holds, in_runtime, parsed, saved
from tests.support import assert_same_scores

WEIGHTS = "float[2, 2] w = {1, -2, 0.5, 3}"
LAYER = f"(float[N, 2] x) => (float[N, 2] y) <{WEIGHTS}> {{ h = MatMul(x, w) y = Tanh(h) }}"
MIXED_TYPES = """(float[B, T, 2] tracks, int64[B] kind, bool[B, 1] flag, double[B, 1] mass)
    => (float[B, 2] pooled, int64[B] same, float[B, 1] picked)
    <float[3, 1] table = {10, 20, 30}, int64[1] axis = {1}, double cut = {0.1}> {
        pooled = ReduceMax <keepdims = 0> (tracks, axis)
        same = Identity(kind)
        row = Gather(table, kind)
        is_heavy = Greater(mass, cut)
        both = And(flag, is_heavy)
        other = Neg(row)
        picked = Where(both, row, other)
    }"""


@pytest.fixture
def write(tmp_path):
    return lambda *text, **settings: saved(parsed(*text, **settings), tmp_path)


def mixed_events(count=11):
    random = np.random.default_rng(0)
    mass = random.choice([0.1, np.nextafter(0.1, 1)], count)
    numbers = [random.integers(-3, 3, count), random.integers(0, 2, count), mass]
    return np.column_stack([random.normal(size=(count, 6)), *numbers])


@pytest.mark.parametrize("batch", ["B", "1", "4"])
@pytest.mark.parametrize("heads", [None, ["picked", "same"]])
def test_inputs_of_each_type_in_koza_and_in_the_native_scorer(batch, heads, write):
    path = write(MIXED_TYPES.replace("[B", f"[{batch}"))
    options, events = {"shapes": {"tracks": (3, 2)}, "heads": heads}, mixed_events()
    model = assert_holds(path, events, **options)
    assert model.outputs == (heads or ["pooled_0", "pooled_1", "picked"])
    expected = in_runtime(path, events, **options)
    events[5, 6], expected[5] = 3, np.nan  # beyond the table
    assert np.array_equal(scorer(path, Options(**options)).score(events), expected, equal_nan=True)
    assert np.isnan(model.predict(events)[5, model.outputs.index("picked")])


def test_the_native_scorer_orders_zipmap_by_column_and_keeps_the_second(write):
    path = write("""(float[N, 2] x) => (seq(map(string, float)) y) {
        p = Softmax(x)
        y = ai.onnx.ml.ZipMap <classlabels_strings = ["ttbar", "signal"]> (p) }""")
    events = np.float32([[0, 1], [2, 0]])
    expected = 1 / (1 + np.exp([[-1], [2]]))
    assert_same_scores(formats.by_name("onnx").native(path).score(events), expected, 1e-6)
    assert_same_scores(koza.load(path).predict(events), expected, 1e-6)


def test_the_native_scorer_says_why_it_rejects_every_event(write):
    path = write("(float[N, 2] x) => (float[] y) <int64[1] i = {5}> { y = Gather <axis=1> (x, i) }")
    with pytest.raises(KozaError, match=r"(?s)ONNX Runtime .* failed.*out of data bounds"):
        scorer(path).score(np.zeros((2, 2)))


def test_a_foreign_file_is_converted_and_validated_against_the_runtime(write, tmp_path):
    packed = tmp_path / "model.onnx.gz"
    packed.write_bytes(gzip.compress(write(LAYER).read_bytes()))
    koza.convert(packed, tmp_path / "network.json", ["a", "b"])
    result = koza.validate(packed, tmp_path / "network.json", variables=["a", "b"])
    assert result.passed
    assert "ONNX Runtime" in str(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, r"'tracks' has the shape \(\?, \?, 2\).*--shapes tracks=40x2"),
        ({"shapes": {"track": (3, 2)}}, "did you mean 'tracks'"),
        ({"shapes": {"tracks": (3, 3)}}, r"but it has \(\?, \?, 2\)"),
        ({"shapes": {"tracks": (10**6, 2)}}, "koza's limit is 100,000"),
        ({"shapes": {"tracks": (3, 2)}, "heads": ["pooling"]}, "did you mean 'pooled'"),
    ],
)
def test_wrong_options(options, message, write):
    with pytest.raises(KozaError, match=message):
        koza.load(write(MIXED_TYPES), **options)


def test_metadata_is_kept_and_changes_no_score(tmp_path):
    proto = parsed(LAYER)
    onnx.helper.set_model_props(proto, {"pt_mean": "40", "variables": "pt eta"})
    model = assert_holds(saved(proto, tmp_path))
    assert (model.metadata, model.variables) == ((("pt_mean", "40"), ("variables", "pt eta")), [])


def test_a_vector_without_an_axis_of_events_is_one_event(write):
    assert type(assert_holds(write(LAYER.replace("N, ", "")))) is Network


MIXING = {
    "ReduceMean": "m = ReduceMean(x, zero) y = Sub(x, m)",
    "ReduceMax": "m = ReduceMax(x, zero) b = Max(m, huge) y = Div(x, b)",
    "Softmax": "y = Softmax <axis = 0> (x)",
    "MatMul": "t = Transpose(x) s = MatMul(x, t) y = MatMul(s, x)",
    "order": "y = Slice(x, last, far, zero, last)",
    "size": "s = Size(x) n = Cast <to = 1> (s) y = Div(x, n)",
}
CONSTANTS = "int64[1] zero = {0}, int64[1] last = {-1}, int64[1] far = {-99}, float huge = {1e30}"


@pytest.mark.parametrize("culprit", MIXING)
def test_mixing_events_is_refused_unless_they_are_objects(culprit, write):
    path = write(f"(float[N, 2] x) => (float[N, 2] y) <{CONSTANTS}> {{ {MIXING[culprit]} }}")
    with pytest.raises(KozaError, match=f"{culprit}.* mixes the events"):
        koza.load(path)
    assert assert_holds(path, shapes={"x": (3, 2)}).n_inputs == 6


def test_a_weight_for_each_place_in_a_fixed_batch_is_refused(write):
    path = write("(float[3, 1] x) => (float[] y) <float[3, 1] w = {1, 2, 1}> { y = Mul(x, w) }")
    with pytest.raises(KozaError, match="mixes the events"):
        koza.load(path)


def test_the_axis_of_events_may_move_and_merge(write):
    body = """t = Transpose <perm = [1, 0, 2]> (x)  rows = Reshape(t, flat)  h = MatMul(rows, w)
        g = Relu(h)  back = Reshape(g, split)  y = ReduceSum <keepdims = 0> (back, zero)"""
    shapes = f"{WEIGHTS}, {CONSTANTS}, int64[2] flat = {{-1, 2}}, int64[3] split = {{3, -1, 2}}"
    assert_holds(write(f"(float[N, 3, 2] x) => (float[N, 2] y) <{shapes}> {{ {body} }}"))


def test_a_decision_sees_the_rounding_of_float32(write):
    path = write("""(float[N, 1] x) => (float[N, 1] y) <float a = {0.1}, float b = {1000}> {
        shifted = Add(x, b)  back = Sub(shifted, b)
        above = Greater(back, a)  y = Cast <to=1> (above) }""")
    events = np.linspace(0.0999, 0.1001, 101, dtype=np.float32)[:, None]
    scores = assert_holds(path, events).predict(events)
    assert (scores != (events > np.float32(0.1))).any()


def test_a_cut_on_a_sum_sees_its_rounding(write):
    path = write("""(float[N, 2] x) => (float[N, 1] y) <float a = {1}, int64[1] axis = {1}> {
        total = ReduceSum(x, axis)  above = Greater(total, a)  y = Cast <to = 1> (above) }""")
    events = np.float32([[1, 1e-9], [1, 1e-6]])
    assert assert_holds(path, events).predict(events).tolist() == [[0], [1]]


def test_nan_is_taken_only_where_the_graph_provides_for_it(write):
    path = write(f"""(float[N, 1] a, float[N, 1] b) => (float[N, 2] y)
        <{WEIGHTS}, float c = {{4}}> {{
        is_missing = IsNaN(a)  filled = Where(is_missing, c, a)  x = Concat <axis = 1> (filled, b)
        h = MatMul(x, w)  y = Relu(h) }}""")
    model = assert_holds(path, np.float32([[np.nan, 1], [2, 3]]))
    assert (type(model), model.missing.takes_nan.tolist()) == (Network, [True, False])


def function(name, body):
    return f'<domain: "own", opset_import: ["": 18, "own": 1]> {name} (a) => (b) {{ {body} }}'


def test_functions_and_constant_branches_are_written_out(write):
    functions = function("Inner", "s = Sigmoid(a) b = Mul(a, s)") + function(
        "Outer", "b = own.Inner(a)"
    )
    graph = f"""(float[N, 2] x) => (float[N, 2] y) <{WEIGHTS}, bool is_training = {{0}}> {{
        y = If(is_training) <
            then_branch = t () => (float[N, 2] z) {{ z = Neg(x) }},
            else_branch = e () => (float[N, 2] z) {{ h = MatMul(x, w) z = own.Outer(h) }}> }}"""
    assert assert_holds(write(graph, functions=functions)).size.startswith("2-2 (swish)")


def test_the_refusal_lists_all_that_is_missing(write):
    path = write("""(float[N, 2] x, int64[N] edges) => (float[] y, float[N, 2] plain) {
        a = LSTM(x) b = QuantizeLinear(a) c = NonZero(b) d = Attention(c) e = Gather(d, edges)
        f = Det(e) y = own.Secret(f) plain = Relu(x) }""")
    with pytest.raises(KozaError) as refusal:
        koza.load(path)
    for part in [
        "attention (Attention)",
        "message passing (Gather by an index from the data)",
        "recurrent layers and loops (LSTM)",
        "quantised layers (QuantizeLinear)",
        "data-dependent shapes (NonZero)",
        "other operators (Det, own.Secret)",
    ]:
        assert part in str(refusal.value)
    assert koza.load(path, heads=["plain"]).n_outputs == 2


def one_step(body, constants="", functions=""):
    return parsed(f"(float[N, 2] x) => (float[] y) <{constants}> {{ {body} }}", functions=functions)


DOUBLING = function("F0", "b = Neg(a)") + "".join(
    function(f"F{i + 1}", f"c = own.F{i}(a) b = own.F{i}(c)") for i in range(40)
)
HUGE = "int64[2] n = {100000, 100000}"


@pytest.mark.parametrize(
    ("proto", "message"),
    [
        (one_step("y = own.F40(x)", functions=DOUBLING), f"limit is {MAX_OPERATORS:,}"),
        (one_step("y = own.F(x)", functions=function("F", "b = own.F(a)")), "calls itself"),
        (one_step("y = Tile(x, n)", HUGE), "past koza's limit"),
        (one_step("c = ConstantOfShape(n) y = Add(x, c)", HUGE), "past koza's limit"),
        (one_step("n = Cast <to = 7> (x) y = Reshape(x, n)"), "data-dependent shapes"),
        (one_step("y = Cast <to = 10> (x)"), "type float16"),
        (one_step("y = Dropout(x, p, on)", "float p = {0.5}, bool on = {1}"), "evaluation mode"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_refusals_are_quick(proto, message):
    start = time.process_time()
    with pytest.raises(KozaError, match=message):
        read_proto(proto, Options())
    assert time.process_time() - start < 2


@pytest.fixture
def with_external_weights(tmp_path):
    proto = parsed(LAYER)
    [weights] = proto.graph.initializer
    weights.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(weights), "w"))
    (folder := tmp_path / "model").mkdir()
    settings = {"save_as_external_data": True, "location": "weights.bin", "size_threshold": 0}
    onnx.save(proto, folder / "model.onnx", **settings)
    return folder / "model.onnx"


def test_external_weights_are_read_from_beside_the_model(with_external_weights):
    assert_holds(with_external_weights)
    weights = with_external_weights.with_name("weights.bin")
    weights.write_bytes(b"short")
    with pytest.raises(KozaError, match="too short"):
        koza.load(with_external_weights)
    weights.unlink()
    with pytest.raises(KozaError, match=r"'weights\.bin', which is missing"):
        koza.load(with_external_weights)


@pytest.mark.parametrize("way", ["relative", "absolute", "link"])
def test_external_weights_outside_the_folder_are_refused(way, with_external_weights, tmp_path):
    path = with_external_weights
    outside = path.with_name("weights.bin").rename(tmp_path / "weights.bin")
    path.with_name("link.bin").symlink_to(outside)
    proto = onnx.load(path, load_external_data=False)
    names = {"relative": "../weights.bin", "absolute": str(outside), "link": "link.bin"}
    proto.graph.initializer[0].external_data[0].value = names[way]
    for read in koza.load, scorer:
        with pytest.raises(KozaError, match="outside its folder"):
            read(saved(proto, path.parent))


def test_a_damaged_file_is_read_or_gets_a_koza_error(write):
    path = write(MIXED_TYPES.replace("T,", "3,"))
    content, random, n_refused = path.read_bytes(), np.random.default_rng(0), 0
    for trial in range(300):
        damaged = bytearray(content)
        damaged[random.integers(len(content))] = random.integers(128 if trial % 2 else 256)
        path.write_bytes(damaged[: random.integers(len(content))] if trial % 10 == 0 else damaged)
        try:
            koza.load(path)
        except KozaError:
            n_refused += 1
    assert n_refused > 150


def test_the_manual_lists_every_operator():
    manual = (Path(__file__).parents[3] / "docs" / "reading-onnx.md").read_text()
    assert [name for name in OPERATORS if f"`{name}`" not in manual] == []
