"""The tests of the formats that live in ROOT files share these helpers."""

import functools
import time
import tracemalloc

import numpy as np

import koza
from koza.scorers.process import run
from koza.scorers.root import root_environment

CUTS = np.float32([-1.5, -0.1, 0, 0.3, 2])
_environment = functools.cache(root_environment)


def run_in_root(folder, declarations, body):
    (folder / "job.C").write_text(f"{declarations}\nvoid job() {{\n{body}\n}}\n")
    return run(["sh", "-c", 'cd "$0" && root -l -b -n -q job.C', folder], "ROOT", _environment())


def braces(values):
    return "{" + ", ".join(str(value).lower() for value in np.asarray(values).tolist()) + "}"


def nested_tree(random, depth=3, n_inputs=3):
    """Make a leaf's value, or (input, cut, flag, first child, second child)."""
    if not depth or (depth < 3 and random.random() < 0.2):
        return float(np.float32(random.normal(0, 0.3)))
    children = (nested_tree(random, depth - 1, n_inputs) for _ in range(2))
    split = int(random.integers(n_inputs)), float(random.choice(CUTS)), random.random() < 0.5
    return (*split, *children)


def nested_trees(count=6, seed=0):
    """One of the trees is a lone leaf."""
    random = np.random.default_rng(seed)
    return [0.25 if index == 1 else nested_tree(random) for index in range(count)]


def leaves_of(trees, events, goes_first):
    """Give (events, trees) leaves, for a test of an input's value, a cut and the flag."""

    def leaf(node, x):
        while isinstance(node, tuple):
            node = node[3] if goes_first(float(x[node[0]]), node[1], node[2]) else node[4]
        return node

    return np.array([[leaf(tree, x) for tree in trees] for x in events])


def edge_events(n_inputs=3, special=(np.nan, np.inf, -np.inf), count=400):
    """Each input is on a cut, a float32 beside one, or special."""
    beside = [np.nextafter(CUTS, np.float32(side)) for side in (-np.inf, np.inf)]
    values = np.concatenate([CUTS, *beside, special], dtype=np.float32)
    return np.random.default_rng(1).choice(values, (count, n_inputs))


def assert_damage_is_refused(path, scratch, count=120, **options):
    """A damaged file gives a model or a KozaError, quickly and in little memory."""
    random, content, n_refused = np.random.default_rng(0), path.read_bytes(), 0
    koza.load(path, **options)
    for trial in range(count):
        at = int(random.integers(5, len(content) - 4))
        word = [b"\xff" * 4, b"\x7f\xff\xff\xf0", b"\0" * 4, random.bytes(1)][trial % 4]
        is_cut_short = trial % 10 == 0
        scratch.write_bytes(content[:at] + (not is_cut_short) * (word + content[at + len(word) :]))
        start = time.process_time()
        tracemalloc.start()
        try:
            koza.load(scratch, **options)
        except koza.KozaError:
            n_refused += 1
        finally:
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        assert peak < 100 << 20, (at, word)
        assert time.process_time() - start < 5, (at, word)
    assert n_refused > count // 10
