"""The tests of several frameworks share these assertions."""

import copy
import subprocess
import sys
from contextlib import suppress

import numpy as np

import koza
from koza.frameworks.keras.structures import parts_of
from koza.sources.reading import read_source
from koza.spec.options import Options
from koza.validation.probes import make_probes
from tests.support import assert_same_scores

_JUNK = [None, True, -1, 0, 2**70, 0.5, np.nan, "", "x", "9" * 9, [], [[1], 2], {}, {"config": 1}]


def assert_scores_as(predict, model, tolerance, X=None, **options):
    """koza's model, and the original that it would be validated against, score as `predict`."""
    source = read_source(model, Options(**options))
    events = make_probes(source.model, n_spread=100).events
    if X is not None:
        events = np.concatenate([events, X.astype(np.float32)])
    events = events[~source.model.missing.unscored(events)]
    expected = predict(events)
    assert_same_scores(source.model.predict(events), expected, tolerance)
    assert_same_scores(source.original().score(events), expected, tolerance)
    return source.model


def scores_without_frameworks(path, events):
    """Score in a Python in which no framework can be imported."""
    script = (
        "import sys\n"
        "blocked = 'xgboost', 'lightgbm', 'keras', 'tf_keras', 'tensorflow', 'sklearn'\n"
        "sys.modules.update(dict.fromkeys(blocked))\n"
        "import koza, numpy\n"
        "events = numpy.loadtxt(sys.stdin)\n"
        "numpy.savetxt(sys.stdout, koza.load(sys.argv[1]).predict(events))\n"
    )
    rows = "\n".join(" ".join(map(repr, row)) for row in events.tolist())
    command = [sys.executable, "-c", script, path]
    done = subprocess.run(command, input=rows, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return np.loadtxt(done.stdout.splitlines(), ndmin=2)


def damaged_bytes(content, count, alphabet=range(256)):
    """Make copies with a few bytes changed, or a stretch cut out."""
    random = np.random.default_rng(0)
    for _ in range(count):
        start = random.integers(len(content))
        junk = bytes(random.choice(list(alphabet), random.integers(4)).tolist())
        yield content[:start] + junk + content[start + random.choice([len(junk), len(junk), 40]) :]


def damaged_documents(document, count):
    """Make copies of parsed JSON with one value dropped or replaced."""
    random = np.random.default_rng(0)
    for _ in range(count):
        damaged = copy.deepcopy(document)
        holders = [part for _, part in parts_of(damaged) if isinstance(part, dict | list) and part]
        holder = holders[random.integers(len(holders))]
        keys = list(holder) if isinstance(holder, dict) else range(len(holder))
        key = keys[random.integers(len(keys))]
        if random.random() < 0.2:
            del holder[key]
        else:
            holder[key] = _JUNK[random.integers(len(_JUNK))]
        yield damaged


def count_refused(path, contents, **options):
    """Any other error than a `KozaError`, and any warning, fails the test."""
    n_refused = 0
    for content in contents:
        path.write_bytes(content)
        n_refused += 1
        with suppress(koza.KozaError):
            koza.load(path, **options)
            n_refused -= 1
    return n_refused
