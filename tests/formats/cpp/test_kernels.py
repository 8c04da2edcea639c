import re
from itertools import product

import numpy as np
import pytest

from koza.formats.cpp.tops import choose_tops
from koza.formats.cpp.walk import depths_of, find_slots
from koza.model import Activation, Forest
from koza.model.precision import float32_range
from tests.formats.cpp import zoo
from tests.formats.cpp.programs import (
    KERNELS,
    SANITIZED,
    SIMULATED,
    SIMULATED_KERNELS,
    score_all,
    write,
)
from tests.support import random_network

BUILDS = {
    "g++": {"compiler": "g++", "flags": ["-O2", "-Wstack-usage=450000"]},
    "clang++ sanitized": {"compiler": "clang++", "flags": ["-O1", *SANITIZED]},
    "Arm g++": {"compiler": "aarch64-g++", "flags": ["-O2"]},
    "simulated": {"compiler": "clang++", "flags": ["-O1", *SANITIZED, *SIMULATED]},
}
NATIVE = "g++", "clang++ sanitized"
ONLY_PORTABLE = {"no_cuts", "many_inputs"}
# Emulation is slow. These reach all code that is particular to Arm.
EMULATED = "all_sizes", "many_columns", "extreme_cuts", "symmetric", "large", "filled", "wide"
OTHER_BUILDS = ("portable", "Arm g++"), *product(SIMULATED_KERNELS, ["simulated"])


def forcing(kernel, build):
    return {**BUILDS[build], "flags": [*BUILDS[build]["flags"], f"-DKOZA_FORCE_{kernel.upper()}"]}


def results(models, folder, events_for=zoo.events_for, **build):
    events = {name: events_for(model) for name, model in models.items()}
    for name, model in models.items():
        write(model, folder / f"{name}.h")
    for name, (kernel, self_test, scores) in score_all(folder, events, **build).items():
        assert self_test == "passes", name
        yield name, kernel, scores, models[name].predict(events[name])


def finite_sums(model):
    """-ffast-math leaves arithmetic on infinities undefined. Forests do none."""
    events = zoo.events_for(model)
    return events if isinstance(model, Forest) else events[~np.isinf(events).any(axis=1)]


def assert_right(name, scores, expected, tolerance):
    for batched in scores:
        np.testing.assert_allclose(batched, expected, tolerance, tolerance, err_msg=name)


@pytest.mark.parametrize(("kernel", "build"), [*product(KERNELS, NATIVE), *OTHER_BUILDS])
def test_every_shape_of_model_gets_its_scores_alone_and_in_batches(kernel, build, tmp_path):
    forests = zoo.forests()
    models = {**forests, **zoo.networks()}
    if kernel != "portable":
        models = {name: model for name, model in models.items() if name not in ONLY_PORTABLE}
    if build == "simulated":
        models = {name: models[name] for name in ("multiclass", *zoo.networks())}
    elif build not in NATIVE:
        models = {name: models[name] for name in EMULATED}
    for name, used, scores, expected in results(models, tmp_path, **forcing(kernel, build)):
        assert used == kernel, name
        assert_right(name, scores, expected, 1e-9 if name in forests else 1e-5)
        for batched in scores:
            np.testing.assert_array_equal(batched, scores[0], err_msg=name)


@pytest.mark.parametrize(("kernel", "build"), [*product(KERNELS[1:], NATIVE[1:]), *OTHER_BUILDS])
def test_bytes_of_leaves_and_pieces_of_trees_add_up_to_the_last_bit(kernel, build, tmp_path):
    models = zoo.exact_forests()
    for name, _, scores, expected in results(models, tmp_path, **forcing(kernel, build)):
        assert_right(name, scores, expected, 0)
    headers = [(tmp_path / f"{name}.h").read_text() for name in models]
    assert re.findall(r"bytes_per_leaf = (\d)", "".join(headers)) == [*"1356445"]
    lanes = re.findall(r"lanes_for_leaf_bytes = (\d+)", "".join(headers))
    assert lanes == ["16"] * 5 + ["64"] * 2
    trees = models["pieces"].trees
    assert len(choose_tops(trees, find_slots(trees)).trees) > len(trees)


def on_the_edge(network, count):
    """Events within a few roundings of the edge of float's range, and then 2% to either side."""
    prepared, random = network.for_float32(), np.random.default_rng(0)
    [(centre, radius)] = float32_range(prepared).ellipsoids.values()
    directions = random.normal(size=(count, network.n_inputs))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    scaled = centre + radius * np.concatenate([directions * each for each in (1, 0.98, 1.02)])
    return np.float32(scaled / prepared.scale + prepared.shift)


@pytest.mark.parametrize(("kernel", "build"), [(KERNELS[-1], "g++"), *OTHER_BUILDS])
def test_the_edge_of_the_range_is_the_same_alone_in_batches_and_for_doubles(
    kernel, build, tmp_path
):
    network = random_network(widths=(23, 9), last=Activation.SOFTSIGN, takes_doubles=True)
    floats = on_the_edge(network, 200)
    events = {"floats": floats, "doubles": floats.astype(float)}
    for name in events:
        write(network, tmp_path / f"{name}.h")
    found = score_all(tmp_path, events, **forcing(kernel, build))
    alone, *others = np.concatenate([scores for *_, scores in found.values()])
    for scores in others:
        np.testing.assert_array_equal(scores, alone)
    errors = np.abs(alone - network.predict(floats)).max(axis=1)
    on_edge, inside, outside = (errors > 1e-12).reshape(3, -1).mean(axis=1)
    assert 0.05 < on_edge < 0.95
    assert (inside, outside) == (1, 0)
    assert errors.max() < network.tolerance


def test_large_trees_have_their_tops_scanned_and_small_ones_beside_them_are_scanned_whole():
    trees = zoo.some_too_large().trees
    trees, _, is_top, steps, _ = choose_tops(trees, find_slots(trees))
    n_splits, n_scanned = np.diff(trees.start) // 2, np.bincount(trees.owner, is_top)
    is_large, is_small = n_splits > 255, n_splits < 8
    assert is_large.any()
    assert (n_scanned[is_large] > 15).all()
    assert (steps[is_large] < depths_of(trees)[is_large]).all()
    np.testing.assert_array_equal(n_scanned[is_small], n_splits[is_small])


@pytest.mark.parametrize(("kernel", "build"), [*product(KERNELS, ["g++"]), *OTHER_BUILDS])
def test_activations_are_right_to_the_last_digits_of_a_float(kernel, build, tmp_path):
    folds = zoo.activations()
    write(folds, tmp_path / "each.h", fold_by="position")
    z = np.geomspace(1e-6, 200, 1000, dtype=np.float32)
    events = np.repeat(np.column_stack([z, -z]), len(folds), axis=0)
    *_, scores = score_all(tmp_path, {"each": events}, **forcing(kernel, build))["each"]
    for index, activation in enumerate(Activation):
        fold = slice(index, None, len(folds))
        expected = folds[index].predict(events[fold])
        # Far tails are small, and their exponent's rounding counts for more.
        for batched in scores:
            np.testing.assert_allclose(batched[fold], expected, 4e-7, 3e-8, err_msg=activation)


@pytest.mark.parametrize(
    ("compiler", "flags", "kernel"),
    [
        ("g++", ["-O3", "-ffast-math", "-march=native"], KERNELS[-1]),
        ("clang++", ["-O3", "-ffast-math", "-march=native", "-std=c++20"], KERNELS[-1]),
        ("g++", ["-O0", "-funsigned-char", *SANITIZED], KERNELS[-1]),
        ("aarch64-clang++", ["-O3", "-ffast-math"], "portable"),
        ("g++", ["-O1", "-DKOZA_NO_VECTORS"], "portable"),
    ],
    ids=[
        "g++ fast math",
        "clang++ fast math",
        "unoptimised",
        "Arm clang++ fast math",
        "no vectors",
    ],
)
def test_build_flags_spoil_neither_missing_values_nor_subnormal_cuts(
    compiler, flags, kernel, tmp_path
):
    every = {**zoo.forests(), **zoo.networks()}
    models = {
        name: every[name] for name in ("extreme_cuts", "multiclass", "large", "far_from_zero")
    }
    build = {"compiler": compiler, "flags": flags}
    for name, used, scores, expected in results(models, tmp_path, finite_sums, **build):
        assert used == kernel
        assert_right(name, scores, expected, models[name].tolerance)
