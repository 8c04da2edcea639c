"""The C++ header beside XGBoost, ONNX Runtime, tl2cgen, TMVA::Reader and lwtnn.

Models are trained on the HIGGS events, and score 16,384 varied events on one thread. The header is
compiled at plain -O2. XGBoost, ONNX Runtime and tl2cgen get all events in one batch, and take turns
with koza; the least of 9 times counts. TMVA::Reader and lwtnn take 2,048 events, one a call, in
programs of their own; lwtnn is called without its maps of names, and needs KOZA_LWTNN. Every peer's
scores are held to koza's. The first run takes about five minutes longer, while tl2cgen compiles.
"""

import warnings
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import treelite
from cpp_peers import onnx_runtime
from cpp_peers.compiled import time_lwtnn, time_tmva, tl2cgen_call
from cpp_peers.header import Header
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits
from timing import best_times, cases_folder, compare, duration, heading, higgs, row, varied
from xgboost import XGBClassifier

import koza
from koza.errors import ScorerUnavailable
from koza.model import Model

N_EVENTS = 16_384
FORMS = {"single": "one event a call", "batch": "in batches"}

Calls = dict[str, Callable[[], np.ndarray]]
Timer = Callable[[Model, np.ndarray, Path], tuple[float, np.ndarray]]


class Race(NamedTuple):
    """Seconds an event."""

    koza: dict[tuple[str, str], float]  # by kernel and form; the chosen kernel comes first
    peers: dict[str, float]
    compile_time: float

    def report(self, job: str, kernel: str, peer: str, goals: dict[str, float | None]) -> None:
        for form, goal in goals.items():
            name = f"{job}, {kernel}, {FORMS[form]}"
            compare(name, self.koza[kernel, form], peer, self.peers[peer], goal)

    @property
    def kernels(self) -> list[str]:
        return list(dict.fromkeys(kernel for kernel, _ in self.koza))


def race(model: Model, events: np.ndarray, peers: Calls, alone: dict[str, Timer]) -> Race:
    expected = model.predict(events).ravel()
    with TemporaryDirectory() as name:
        folder = Path(name)
        koza.convert(model, folder / "tagger.h", check=False)
        chosen = Header(folder, model.n_outputs)
        slower = {"avx512": ["avx2", "portable"], "avx2": ["portable"]}.get(chosen.kernel, [])
        headers = [chosen, *(Header(folder, model.n_outputs, kernel) for kernel in slower)]
        ours = {(each.kernel, form): each.call(form, events) for each in headers for form in FORMS}
        calls = {**{str(key): call for key, call in ours.items()}, **peers}
        for call in calls.values():
            np.testing.assert_allclose(call().ravel(), expected, atol=1e-5)
        times = {name: time / len(events) for name, time in best_times(calls, 9).items()}
        peer_times = {name: times[name] for name in peers}
        for peer, time_peer in alone.items():
            try:
                seconds, scores = time_peer(model, events[:2048], folder)
            except ScorerUnavailable as error:
                row(peer, "not measured", str(error), met=False)
                continue
            np.testing.assert_allclose(scores, expected[: len(scores)], atol=1e-5)
            peer_times[peer] = seconds / len(scores)
    return Race({key: times[str(key)] for key in ours}, peer_times, chosen.compile_time)


def forest(job: str, fitted: Any, training: np.ndarray, goal: float | None) -> None:
    model = koza.load(fitted, variables=[f"x{i}" for i in range(training.shape[1])])
    events, is_headline = varied(training, N_EVENTS), goal == 4
    peers: Calls = {"ONNX Runtime": onnx_runtime.forest_call(model, events)}
    if isinstance(fitted, XGBClassifier):
        booster = fitted.get_booster()
        peers["XGBoost"] = lambda: booster.inplace_predict(events)
        imported = treelite.frontend.from_xgboost(booster)
    elif isinstance(fitted, LGBMClassifier):
        imported = treelite.frontend.from_lightgbm(fitted.booster_)
    else:
        imported = treelite.sklearn.import_model(fitted)
    peers["tl2cgen"] = tl2cgen_call(imported, training, events)
    found = race(model, events, peers, {"TMVA::Reader": time_tmva} if is_headline else {})
    best, fastest = found.kernels[0], min(peers, key=found.peers.__getitem__)
    for kernel in found.kernels:
        if kernel == "portable" and is_headline:
            found.report(job, kernel, "tl2cgen", dict.fromkeys(FORMS, 3))
        else:
            found.report(
                job, kernel, fastest, dict.fromkeys(FORMS, goal if kernel == best else None)
            )
    if "TMVA::Reader" in found.peers:
        found.report(job, best, "TMVA::Reader", dict.fromkeys(FORMS, 30))
    if is_headline:
        seconds = found.compile_time
        row(f"{job}, compiling", duration(seconds), goal="under 5 s", met=seconds < 5)


def network(mlp: MLPClassifier, training: np.ndarray, labels: np.ndarray, goal: float) -> None:
    fitted = make_pipeline(StandardScaler(), mlp).fit(training, labels)
    model = koza.load(fitted, variables=[f"x{i}" for i in range(training.shape[1])])
    job, events = model.size.split()[0], varied(training, N_EVENTS)
    peers = {"ONNX Runtime": onnx_runtime.network_call(model, events)}
    found = race(model, events, peers, {"lwtnn": time_lwtnn})
    for kernel in found.kernels:
        is_best = kernel == found.kernels[0]
        if "lwtnn" in found.peers:
            found.report(job, kernel, "lwtnn", {"single": 5 if is_best else None})
        found.report(job, kernel, "ONNX Runtime", {"batch": goal if is_best else None})


def main() -> None:
    events, labels, _ = higgs(cases_folder(__doc__))
    heading("The C++ header: forests, time an event")
    for n_trees, depth, goal in [(800, 3, 4), (500, 6, 4), (50, 3, 2)]:
        bdt = XGBClassifier(n_estimators=n_trees, max_depth=depth, learning_rate=0.05, n_jobs=1)
        forest(f"{n_trees} trees of depth {depth}", bdt.fit(events, labels), events, goal)
    deep = RandomForestClassifier(100, random_state=0).fit(events[:10_000], labels[:10_000])
    forest("100 trees of unlimited depth", deep, events, 1.5)
    leaf_wise = LGBMClassifier(n_estimators=300, num_leaves=63, n_jobs=1, verbose=-1)
    forest("300 leaf-wise trees of 63 leaves", leaf_wise.fit(events, labels), events, None)

    heading("The C++ header: networks, time an event")
    warnings.simplefilter("ignore", ConvergenceWarning)
    small = MLPClassifier(
        (17, 12, 5, 3), "logistic", learning_rate_init=0.01, max_iter=60, random_state=0
    )
    network(small, events[:, :8].copy(), labels, 2)
    network(MLPClassifier((300,) * 4, max_iter=5, random_state=0), events, labels, 1)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
