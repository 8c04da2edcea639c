"""The sweep draws its cases here, trains a model for each, and sets up the peers that score it."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from cpp_peers import onnx_runtime

import koza
from koza.model import Activation, Forest, Model, Network

N_TRAINING = 10_000
FORESTS = "XGBoost", "LightGBM", "CatBoost", "XGBoost", "random forest"
SAME_SHAPE_ONLY = "YDF"  # it reads no other library's models, so its scores are its own

Bound = Callable[[], np.ndarray]
Binder = Callable[[np.ndarray], Bound]
"""A binder prepares events outside the timing, and gives the call that scores them."""


class Case(NamedTuple):
    kind: str  # a library of forests, or a network's activation
    shape: tuple[int, ...]  # trees and depth (0 is unlimited; for LightGBM, leaves), or widths
    n_inputs: int = 28
    n_classes: int = 2
    batch: int = 16_384

    @property
    def is_forest(self) -> bool:
        return self.kind in FORESTS

    def __str__(self) -> str:
        shape = "-".join(map(str, self.shape))
        if self.is_forest:
            count, size = self.shape
            form = f"{size} leaves" if self.kind == "LightGBM" else f"depth {size or 'unlimited'}"
            shape = f"{count} × {form}"
        sizes = f"{self.n_inputs} inputs, {self.n_classes} classes, batch {self.batch}"
        return f"{self.kind} {shape}, {sizes}"


FIXED_CASES = [
    *(Case("XGBoost", shape) for shape in [(800, 3), (500, 6), (300, 8), (100, 12)]),
    Case("CatBoost", (500, 6)),
    Case("tanh", (17, 12, 5, 3)),
    Case("relu", (32, 16)),
    Case("relu", (64, 64, 64)),
    Case("tanh", (300,) * 4),
]


def drawn_cases(seed: int, count: int) -> list[Case]:
    """Draw so many forests, with the libraries in turn, and as many networks."""
    random = np.random.default_rng(seed)

    def between(low: int, high: int) -> int:
        return round(np.exp(random.uniform(np.log(low), np.log(high))))

    def case(kind: str, *shape: int) -> Case:
        n_classes = int(random.choice([2, 2, 2, 3, 5]))
        if kind in FORESTS and n_classes > 2:  # the count of trees stays as drawn
            shape = -(-shape[0] // n_classes) * n_classes, shape[1]
        return Case(kind, shape, between(5, 100), n_classes, 2 ** int(random.integers(8, 16)))

    shapes = {
        "XGBoost": lambda: (between(50, 800), int(random.integers(2, 13))),
        "LightGBM": lambda: (between(50, 500), between(8, 255)),
        "CatBoost": lambda: (between(100, 800), int(random.integers(4, 9))),
        "random forest": lambda: (between(20, 100), int(random.choice([0, 0, 6, 10, 15]))),
    }
    forests = [case(kind, *shapes[kind]()) for kind in (FORESTS * count)[:count]]
    return forests + [
        case(str(kind), *sorted(between(8, 256) for _ in range(random.integers(1, 5)))[::-1])
        for kind in random.choice(["relu", "relu", "tanh", "logistic"], count)
    ]


def sample(case: Case, higgs: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Further inputs are products of two variables; further classes divide the signal by a mass."""
    random = np.random.default_rng(0)
    first, second = random.integers(higgs.shape[1], size=(2, case.n_inputs))
    columns = np.hstack([higgs[:, ::-1], higgs[:, first] * higgs[:, second]])
    mass = higgs[:, -1] * random.normal(1, 0.3, len(higgs))
    edges = np.quantile(mass, np.arange(1, case.n_classes - 1) / (case.n_classes - 1))
    return columns[:, : case.n_inputs].copy(), labels * (1 + np.searchsorted(edges, mass))


def trained(case: Case, X: np.ndarray, y: np.ndarray) -> tuple[Model, dict[str, Binder]]:
    """Train the case's model, and give it as koza loads it, with its peers on one thread."""
    X, y = X[:N_TRAINING], y[:N_TRAINING]
    with warnings.catch_warnings(action="ignore"):
        fitted = _estimator(case).fit(X, y)
    model = koza.load(fitted, variables=[f"x{i}" for i in range(case.n_inputs)])
    if isinstance(model, Network):
        return model, _network_peers(model, fitted)
    peers = _forest_peers(case, model, fitted)
    if case.kind != "CatBoost":  # YDF grows no symmetric trees
        peers[SAME_SHAPE_ONLY] = _ydf(case, X, y)
    return model, peers


def binder(score: Callable[[np.ndarray], np.ndarray]) -> Binder:
    return lambda events: partial(score, events)


def _estimator(case: Case) -> Any:
    from catboost import CatBoostClassifier
    from lightgbm import LGBMClassifier
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from xgboost import XGBClassifier

    if not case.is_forest:
        epochs = 20 if sum(case.shape) < 300 else 4
        network = MLPClassifier(case.shape, case.kind, max_iter=epochs, random_state=0)
        return make_pipeline(StandardScaler(), network)
    count, size = case.shape
    if case.kind == "XGBoost":
        return XGBClassifier(n_estimators=_rounds(case), max_depth=size, learning_rate=0.05)
    if case.kind == "LightGBM":
        return LGBMClassifier(n_estimators=_rounds(case), num_leaves=size, verbose=-1)
    if case.kind == "CatBoost":
        return CatBoostClassifier(count, depth=size, verbose=0, allow_writing_files=False)
    return RandomForestClassifier(count, max_depth=size or None, random_state=0, n_jobs=-1)


def _rounds(case: Case) -> int:
    return case.shape[0] // (case.n_classes if case.n_classes > 2 else 1)


def _forest_peers(case: Case, forest: Forest, fitted: Any) -> dict[str, Binder]:
    import treelite

    peers = {"ONNX Runtime": binder(onnx_runtime.scorer(onnx_runtime.forest_proto(forest)))}
    if case.kind == "random forest":
        peers["scikit-learn"] = binder(fitted.set_params(n_jobs=1).predict_proba)
        # oneDAL takes no other, and stores each tree as a complete one.
        if case.n_classes == 2 and forest.trees.depth.max() <= 15:
            peers["oneDAL"] = _one_dal(treelite.sklearn.import_model(fitted))
        return peers
    if case.kind == "XGBoost":
        own = binder(fitted.set_params(n_jobs=1).get_booster().inplace_predict)
    elif case.kind == "LightGBM":
        own = binder(partial(fitted.booster_.predict, num_threads=1))
    else:

        def own(events: np.ndarray) -> Bound:  # CatBoost reads columns fastest
            return partial(fitted.predict_proba, np.asfortranarray(events), thread_count=1)

    return peers | {case.kind: own, "oneDAL": _one_dal(fitted)}


def _one_dal(fitted: Any) -> Binder:
    import daal4py

    daal4py.daalinit(1)
    with warnings.catch_warnings(action="ignore"):
        model = daal4py.mb.convert_model(fitted)
    return binder(model.predict_proba if model.is_classifier_ else model.predict)


def _ydf(case: Case, X: np.ndarray, y: np.ndarray) -> Binder:
    import ydf

    def columns(events: np.ndarray) -> dict[str, np.ndarray]:
        return {f"x{i}": column for i, column in enumerate(events.T.copy())}

    count, size = case.shape
    depth = size + 1 if size else -1  # YDF counts the leaves' level too
    if case.kind == "random forest":
        learner = ydf.RandomForestLearner(
            "y", num_trees=count, max_depth=depth, min_examples=1, winner_take_all=False
        )
    else:
        leaf_wise = {"growing_strategy": "BEST_FIRST_GLOBAL", "max_num_nodes": size}
        learner = ydf.GradientBoostedTreesLearner(
            "y",
            num_trees=_rounds(case),
            shrinkage=0.05,
            validation_ratio=0.0,
            early_stopping="NONE",
            num_candidate_attributes=3,  # only to train sooner
            **({**leaf_wise, "max_depth": -1} if case.kind == "LightGBM" else {"max_depth": depth}),
        )
    model = learner.train({**columns(X), "y": y}, verbose=0)
    return lambda events: partial(model.predict, columns(events), num_threads=1)


def _network_peers(network: Network, pipeline: Any) -> dict[str, Binder]:
    import torch

    torch.set_num_threads(1)
    functions = {
        Activation.RELU: torch.nn.ReLU(inplace=True),
        Activation.TANH: torch.nn.Tanh(),
        Activation.SIGMOID: torch.nn.Sigmoid(),
        Activation.SOFTMAX: torch.nn.Softmax(dim=1),
    }
    proto, module = onnx_runtime.network_proto(network), torch.nn.Sequential()
    for layer, (weights, bias) in zip(network.layers, onnx_runtime.folded(network), strict=True):
        linear = torch.nn.Linear(layer.n_inputs, layer.n_outputs)
        linear.load_state_dict({"weight": torch.tensor(weights), "bias": torch.tensor(bias)})
        module.extend([linear, functions[layer.activation]])
    return {
        "ONNX Runtime": binder(onnx_runtime.scorer(proto)),
        "scikit-learn": binder(pipeline.predict_proba),
        "PyTorch": binder(torch.inference_mode()(lambda x: module(torch.from_numpy(x)).numpy())),
    }
