"""The C++ header runs beside the peers that need a compiler: tl2cgen, TMVA::Reader and lwtnn.

sweep.py has the other peers. Models are trained on the HIGGS events, and score varied events on one
thread. The header is compiled at plain -O2. tl2cgen gets 16,384 events in one batch, and takes
turns with koza; the least of 9 times counts. TMVA::Reader and lwtnn take 2,048 events, one a call,
in programs of their own; lwtnn is called without its maps of names, and needs KOZA_LWTNN. Every
peer's scores are held to koza's.
"""

import warnings
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import treelite
from cpp_peers.compiled import time_lwtnn, time_tmva, tl2cgen_call
from cpp_peers.header import Header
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

N_EVENTS, N_ALONE = 16_384, 2048
FORMS = {"single": "one event a call", "batch": "in batches"}

Calls = dict[str, Callable[[], np.ndarray]]
Timer = Callable[[Model, np.ndarray, Path], tuple[float, np.ndarray]]


def race(job: str, fitted: Any, events: np.ndarray, peers: Calls, alone: dict[str, Timer]) -> None:
    model = koza.load(fitted, variables=[f"x{i}" for i in range(events.shape[1])])
    expected = model.predict(events).ravel()
    with TemporaryDirectory() as name:
        folder = Path(name)
        koza.convert(model, folder / "tagger.h", check=False)
        header = Header(folder, model.n_outputs)
        calls = {form: header.call(form, events) for form in FORMS} | peers
        for call in calls.values():
            np.testing.assert_allclose(call().ravel(), expected, atol=1e-5)
        times = {name: time / len(events) for name, time in best_times(calls, 9).items()}
        for peer, time_peer in alone.items():
            try:
                seconds, scores = time_peer(model, events[:N_ALONE], folder)
            except ScorerUnavailable as error:
                row(peer, "not measured", str(error), met=False)
                continue
            np.testing.assert_allclose(scores, expected[:N_ALONE], atol=1e-5)
            times[peer] = seconds / N_ALONE
    for peer in [name for name in times if name not in FORMS]:
        for form, words in FORMS.items():
            compare(f"{job}, {header.kernel}, {words}", times[form], peer, times[peer])
    seconds = header.compile_time
    row(f"{job}, compiling", duration(seconds), goal="under 10 s", met=seconds < 10)


def main() -> None:
    training, labels, _ = higgs(cases_folder(__doc__))
    events = varied(training, N_EVENTS)
    heading("The C++ header beside compiled peers: time an event")
    bdt = XGBClassifier(n_estimators=200, max_depth=4, n_jobs=1).fit(training, labels)
    tl2cgen = tl2cgen_call(treelite.frontend.from_xgboost(bdt.get_booster()), training, events)
    race("200 trees of depth 4", bdt, events, {"tl2cgen": tl2cgen}, {"TMVA::Reader": time_tmva})

    warnings.simplefilter("ignore", ConvergenceWarning)
    for widths, activation in ((17, 12, 5, 3), "logistic"), ((64, 64, 64), "relu"):
        mlp = MLPClassifier(widths, activation, max_iter=5, random_state=0)
        fitted = make_pipeline(StandardScaler(), mlp).fit(training, labels)
        job = "-".join(map(str, [training.shape[1], *widths, 1]))
        race(job, fitted, events, {}, {"lwtnn": time_lwtnn})


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
