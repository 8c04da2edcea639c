"""Events and calls that the tests of training share."""

import awkward as ak
import numpy as np

import koza
from tests.support import names, toy_events


def labelled(count=600, n_classes=2, seed=0):
    """Columns x0 to x3, and the class y."""
    X, y = toy_events(count, 4, n_classes, seed)
    return {**dict(zip(names(4), X.T, strict=True)), "y": y}


def with_undefined(count=1500, marker=-999.0, seed=0):
    """The class shows only in the size of `eta`, which half of the events lack."""
    random = np.random.default_rng(seed)
    y = random.integers(2, size=count)
    eta = np.where(random.random(count) < 0.5, marker, random.normal(0, 0.1 + 0.5 * y))
    return {"eta": eta, "pt": 20 + random.exponential(30, count), "y": y}


def jets(count=400, seed=0):
    """Events like NanoAOD's, of which some have no jets. The mass tells a b jet."""
    random = np.random.default_rng(seed)
    counts = random.poisson(3, count)
    is_b = random.random(counts.sum()) < 0.2
    lists = {
        "Jet_pt": (20 + random.exponential(40, len(is_b))).astype(np.float32),
        "Jet_mass": random.normal(5 + 2 * is_b).astype(np.float32),
        "Jet_flavour": (5 * is_b).astype(np.int32),
    }
    return {
        "event": 1000 + np.arange(count),
        "met": random.exponential(30, count),
        **{name: ak.unflatten(values, counts) for name, values in lists.items()},
    }


def sample_of(trainer, fold=None):
    return (trainer._only_run or trainer._new_run(fold)).stages[-1].objective.sample


def train(events, formula="y ~ *", layers=(6, 3), **settings):
    quick = {"epochs": 8, "pretrain_epochs": 1, "batch_size": 20, "verbose": False}
    return koza.train(events, formula, layers, **{**quick, **settings})


def weights_of(network):
    return np.concatenate([np.append(layer.weights, layer.bias) for layer in network.layers])


def auc(network, events):
    return koza.roc_curve(events["y"], network.predict(events)).auc
