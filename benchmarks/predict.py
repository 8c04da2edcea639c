"""`predict` beside the frameworks' own, on one thread and on all.

The models are trained on HIGGS events. Each scores 100,000 varied events, and one event a call.
XGBoost is asked through `inplace_predict`, its fastest call.
"""

import tracemalloc
from collections.abc import Callable
from typing import Any

import lightgbm
import numba
import numpy as np
import xgboost
from sklearn import ensemble
from threadpoolctl import threadpool_limits
from timing import best_times, cases_folder, compare, heading, higgs, row, varied

import koza

events, labels, _ = higgs(cases_folder(__doc__))
many = varied(events, 100_000)
X, y = events[:10_000], labels[:10_000]
N_CORES = numba.config.NUMBA_NUM_THREADS

# The title, the model, and the goal on many events.
MODELS: list[tuple[str, Any, float | None]] = [
    ("XGBoost, 800 × depth 3", xgboost.XGBClassifier(n_estimators=800, max_depth=3), 4),
    ("XGBoost, 500 × depth 6", xgboost.XGBClassifier(n_estimators=500, learning_rate=0.05), 4),
    ("XGBoost, 100 × depth 4", xgboost.XGBClassifier(n_estimators=100, max_depth=4), 4),
    ("XGBoost, 100 × depth 12", xgboost.XGBClassifier(n_estimators=100, max_depth=12), 1),
    (
        "gradient boosting, 300 × depth 3",
        ensemble.GradientBoostingClassifier(n_estimators=300, max_features=0.3),
        4,
    ),
    (
        "gradient boosting, 200 × depth 6",
        ensemble.GradientBoostingClassifier(n_estimators=200, max_depth=6, max_features=0.3),
        4,
    ),
    (
        "histogram boosting, 200 × depth 6",
        ensemble.HistGradientBoostingClassifier(max_iter=200, max_depth=6, early_stopping=False),
        4,
    ),
    ("random forest, 100 unlimited", ensemble.RandomForestClassifier(), 1),
    ("LightGBM, 200 × 31 leaves", lightgbm.LGBMClassifier(n_estimators=200, verbose=-1), None),
]


def own_predict(model: Any, n_threads: int) -> Callable[[np.ndarray], object]:
    if "n_jobs" in model.get_params():
        model.set_params(n_jobs=n_threads)
    if isinstance(model, xgboost.XGBModel):
        return model.get_booster().inplace_predict
    if isinstance(model, lightgbm.LGBMModel):
        return lambda events: model.booster_.predict(events, num_threads=n_threads)
    return model.predict_proba


def race(title: str, model: Any, given: np.ndarray, n_threads: int, goal: float | None) -> None:
    numba.config.NUMBA_NUM_THREADS = n_threads
    ours, theirs = koza.load(model).predict, own_predict(model, n_threads)
    rivals = {"koza": lambda: ours(given), "own": lambda: theirs(given)}
    with threadpool_limits(n_threads):
        times = best_times(rivals, 5 if len(given) > 1 else 100, pause=0.05 * (n_threads > 1))
    compare(title, times["koza"], "its own", times["own"], goal)


def cost(model: Any, given: np.ndarray) -> tuple[float, int]:
    """The seconds of `predict`, and the peak bytes that loading and scoring allocate."""
    tracemalloc.start()
    (predict := koza.load(model).predict)(given)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return best_times({"koza": lambda: predict(given)})["koza"], peak


heading("predict")
for title, model, goal in MODELS:
    model.fit(X, y)
    race(f"{title}; one thread", model, many, 1, goal)
    race(f"{title}; {N_CORES} threads", model, many, N_CORES, goal)
    race(f"{title}; one event", model, many[:1], 1, 1)

numba.config.NUMBA_NUM_THREADS = 1
few_trees = xgboost.XGBClassifier(n_estimators=80, max_depth=3).fit(X, y)
time, memory = cost(few_trees, many)
for what, larger in (
    ("trees", cost(MODELS[0][1], many)),
    ("events", cost(few_trees, np.tile(many, (10, 1)))),
):
    growth = larger[0] / time, larger[1] / memory
    cell = "{:.1f} times the time, {:.1f} times the memory".format(*growth)
    row(f"ten times the {what}", cell, goal="about 10", met=max(growth) < 13)
