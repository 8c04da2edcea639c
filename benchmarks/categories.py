"""Categorical forests beside numeric ones of their size, and CatBoost's trees beside CatBoost.

Models are trained on the HIGGS events, with some variables binned and shuffled into categories. A
numeric forest is trained on the same columns with the same settings. All score 16,384 varied events
on one thread; the header is compiled at plain -O2, and the least of 9 times counts.
"""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import catboost
import numpy as np
import pandas as pd
from cpp_peers.header import Header
from lightgbm import LGBMClassifier
from threadpoolctl import threadpool_limits
from timing import best_times, cases_folder, compare, duration, heading, higgs, row, varied
from xgboost import XGBClassifier

import koza
from koza.model import Forest, Model
from koza.model.operators import SumTrees

N_EVENTS = 16_384
GOAL = 1.5
# The number of categories in each categorical input.
SHAPES = {"one of 4 categories": [4], "three of 3, 6 and 12": [3, 6, 12], "one of 40": [40]}

Calls = dict[str, Callable[[], np.ndarray]]


def with_categories(events: np.ndarray, like: np.ndarray, counts: list[int]) -> np.ndarray:
    """Turn the last columns, which tell the classes apart best, into codes without an order."""
    random, events = np.random.default_rng(0), events.copy()
    for column, count in enumerate(counts, -len(counts)):
        edges = np.quantile(like[:, column], np.arange(1, count) / count)
        events[:, column] = random.permutation(count)[np.searchsorted(edges, events[:, column])]
    return events


def as_table(events: np.ndarray, categorical: list[int]) -> pd.DataFrame:
    return pd.DataFrame(events).astype(dict.fromkeys(categorical, "category")).add_prefix("x")


def load(fitted: Any, events: np.ndarray) -> Model:
    return koza.load(fitted, variables=[f"x{i}" for i in range(events.shape[1])])


def calls_of(model: Model, events: np.ndarray, expected: np.ndarray) -> Calls:
    with TemporaryDirectory() as folder:
        koza.convert(model, Path(folder, "tagger.h"), check=False)
        header = Header(Path(folder), model.n_outputs)
    calls = {
        "predict": lambda: model.predict(events),
        "header, one event a call": header.call("single", events),
        "header, in batches": header.call("batch", events),
    }
    for call in calls.values():
        np.testing.assert_allclose(call().ravel(), expected, atol=1e-5)
    return calls


def race(job: str, numeric: Any, categorical: Any, events: np.ndarray, table: Any = None) -> None:
    """`table` holds the events for a model that was trained on pandas' categories."""
    plain, model = load(numeric, events), load(categorical, events)
    [sums] = [node for node in model.nodes if isinstance(node, SumTrees)]
    form = f"{sums.operands[0].size - model.n_inputs:,} is-in-set columns"
    if isinstance(model, Forest) and isinstance(plain, Forest):
        form = f"{len(model.trees.child) / len(plain.trees.child):.1f} times the nodes"
    ours = calls_of(
        model, events, categorical.predict_proba(events if table is None else table)[:, 1]
    )
    theirs = calls_of(plain, events, numeric.predict_proba(events)[:, 1])
    for name in ours:
        times = best_times({"categorical": ours[name], "numeric": theirs[name]}, 9)
        own, peer = (seconds / len(events) for seconds in times.values())
        cells = f"{job} ({form}), {name}", duration(own), f"numeric: {duration(peer)}"
        row(*cells, f"costs {own / peer:.1f}×", f"at most {GOAL}×", met=own <= GOAL * peer)


def categorical_forests(raw: np.ndarray, labels: np.ndarray) -> None:
    heading("Categorical forests, time an event")
    for shape, counts in SHAPES.items():
        training, events = (with_categories(x, raw, counts) for x in (raw, varied(raw, N_EVENTS)))
        inputs = list(range(raw.shape[1]))[-len(counts) :]
        types = ["c" if index in inputs else "q" for index in range(raw.shape[1])]
        for n_trees, depth in (400, 3), (200, 6):
            size = {"n_estimators": n_trees, "max_depth": depth, "learning_rate": 0.05, "n_jobs": 1}
            categorical = XGBClassifier(**size, enable_categorical=True, feature_types=types)
            fitted = (each.fit(training, labels) for each in (XGBClassifier(**size), categorical))
            race(f"XGBoost, {n_trees} trees of depth {depth}, {shape}", *fitted, events)
        # Fractions between pandas' categories are unseen, so these take more cuts than codes.
        known, table = (as_table(each, inputs) for each in (training, events))
        fitted = (LGBMClassifier(n_jobs=1, verbose=-1).fit(x, labels) for x in (training, known))
        race(f"LightGBM from pandas, 100 trees of 31 leaves, {shape}", *fitted, events, table)


def symmetric_trees(training: np.ndarray, labels: np.ndarray) -> None:
    heading("CatBoost's 500 symmetric trees of depth 6, time an event")
    fitted = catboost.CatBoostClassifier(500, depth=6, verbose=0, allow_writing_files=False)
    fitted.fit(training, labels)
    events = varied(training, N_EVENTS)
    pool = catboost.Pool(events)  # so that CatBoost's time is that of its C++
    calls = calls_of(load(fitted, events), events, fitted.predict_proba(pool)[:, 1])
    times = best_times(
        {**calls, "CatBoost": lambda: fitted.predict(pool, "Probability", thread_count=1)}, 9
    )
    for name in calls:
        own, peer = times[name] / N_EVENTS, times["CatBoost"] / N_EVENTS
        compare(name, own, "CatBoost, in one batch", peer, None if name == "predict" else 1)


if __name__ == "__main__":
    higgs_events, higgs_labels, _ = higgs(cases_folder(__doc__))
    with threadpool_limits(1):
        categorical_forests(higgs_events, higgs_labels)
        symmetric_trees(higgs_events, higgs_labels)
