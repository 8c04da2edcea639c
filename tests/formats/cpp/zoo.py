"""Models that between them reach every path of the kernels."""

from dataclasses import replace

import numpy as np

from koza.model import Activation, Layer, Missing, ScoreKind, Tree, Trees
from koza.model.arrays import LARGEST
from koza.validation.probes import make_probes
from tests.support import random_forest, random_network, random_tree

NAN, TINY = np.nan, np.float32(1e-45)
EXTREMES = np.float32([-np.inf, -LARGEST, -1e-40, -TINY, -0.0, 0, TINY, 1e-40, LARGEST, np.inf])

# NaN and a sentinel; NaN and a range; NaN alone; a sentinel alone.
MIXED = Missing([True, True, True, False], [-999, -1e-35, NAN, 0.5], [-999, 1e-35, NAN, 0.5])


def routed(n_inputs=4):
    return Missing.routed(n_inputs, learned=True)


def with_trees(trees, **changes):
    return random_forest(trees=Trees.join(trees, left_if="<"), **changes)


def chain(depth):
    """A tree in which every split has a leaf on its left, and a higher cut on its right."""
    nodes = np.arange(2 * depth + 1)
    left = np.where((nodes % 2 == 0) & (nodes < 2 * depth), nodes + 1, -1)
    return Tree(
        0 * nodes, nodes / (depth + 1) - 1, left, left + 1, nodes % 3 == 0, np.sin(nodes)[:, None]
    )


def extreme_cuts():
    random = np.random.default_rng(0)
    trees = [random_tree(random, 4, 3) for _ in range(60)]
    cuts = [tree._replace(threshold=random.choice(EXTREMES, len(tree.left))) for tree in trees]
    return with_trees(cuts, missing=routed())


def lone_giant():
    """Small leaves must not be lost beside a huge one that few events reach."""
    random = np.random.default_rng(0)
    giant = chain(1)._replace(threshold=np.full(3, -np.inf), value=np.array([[0], [1e30], [0]]))
    return with_trees([giant, *(random_tree(random, 4, 2) for _ in range(9))])


def some_too_large():
    random = np.random.default_rng(0)
    trees = [random_tree(random, 4, depth) for depth in [11, *[3] * 20] * 14]
    return with_trees(trees, missing=MIXED)


def large(n_trees, **changes):
    """No tree fits into a byte's exits. They share their cuts, as those of histograms do."""
    random = np.random.default_rng(0)
    trees = [random_tree(random, 4, 9, split_chance=0.98, **changes) for _ in range(n_trees)]
    return [tree._replace(threshold=tree.threshold.round(1)) for tree in trees]


def symmetric():
    """As in CatBoost, all splits of a level are alike. The trees have any depth up to 8."""
    random, trees = np.random.default_rng(0), []
    for depth in random.integers(9, size=140):
        nodes = np.arange(2 ** (depth + 1) - 1)
        level = np.log2(nodes + 1).astype(int)
        left = np.where(level < depth, 2 * nodes + 1, -1)
        feature, cut = random.integers(4, size=9), random.normal(size=9)
        nan_left = random.random(9) < 0.5
        leaves = random.normal(0, 0.1, (len(nodes), 1))
        trees.append(Tree(feature[level], cut[level], left, left + 1, nan_left[level], leaves))
    return with_trees(trees, missing=MIXED)


def in_quanta(n_trees, depth, n_bits, n_outputs=1, n_inputs=4, split_chance=0.9, width=1):
    """Leaves are small multiples of 2^-40, whose sums are exact. Most have all their bits set."""
    random, trees = np.random.default_rng(0), []
    for index in range(n_trees):
        output = index % (n_outputs - width + 1)
        shape = {"output": output, "split_chance": split_chance, "leaf_width": width}
        tree = random_tree(random, n_inputs, depth, **shape)
        quanta = random.integers(2**n_bits, size=tree.value.shape)
        quanta[random.random(len(quanta)) < 0.5] = 2**n_bits - 1
        quanta[-1] = 0
        leaves = (quanta - 2 ** (n_bits - 1)) * 2.0**-40
        trees.append(tree._replace(value=leaves, threshold=tree.threshold.round(1)))
    return with_trees(
        trees,
        n_inputs=n_inputs,
        n_outputs=n_outputs,
        offset=np.zeros(n_outputs),
        link=Activation.LINEAR,
        score=ScoreKind.REGRESSION if n_outputs == 1 else ScoreKind.OUTPUTS,
        missing=routed(n_inputs),
    )


def exact_forests():
    """Their leaves are looked up as so many bytes, or their trees are scanned in pieces."""
    return {
        "one_byte": in_quanta(600, 2, 8, n_inputs=3),
        "three_bytes": in_quanta(300, 6, 24, n_outputs=3, n_inputs=9),
        "five_bytes": in_quanta(530, 5, 40, n_inputs=2),
        "six_bytes": in_quanta(41, 4, 46, n_inputs=5),
        "wide": in_quanta(300, 3, 30, n_outputs=4, width=3),
        "only_with_avx512": in_quanta(64, 8, 32, split_chance=0.99),
        "pieces": in_quanta(12, 9, 40, n_outputs=2, split_chance=0.97),
    }


def forests():
    """Most have so many trees that the vector kernels take single events too."""
    regression = {"link": Activation.LINEAR, "score": ScoreKind.REGRESSION}
    return {
        "thousands_of_trees": random_forest(n_trees=3001, depth=2, missing=MIXED, **regression),
        "all_sizes": random_forest(n_trees=250, depth=7, n_inputs=40, missing=routed(40)),
        "many_columns": random_forest(n_trees=1500, depth=3, n_inputs=120, missing=routed(120)),
        "multiclass": random_forest(n_trees=63, n_outputs=3, missing=MIXED),
        "wide_leaves": random_forest(n_trees=50, n_outputs=11, leaf_width=4),
        "many_outputs": random_forest(n_trees=80, depth=2, n_outputs=70),
        "extreme_cuts": extreme_cuts(),
        "symmetric": symmetric(),
        "lone_giant": lone_giant(),
        "largest_scanned": with_trees([chain(255), chain(256), chain(0)], missing=routed()),
        "deepest": with_trees([chain(1000), chain(256), chain(0)], missing=MIXED),
        "some_too_large": some_too_large(),
        "large": with_trees(large(43), missing=MIXED),
        "large_and_wide": with_trees(large(3, leaf_width=3), n_outputs=3),
        "no_cuts": random_forest(depth=0, link=Activation.EXP, score=ScoreKind.REGRESSION),
        "many_inputs": random_forest(n_trees=500, n_inputs=3000, missing=routed(3000)),
        "more_columns_than_a_byte": random_forest(n_trees=300, n_inputs=300),
        "many_cuts": random_forest(n_trees=17, depth=12, n_inputs=1, split_chance=1),
    }


def in_float32(network):
    """As Keras has its weights."""
    layers = [replace(each, weights=each.weights.astype("f4")) for each in network.layers]
    return replace(network, layers=tuple(layers))


def cancelling():
    """The difference of two sums that float32 cannot tell apart."""
    layers = Layer(np.ones((2, 4)), [1e6 + 0.01, 1e6], Activation.RELU), Layer([[1, -1]], [0])
    return random_network(layers=layers, score=ScoreKind.REGRESSION)


def networks():
    return {
        "filled": random_network(missing=MIXED, fill=[0.1, 1e6, -0.3, 2], hidden=Activation.TANH),
        "wide": in_float32(
            random_network(widths=(37, 403, 9, 130, 17, 3), last=Activation.SOFTMAX)
        ),
        "too_wide_for_blocks": random_network(widths=(2000, 3, 1)),
        "far_from_zero": random_network(shift=np.full(4, 123456.789), scale=np.full(4, 10.0)),
        "cancelling": cancelling(),
        "hidden_softmax": random_network(hidden=Activation.SOFTMAX),
    }


def activations():
    """Folds, each one activation of its input."""
    plain = {"widths": (2, 2), "shift": [0, 0], "scale": [1, 1], "score": ScoreKind.OUTPUTS}
    return [
        random_network(layers=(Layer.elementwise(2, activation=each, alpha=0.7),), **plain)
        for each in Activation
    ]


def events_for(model):
    """Probes, and the same with extreme values in them."""
    random = np.random.default_rng(0)
    probes = make_probes(model, max_cuts=400, n_spread=300).events
    odd = probes[random.integers(len(probes), size=200)]
    is_hit = random.random(odd.shape) < 1 / (model.n_inputs + 1)
    tokens = np.float32([*EXTREMES, NAN, -NAN, 30, -999, 1e5])
    return np.concatenate([probes, np.where(is_hit, random.choice(tokens, odd.shape), odd)])
