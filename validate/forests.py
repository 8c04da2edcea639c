"""Hold every kind of forest, freshly trained, to its own scores in real TMVA.

The folder holds events/higgs.root. Classifiers learn the label, or three classes of it and the
first jet's b-tag; regressors learn the last mass from the other variables. For categorical splits,
ranges of one mass stand in for particle types.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import catboost
import lightgbm
import numpy as np
import pandas as pd
import xgboost
from common import Table, folder_argument, higgs_events
from sklearn import ensemble, tree
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import koza

SMALL = {"n_estimators": 30, "random_state": 0}
LIGHT = {**SMALL, "verbose": -1}
SYMMETRIC = {**SMALL, "verbose": 0, "allow_writing_files": False}
COMPLETE = {"missing": "none"}
SENTINEL = -999.0


class Job(NamedTuple):
    task: str
    model: Any
    variant: str = ""
    options: dict[str, Any] | None = None
    refusal: str | None = None  # a word of the refusal, where TMVA cannot express the model


def jobs() -> Iterator[Job]:
    for task in ("binary", "multiclass"):
        yield Job(task, ensemble.GradientBoostingClassifier(**SMALL))
        yield Job(task, ensemble.HistGradientBoostingClassifier(max_iter=30))
        yield Job(task, ensemble.AdaBoostClassifier(**SMALL))
        # TMVA::Reader rejects NaN only for a binary classifier.
        yield Job(
            task, xgboost.XGBClassifier(**SMALL), options=None if task == "binary" else COMPLETE
        )
        yield Job(task, catboost.CatBoostClassifier(**SYMMETRIC))
        yield Job(task, lightgbm.LGBMClassifier(**LIGHT))
        averaged = "average" if task == "multiclass" else None
        for model in (
            ensemble.RandomForestClassifier(**SMALL),
            ensemble.ExtraTreesClassifier(**SMALL, max_depth=10),
            ensemble.BaggingClassifier(n_estimators=10, max_features=0.5, random_state=0),
            tree.DecisionTreeClassifier(random_state=0),
        ):
            yield Job(task, model, refusal=averaged)
    for model in (
        ensemble.GradientBoostingRegressor(**SMALL),
        ensemble.HistGradientBoostingRegressor(max_iter=30),
        ensemble.RandomForestRegressor(**SMALL, max_depth=8),
        ensemble.ExtraTreesRegressor(**SMALL, max_depth=8),
        ensemble.BaggingRegressor(n_estimators=3, random_state=0),
        tree.DecisionTreeRegressor(random_state=0),
        lightgbm.LGBMRegressor(**LIGHT),
        catboost.CatBoostRegressor(**SYMMETRIC),
    ):
        yield Job("regression", model)
    yield Job("regression", xgboost.XGBRegressor(**SMALL), options=COMPLETE)

    yield Job("binary", xgboost.XGBClassifier(**SMALL, booster="dart", rate_drop=0.2), "DART")
    yield Job("binary", xgboost.XGBClassifier(**SMALL, num_parallel_tree=3), "parallel trees")
    bagging = {"boosting_type": "rf", "subsample": 0.6, "subsample_freq": 1}
    yield Job("binary", lightgbm.LGBMClassifier(**LIGHT, **bagging), "random forest")
    poisson = xgboost.XGBRegressor(**SMALL, objective="count:poisson")
    yield Job("regression", poisson, "Poisson", refusal="log link")
    for dtype in ("float32", "float64"):
        scaled = make_pipeline(StandardScaler(), ensemble.GradientBoostingClassifier(**SMALL))
        yield Job("binary", scaled, f"scaler, {dtype}", {"dtype": dtype})
    for model in (
        ensemble.HistGradientBoostingClassifier(max_iter=30),
        xgboost.XGBClassifier(**SMALL),
        lightgbm.LGBMClassifier(**LIGHT),
        catboost.CatBoostClassifier(**SYMMETRIC),
        make_pipeline(SimpleImputer(), ensemble.GradientBoostingClassifier(**SMALL)),
    ):
        yield Job("missing", model, options={"missing": SENTINEL, "dtype": "float32"})
    categorical = {"enable_categorical": True, "max_depth": 4}
    yield Job("categories", xgboost.XGBClassifier(**SMALL, **categorical), options=COMPLETE)
    yield Job("categories", lightgbm.LGBMClassifier(**LIGHT), options=COMPLETE)


events, labels, names = higgs_events(folder_argument(__doc__))
complete, names = events[:, :-1], names[:-1]
is_gap = (np.random.default_rng(0).random(complete.shape) < 0.1) & (np.arange(len(names)) % 6 == 0)
pdg_ids = np.take([13, -11, 22, 5, -211], np.digitize(complete[:, -1], [0.7, 0.8, 0.9, 1.2]))
targets = {
    "binary": labels,
    "missing": labels,
    "categories": labels,
    "multiclass": labels * (1 + (events[:, names.index("jet1_btag")] > 0)),
    "regression": events[:, -1],
}
table = Table()
with TemporaryDirectory() as folder:
    for task, model, variant, options, refusal in jobs():
        title = f"{task}: {type(model).__name__} {variant}"
        gaps = is_gap & (task == "missing")
        training, given = (np.where(gaps, token, complete) for token in (np.nan, SENTINEL))
        if task == "categories":
            given[:, -1] = pdg_ids
            training = pd.DataFrame(given, columns=names)
            training[names[-1]] = pd.Categorical(pdg_ids)
        model.fit(training[::5], targets[task][::5])
        settings = {"variables": names, **(options or {})}
        try:
            path = koza.convert(model, Path(folder, "forest.xml"), **settings).path
        except koza.KozaError as error:
            table.add_refusal(title, error, refusal)
            continue
        table.add_report(title, koza.validate(model, path, given, scorer="native", **settings))
raise SystemExit(table.close())
