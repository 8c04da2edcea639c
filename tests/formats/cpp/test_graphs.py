import re
from dataclasses import replace

import numpy as np
import pytest

from koza.formats.cpp import FORMAT
from koza.model import Missing, Trees
from koza.model import building as b
from koza.model.arrays import step_down, step_up, to_float32
from koza.model.description import Reference
from koza.model.functions import FUNCTIONS
from koza.model.operators import apply
from koza.model.precision import FLOAT32_NODES, float32_range
from koza.model.switch import Switch
from tests.formats.cpp import zoo
from tests.formats.cpp.programs import SANITIZED, SIMULATED, SIMULATED_KERNELS, run_cpp, score_all
from tests.graphs import arity, every_function, graph_of, random_events, random_graph
from tests.support import random_forest, random_network, random_tree

FAST_MATH = ["-O2", "-ffast-math", "-march=native"]


def assert_all_right(cases, folder, tolerance=1e-5, **build):
    """Each case is a model and its events. All go into one program."""
    for name, (model, events) in cases.items():
        rows = to_float32(events)
        scores = model.predict(rows)
        known = np.flatnonzero(np.isfinite(scores).all(axis=1))[:4] if name != "table" else [0]
        reference = Reference(rows[known], np.nan_to_num(scores[known]), "koza")
        FORMAT.write(replace(model, reference=reference), folder / f"{name}.h")
    found = score_all(folder, {name: events for name, (_, events) in cases.items()}, **build)
    for name, (model, events) in cases.items():
        _, self_test, scores = found[name]
        assert self_test == "passes" or name == "table", name
        for batched in scores:
            expected = model.predict(events)
            np.testing.assert_allclose(batched, expected, tolerance, tolerance, err_msg=name)
            if "-ffast-math" not in build["flags"]:
                np.testing.assert_array_equal(batched, scores[0], err_msg=name)


def layer(random, x, width):
    weights = np.float32(random.normal(0, x.shape[-1] ** -0.5, (width, x.shape[-1])))
    return b.dense(x, weights, np.float32(random.normal(0, 0.3, width)))


@pytest.mark.parametrize(
    ("seeds", "compiler", "flags"),
    [
        (range(2), "g++", ["-O2"]),
        ([3], "clang++", ["-O1", *SANITIZED]),
        (range(6, 12), "g++", ["-DKOZA_FORCE_PORTABLE"]),
        ([4, 5], "aarch64-clang++", ["-O2"]),
    ],
    ids=["g++", "clang++ sanitized", "portable", "Arm"],
)
def test_random_graphs_get_their_scores_alone_and_in_batches(seeds, compiler, flags, tmp_path):
    graphs = {f"graph{seed}": random_graph(seed) for seed in seeds}
    cases = {name: (graph, random_events(graph)) for name, graph in graphs.items()}
    assert_all_right(cases, tmp_path, compiler=compiler, flags=flags)


def test_every_function_means_what_it_does_in_numpy(tmp_path):
    values = [0, -0.0, 1, -1, 0.5, 2.5, -0.3, 0.7, 3, -7, 1e-40, 40, 1e30, np.inf, -np.inf, np.nan]
    events = np.stack(np.meshgrid(values, values, values[1::3]), axis=-1).reshape(-1, 3)
    # Where numpy takes the remainder in 64-bit integers, it has no answer for larger numbers.
    graph = every_function([name for name in FUNCTIONS if name != "integer_remainder"])
    cases = {
        "table": (replace(graph, takes_doubles=True), events),
        "whole": (every_function(["integer_remainder"]), events[(events != 1e30).all(axis=1)]),
        "zero": (graph_of(1.0 / apply("remainder", b.input_row(2), [3.0, -3.0])), events[:, :2]),
    }
    assert_all_right(cases, tmp_path, 1e-14, flags=["-O1"])


def test_every_function_that_may_run_in_float_does_so_correctly(tmp_path):
    random = np.random.default_rng(0)
    row = b.input_row(5)
    x, y = layer(random, row, 3), layer(random, row, 3)
    flags = apply("less", b.take(row, [0, 1, 2]), 0)
    operands = {"divide": (x, 3.0), "where": (flags, x, y)}
    outputs = [
        apply(name, *operands.get(name, (x, y)[: arity(name)]))
        for name in FLOAT32_NODES
        if name in FUNCTIONS
    ]
    outputs += [b.reduce(each, b.reshape(x * y, (3, 1)), [0]) for each in ("sum", "min", "max")]
    graph = graph_of(b.concatenate(outputs))
    assert {node.kind for node in float32_range(graph).nodes} == {"dense", *FLOAT32_NODES}
    events = random.normal(size=(200, 5)).astype(np.float32)
    assert_all_right({"floats": (graph, events)}, tmp_path, 3e-6, flags=["-O2"])


def deep_set(n_objects):
    """Its padding is not masked, so that the sum adds the same number thousands of times."""
    random = np.random.default_rng(0)
    objects = b.split_row({"objects": (n_objects, 4)})["objects"]
    kinds = b.lookup(b.take(objects, 3, axis=1), random.normal(size=(3, 2)))
    encoded = layer(random, b.concatenate([b.take(objects, [0, 1, 2], axis=1), kinds], 1), 19)
    mean = b.reduce("mean", apply("tanh", layer(random, apply("relu", encoded), 9)), [0])
    events = random.normal(size=(30, n_objects, 4)) * (random.random((30, n_objects, 1)) < 0.3)
    events[..., 3] = random.integers(3, size=(30, n_objects))
    events[0, 0, 3], events[1, 5, 0], events[2] = 3, np.nan, 0
    return graph_of(layer(random, mean, 2)), events.reshape(30, -1).astype(np.float32)


def image():
    """It has its channels first, as PyTorch's do."""
    random = np.random.default_rng(0)
    x = b.rearrange(lambda a: a.transpose(1, 2, 0), b.split_row({"x": (2, 12, 10)})["x"])
    for filters, stride in (3, 1), (20, 2):
        kernel = random.normal(0, 0.3, (3, 3, x.shape[-1], filters))
        x = b.convolve(b.pad(x, [(1, 1), (1, 1), (0, 0)]), kernel, 0.1, (stride, 1), (1, 1))
        x = apply("relu", x)
    padded = b.pad(x, [(0, 1), (1, 0), (0, 0)], -np.inf)
    pooled = b.reduce("max", b.windows(padded, (3, 2), (2, 2), (1, 1)), [-2])
    graph = graph_of(layer(random, b.reshape(pooled, -1), 3))
    return graph, random.normal(size=(100, 240)).astype(np.float32)


def test_large_graphs_run_in_float_within_the_stack_and_without_huge_tables(tmp_path):
    cases = {"objects": deep_set(4500), "image": image()}
    assert_all_right(cases, tmp_path, flags=["-O2", "-Wstack-usage=140000"])
    for name in cases:
        text = (tmp_path / f"{name}.h").read_text()
        assert "runs_in_float = true" in text
        assert len(text[text.index("known_scores[") :]) < 300_000


@pytest.mark.parametrize("kernel", SIMULATED_KERNELS)
def test_rows_windows_and_sums_fit_the_widest_vectors(kernel, tmp_path):
    cases = {"objects": deep_set(11), "image": image()}
    flags = ["-O1", *SANITIZED, *SIMULATED, f"-DKOZA_FORCE_{kernel.upper()}"]
    assert_all_right(cases, tmp_path, compiler="clang++", flags=flags)


def on_the_cuts(trees, random, others):
    """Doubles on the cuts, and one step to either side."""
    cuts = trees.double_cut[~trees.is_leaf]
    values = [cuts, step_down(cuts), step_up(cuts), np.tile(others, 9)]
    return random.choice(np.concatenate(values), (400, 4))


def forest_in_double(draw_cuts, others=(), **changes):
    random = np.random.default_rng(0)
    trees = [random_tree(random, 4, 3) for _ in range(40)]
    trees = [tree._replace(threshold=draw_cuts(random, len(tree.left))) for tree in trees]
    joined = Trees.join(trees, left_if="<=", in_double=True)
    return random_forest(trees=joined, **changes), on_the_cuts(joined, random, others)


def after_arithmetic():
    """Each event lies on a cut, after steps that a fused or a reordered operation would change."""
    random = np.random.default_rng(0)
    row = b.input_row(2)
    x, y = b.take(row, [0]), b.take(row, [1])
    column = (x * y + 0.1) / 3.0 + apply("float32", x * 0.7) - y
    events = random.normal(size=(200, 2))
    edges = np.sort(graph_of(column, takes_doubles=True).predict(events).ravel())
    edges = np.column_stack([edges, np.nextafter(edges, np.inf)]).ravel()
    return graph_of(b.bin_number(column, edges), takes_doubles=True), events


def unscored_branches():
    """Each branch has its own rules for NaN, and some events have no branch."""
    row = b.input_row(5)
    branches = random_forest(), random_forest(1, missing=zoo.MIXED)
    hidden = apply("maximum", apply("relu", b.take(row, [0])), -1.0)
    switch = Switch((b.take(row, 4), b.take(row, np.arange(4))), branches)
    graph = graph_of(b.concatenate([switch, hidden]), missing=Missing.routed(5, learned=False))
    random = np.random.default_rng(0)
    events = random.choice([0.3, -1, 0.5, 2, np.nan, -999], (300, 5))
    events[:, 4] = random.choice([0, 0, 1, 1, 2, -1, 0.5, np.nan], 300)
    return graph, events.astype(np.float32)


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        ("g++", ["-O3", "-march=native"]),
        ("g++", FAST_MATH),
        ("clang++", FAST_MATH),
        ("aarch64-g++", ["-O2", "-ffp-contract=fast"]),
    ],
    ids=["fused products", "g++ fast math", "clang++ fast math", "fused products on Arm"],
)
def test_doubles_and_computed_values_fall_on_the_right_side_of_each_cut(compiler, flags, tmp_path):
    extremes = [-np.inf, -1e300, -1e-320, 0, 1e-40, 1e300, np.inf]
    sentinel = Missing.routed(4, learned=True, sentinel=-999)
    apart = forest_in_double(lambda r, n: r.normal(size=n), [np.nan, -999.00001], missing=sentinel)
    cases = {
        "apart": apart,
        "timestamps": forest_in_double(lambda r, n: 1.7e9 + r.integers(99, size=n) + 0.5),
        "extreme": forest_in_double(lambda r, n: r.choice(extremes, n)),
        "rounding": (zoo.extreme_cuts(), np.tile([[1e-46, 8e-46, -1e-40, 3.5e38]], (40, 1))),
        "arithmetic": after_arithmetic(),
        "branches": unscored_branches(),
    }
    assert_all_right(cases, tmp_path, 1e-9, compiler=compiler, flags=flags)


def test_a_network_scales_doubles_unrounded_only_if_its_source_does(tmp_path):
    network = random_network(shift=np.full(4, 1e9), scale=np.full(4, 0.1))
    events = 1e9 + 10 * np.random.default_rng(0).normal(size=(100, 4))
    exact = replace(network, takes_doubles=True)
    assert np.abs(exact.predict(events) - network.predict(events)).max() > 1e-2
    cases = {"exact": (exact, events), "rounded": (network, events)}
    assert_all_right(cases, tmp_path, flags=["-O2"])


def behind_tables(in_double, in_table):
    """Trees cut on three inputs, and on 400 columns that two of them look up."""
    random, row = np.random.default_rng(0), b.input_row(3)
    tables = (in_table(random.normal(size=(5, width))) for width in (399, 1))
    parts = [b.lookup(b.take(row, index), table) for index, table in enumerate(tables)]
    columns = b.concatenate([row, *parts])
    trees = [random_tree(random, width, 4) for width in [3, columns.size] * 30]
    joined = Trees.join(trees, left_if="<", in_double=in_double)
    missing = Missing.routed(3, learned=True)
    graph = graph_of(b.sum_trees(columns, joined, 1), takes_doubles=True, missing=missing)
    cuts = joined.cuts_for(np.float64)[~joined.is_leaf & (joined.feature == 2)].astype(float)
    events = random.uniform(-1.5, 6, (700, 3))
    events[:, 2] = random.choice([*cuts, *step_down(cuts), np.nan], 700)
    return graph, events


@pytest.mark.parametrize("flags", [["-O1", *SANITIZED], FAST_MATH], ids=["sanitized", "fast"])
def test_wide_rows_for_trees_are_only_as_narrow_as_their_cuts_allow(flags, tmp_path):
    cases = {}
    for name, in_double, in_table in [
        ("floats", False, np.float64),
        ("numbers", True, np.float32),
        ("doubles", True, np.float64),
    ]:
        graph, events = behind_tables(in_double, in_table)
        cases |= {name: (graph, events), f"{name}_of_floats": (graph, to_float32(events))}
    assert_all_right(cases, tmp_path, 1e-12, compiler="clang++", flags=flags)
    copies = {name: "copy_row<399>" in (tmp_path / f"{name}.h").read_text() for name in cases}
    assert list(copies.values()) == [True] * 4 + [False] * 2


def test_fast_math_keeps_nan_in_an_input_that_is_scaled_by_zero(tmp_path):
    cases = {}
    for width in 2, 4, 7:
        network = random_network(widths=(width, 8, 1), scale=np.arange(width)[::-1])
        events = np.random.default_rng(0).normal(size=(100, width)).astype(np.float32)
        events[::9, -1] = np.nan
        cases[f"of{width}"] = network, events
    assert_all_right(cases, tmp_path, flags=FAST_MATH)


def test_many_headers_with_wide_rows_fit_into_the_static_storage_of_one_program(tmp_path):
    """Each would reserve 64 MiB for itself, and the linker refuses more than 2 GiB."""
    graph, events = behind_tables(False, np.float32)
    rows = to_float32(events[:1])
    graph = replace(graph, reference=Reference(rows, graph.predict(rows), "koza"))
    names = [f"model{index}" for index in range(3)]
    for name in names:
        FORMAT.write(graph, tmp_path / f"{name}.h")
    lines = [f'#include "{name}.h"' for name in names] + [
        'extern "C" char edata, end;',
        "int main() {",
        "  const float x[300] = {};",
        "  double y[100];",
        *(f"  {name}::predict(x, y, 100);" for name in names),
        '  std::printf("%td", &end - &edata);',
        "}",
    ]
    assert 2**25 < int(run_cpp(tmp_path, "\n".join(lines))) < 2**26 + 2**20


def test_a_thread_never_waits_for_a_room_of_a_kind_that_it_holds(tmp_path):
    """With one room of each kind, a single thread shows what would befall a great many."""
    row, missing = b.input_row(300), Missing.routed(300, learned=True)
    model = random_network(widths=(300, 2, 1), fill=np.zeros(300), missing=missing)
    rows, models = np.zeros((1, 300), np.float32), {"network": model}
    for _ in range(2):
        models["switches"] = model = graph_of(Switch((b.take(row, 0), row), (model,)))
    lines = ["#include <unistd.h>", "int main() {", "  alarm(20);", "  static double x[30000];"]
    for name, model in models.items():
        path, reference = tmp_path / f"{name}.h", Reference(rows, model.predict(rows), "koza")
        FORMAT.write(replace(model, reference=reference), path)
        text, count = re.subn(r"64 << 20|64 \* 1024", "0", path.read_text())
        assert count == 2
        path.write_text(text)
        lines = [f'#include "{name}.h"', *lines, f"  {name}::predict(x, x + 29000, 96);"]
    run_cpp(tmp_path, "\n".join([*lines, "}"]))
