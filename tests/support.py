"""Models, events and assertions that many tests share. It imports no framework."""

import numpy as np

from koza.model import (
    Activation,
    Forest,
    Layer,
    Missing,
    Network,
    Origin,
    ScoreKind,
    Tree,
    Trees,
    Variable,
)
from koza.model.description import DOUBLE_TOLERANCE
from koza.model.network import infer_score

AWKWARD_NAMES = ["jet1_b-tag", "pt/GeV", "a<b", "no", "Δφ", "*/"]


def names(count):
    return [f"x{index}" for index in range(count)]


def toy_events(count=400, n_inputs=4, n_classes=2, seed=0):
    """Float32 events of overlapping classes, and their labels from 0."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % n_classes
    centres = random.normal(0, 0.8, (n_classes, n_inputs))
    return (centres[labels] + random.normal(size=(count, n_inputs))).astype(np.float32), labels


def random_tree(random, n_inputs, depth, *, leaf_width=1, output=0, split_chance=0.85):
    depths, left = [0], []
    for level in depths:
        is_split = level < depth and random.random() < split_chance
        left.append(len(depths) if is_split else -1)
        depths += [level + 1] * (2 * is_split)
    left, size = np.array(left), len(left)
    return Tree(
        feature=random.integers(n_inputs, size=size),
        threshold=random.normal(size=size).astype(np.float32),
        left=left,
        right=left + 1,
        nan_left=random.random(size) < 0.5,
        value=random.normal(0, 0.2, (size, leaf_width)),
        output=output,
    )


def random_forest(
    seed=0, n_trees=12, depth=4, n_inputs=4, n_outputs=1, leaf_width=1, split_chance=0.85, **changes
):
    """A boosted classifier that refuses NaN, unless `changes` say otherwise."""
    random = np.random.default_rng(seed)
    shape = {"leaf_width": leaf_width, "split_chance": split_chance}
    trees = [
        random_tree(random, n_inputs, depth, output=i % (n_outputs - leaf_width + 1), **shape)
        for i in range(n_trees)
    ]
    fields = {
        "trees": Trees.join(trees, left_if="<"),
        "offset": random.normal(0, 0.2, n_outputs),
        "link": Activation.SIGMOID if n_outputs == 1 else Activation.SOFTMAX,
        "score": ScoreKind.BOOSTED if n_outputs == 1 else ScoreKind.MULTICLASS,
        "tolerance": DOUBLE_TOLERANCE,
    }
    return Forest(**{**_described(n_inputs), **fields, **changes})


def random_network(
    seed=0,
    widths=(4, 7, 5, 1),
    hidden=Activation.RELU,
    last=Activation.SIGMOID,
    alpha=1.0,
    **changes,
):
    random = np.random.default_rng(seed)
    activations = [hidden] * (len(widths) - 2) + [last]
    layers = tuple(
        Layer(random.normal(0, n**-0.5, (m, n)), random.normal(0, 0.3, m), activation, alpha)
        for n, m, activation in zip(widths, widths[1:], activations, strict=False)
    )
    fields = {
        "layers": layers,
        "shift": random.normal(size=widths[0]),
        "scale": random.uniform(0.5, 2, widths[0]),
        "score": infer_score(layers[-1]),
    }
    return Network(**{**_described(widths[0]), **fields, **changes})


def _described(n_inputs):
    return {
        "origin": Origin("tests", "1", "random"),
        "missing": Missing.refused(n_inputs),
        "inputs": tuple(map(Variable, names(n_inputs))),
    }


def assert_same_scores(actual, expected, tolerance):
    """The project's "same score": relative to the largest score where that is above 1."""
    expected = np.asarray(expected, float).reshape(len(expected), -1)
    allowed = tolerance * np.abs(expected[np.isfinite(expected)]).max(initial=1.0)
    assert np.shape(actual) == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=allowed)
