"""The table of sources against formats in docs/formats.md is true."""

import re
from pathlib import Path

import numpy as np
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier, XGBRegressor

import koza
from koza import formats
from koza.api.conversion import held_by
from koza.errors import ScoresDiffer
from tests.support import names, toy_events

X, THREE = toy_events(150, n_classes=3)
TWO, AMOUNT = THREE % 2, np.exp(X[:, 0] / 2)
GAPPED = np.where((X > 0.8) & (TWO[:, None] == 1), np.nan, X)
FEW = {"n_estimators": 3, "random_state": 0}
LIGHT = {**FEW, "verbose": -1}
QUICK = {"hidden_layer_sizes": [3], "tol": 1.0, "random_state": 0}


def every_task(classifier, regressor, **settings):
    yield classifier(**settings).fit(X, TWO)
    yield classifier(**settings).fit(X, THREE)
    yield regressor(**settings).fit(X, AMOUNT)


def averaged(labels, targets):
    for kind in ("RandomForest", "ExtraTrees", "Bagging"):
        yield getattr(ensemble, f"{kind}Classifier")(**FEW).fit(X, labels)
        yield getattr(ensemble, f"{kind}Regressor")(**FEW).fit(X, targets)
    yield tree.DecisionTreeClassifier(random_state=0).fit(X, labels)


def learned_nan(**options):
    yield koza.load(ensemble.HistGradientBoostingClassifier(max_iter=3).fit(GAPPED, TWO), **options)
    yield koza.load(XGBClassifier(**FEW).fit(GAPPED, TWO), **options)
    yield koza.load(LGBMClassifier(**LIGHT).fit(GAPPED, TWO), **options)


def behind(steps, last, events=X):
    return koza.load(make_pipeline(*steps, last).fit(events, TWO), dtype="float64")


def networks(*activations):
    import keras

    for activation in activations:
        layers = [keras.layers.Dense(3, activation), keras.layers.Dense(1, "sigmoid")]
        yield keras.Sequential([keras.Input([4]), *layers])
    yield keras.Sequential([keras.Input([4]), layers[0], keras.layers.Dense(3, "softmax")])


def branched():
    import keras

    row = keras.Input([4])
    yield keras.Model(row, keras.layers.Add()([row, keras.layers.Dense(4, "relu")(row)]))


def trained():
    events = {**dict(zip(names(4), X.T, strict=True)), "y": TWO}
    yield koza.train(events, "y ~ *", layers=[3], epochs=5, verbose=False)


ROWS = {
    "gradient boosting": lambda: every_task(
        ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor, **FEW
    ),
    "histogram gradient boosting": lambda: every_task(
        ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor, max_iter=3
    ),
    "AdaBoost classifier": lambda: [
        ensemble.AdaBoostClassifier(**FEW).fit(X, y) for y in (TWO, THREE)
    ],
    "forests, bags and trees: binary, regression": lambda: averaged(TWO, AMOUNT),
    "forests, bags and trees: multiclass, several targets": lambda: averaged(THREE, X[:, :2]),
    "XGBoost, with `missing=`": lambda: (
        koza.load(model, missing="none") for model in every_task(XGBClassifier, XGBRegressor, **FEW)
    ),
    "CatBoost": lambda: (
        koza.load(model, missing="none")
        for model in every_task(
            CatBoostClassifier,
            CatBoostRegressor,
            iterations=3,
            verbose=False,
            allow_writing_files=False,
        )
    ),
    "trees with categorical splits": lambda: [
        LGBMClassifier(**LIGHT).fit(np.abs(X * 2).round(), TWO, categorical_feature=[0, 1])
    ],
    "trees behind PCA, or calibrated": lambda: [
        behind([PCA(3)], XGBClassifier(**FEW), X.astype(float)),
        CalibratedClassifierCV(ensemble.GradientBoostingClassifier(**FEW), cv=2).fit(X, TWO),
    ],
    "networks with branches, convolutions or embeddings": branched,
    "LightGBM": lambda: every_task(LGBMClassifier, LGBMRegressor, **LIGHT),
    "boosted trees with a log link": lambda: [
        ensemble.HistGradientBoostingRegressor(loss="poisson", max_iter=3).fit(X, AMOUNT),
        XGBRegressor(objective="reg:gamma", **FEW).fit(X, AMOUNT),
        LGBMRegressor(objective="tweedie", **LIGHT).fit(X, AMOUNT),
    ],
    "trees that learned from NaN, with `missing=-999`": lambda: learned_nan(missing=-999),
    "trees that learned from NaN, without": learned_nan,
    "trees behind scalers and other monotone steps": lambda: [
        behind([StandardScaler()], LGBMClassifier(**LIGHT))
    ],
    "scikit-learn MLP": lambda: every_task(MLPClassifier, MLPRegressor, **QUICK),
    "network behind scalers or PCA": lambda: [
        behind([StandardScaler(), PCA(3)], MLPClassifier(**QUICK))
    ],
    "network behind an imputer of -999": lambda: [
        behind(
            [SimpleImputer(missing_values=-999)],
            MLPClassifier(**QUICK),
            np.nan_to_num(GAPPED, nan=-999),
        )
    ],
    "Keras: linear, relu, leaky relu, sigmoid, tanh, softmax": lambda: networks(
        "linear", "relu", "leaky_relu", "sigmoid", "tanh"
    ),
    "Keras: elu, selu, swish": lambda: networks("elu", "selu", "swish"),
    "Keras: softsign": lambda: networks("softsign"),
    "Keras: gelu, softplus": lambda: networks("gelu", "softplus"),
    "`koza.train`": trained,
}

PAGE = (Path(__file__).parents[1] / "docs" / "formats.md").read_text()
HEAD, _, *LINES = re.search(r"^\| source .*?\n\n", PAGE, re.DOTALL | re.MULTILINE)[0].split("\n")
FORMATS = [formats.by_name(name) for name in re.findall(r"`(\w+)`", HEAD)]
TABLE = {cells[0]: cells[1:] for line in LINES if line and (cells := line[2:-2].split(" | "))}


def test_the_table_has_every_format_and_no_untested_row():
    assert {format.name for format in FORMATS} == {format.name for format in formats.writable()}
    assert TABLE.keys() == ROWS.keys()


def outcome(model, folder, format):
    """Starting ROOT or a compiler takes seconds, and those formats' own tests do it."""
    path = folder / f"m{format.suffixes[0]}"
    try:
        if format.prepare:
            format.prepare(held_by(format, koza.load(model, variables=names(4))))
        else:
            koza.convert(model, path, names(4), check=format.name != "cpp")
    except ScoresDiffer:
        raise
    except koza.KozaError:
        return "–"
    return "yes"


@pytest.mark.parametrize("row", ROWS)
def test_a_row_is_true(row, tmp_path):
    models = list(ROWS[row]())
    found = [{outcome(model, tmp_path, format) for model in models} for format in FORMATS]
    assert [each.pop() if len(each) == 1 else "some" for each in found] == TABLE[row]
