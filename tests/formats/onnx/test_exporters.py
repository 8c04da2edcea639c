"""Files from each exporter give the scores of ONNX Runtime, in the plainest form."""

import catboost
import lightgbm
import numpy as np
import onnxmltools
import pytest
import skl2onnx
import xgboost
from onnxmltools.convert.common.data_types import FloatTensorType as BoosterInput
from skl2onnx.common.data_types import FloatTensorType, Int64TensorType
from sklearn import compose, ensemble, impute, linear_model, neural_network, preprocessing, tree
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

import koza
from koza import Forest, Graph, KozaError, Network
from koza.model import ScoreKind
from tests.formats.onnx.support import assert_holds, saved
from tests.support import assert_same_scores, toy_events

pytestmark = pytest.mark.filterwarnings("ignore")  # the exporters' own
FEW = {"n_estimators": 5, "max_depth": 3, "random_state": 0}
MLP = {"hidden_layer_sizes": (5, 4), "max_iter": 20, "random_state": 0}


def on_cuts(model, events):
    """Add events at each cut of a forest, and at the float32 before it."""
    trees = model.trees
    splits = np.flatnonzero(~trees.is_leaf & np.isfinite(trees.cut))[:60]
    rows = np.repeat(events[: len(splits)], 2, axis=0)
    cuts = trees.cuts_for(events.dtype)[splits]
    rows[np.arange(len(rows)), trees.feature[splits].repeat(2)] = np.column_stack(
        [cuts, np.nextafter(cuts, -np.inf)]
    ).ravel()
    return np.vstack([events[:30], rows])


def assert_form_holds(path, form, events):
    model = koza.load(path)
    assert type(model) is form
    return assert_holds(path, on_cuts(model, events) if form is Forest else events[:40])


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("zipmap", [True, False])
@pytest.mark.parametrize(
    ("steps", "form"),
    [
        ([ensemble.GradientBoostingClassifier(**FEW)], Forest),
        ([preprocessing.StandardScaler(), ensemble.RandomForestClassifier(**FEW)], Forest),
        ([preprocessing.MinMaxScaler(), tree.DecisionTreeClassifier(max_depth=4)], Forest),
        ([preprocessing.RobustScaler(), neural_network.MLPClassifier(**MLP)], Network),
        ([PCA(3), linear_model.LogisticRegression()], Network),
        ([preprocessing.PolynomialFeatures(), linear_model.LogisticRegression()], Graph),
        ([preprocessing.Normalizer(), linear_model.LogisticRegression()], Graph),
        ([ensemble.AdaBoostClassifier(n_estimators=3, random_state=0)], Graph),
        ([ensemble.BaggingClassifier(n_estimators=3, random_state=0)], Graph),
    ],
    ids=lambda each: type(each[-1]).__name__ if isinstance(each, list) else "",
)
def test_classifiers_of_skl2onnx(steps, form, n_classes, zipmap, tmp_path):
    events, labels = toy_events(n_classes=n_classes)
    pipeline = make_pipeline(*steps).fit(events, labels)
    proto = skl2onnx.to_onnx(pipeline, events[:1], options={id(steps[-1]): {"zipmap": zipmap}})
    model = assert_form_holds(saved(proto, tmp_path), form, events)
    assert model.classes == ("0", "1", "2")[:n_classes]
    assert model.score.is_binary if n_classes == 2 else model.score is ScoreKind.MULTICLASS


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("steps", "form"),
    [
        ([preprocessing.StandardScaler(), ensemble.GradientBoostingRegressor(**FEW)], Forest),
        ([ensemble.ExtraTreesRegressor(**FEW)], Forest),
        ([preprocessing.MaxAbsScaler(), neural_network.MLPRegressor(**MLP)], Network),
        ([linear_model.Ridge()], Network),
    ],
    ids=lambda each: type(each[-1]).__name__ if isinstance(each, list) else "",
)
def test_regressors_of_skl2onnx(steps, form, dtype, tmp_path):
    events = toy_events()[0].astype(dtype) / 3
    proto = skl2onnx.to_onnx(make_pipeline(*steps).fit(events, events[:, 0] ** 2), events[:1])
    if form is Forest and dtype is np.float64:  # skl2onnx declares what the operator does not give
        proto.graph.output[0].type.tensor_type.elem_type = 1 + 10 * (
            proto.graph.node[-1].op_type == "Cast"
        )
    model = assert_form_holds(saved(proto, tmp_path), form, events)
    assert (model.score, model.takes_doubles) == (ScoreKind.REGRESSION, dtype is np.float64)


@pytest.mark.parametrize(
    ("last", "form"),
    [(neural_network.MLPClassifier(**MLP), Network), (tree.DecisionTreeClassifier(), Forest)],
)
@pytest.mark.parametrize("missing", [np.nan, -999.0])
def test_imputers_fill_missing_values(last, form, missing, tmp_path):
    events, labels = toy_events()
    events[::3, 1] = missing
    pipeline = make_pipeline(impute.SimpleImputer(missing_values=missing), last).fit(events, labels)
    path = saved(skl2onnx.to_onnx(pipeline, events[:1]), tmp_path)
    assert_form_holds(path, form if np.isnan(missing) else Graph, events)


def test_inputs_of_one_column_each_name_the_variables(tmp_path):
    events, labels = toy_events(n_inputs=2)
    events[:, 1] = np.round(events[:, 1] * 2)
    columns = compose.make_column_transformer(
        (preprocessing.StandardScaler(), [0]),
        (preprocessing.OneHotEncoder(handle_unknown="ignore"), [1]),
        (preprocessing.KBinsDiscretizer(3, encode="onehot-dense"), [0]),
        sparse_threshold=0,
    )
    pipeline = make_pipeline(columns, linear_model.LogisticRegression()).fit(events, labels)
    types = [("pt", FloatTensorType([None, 1])), ("n_jets", Int64TensorType([None, 1]))]
    path = saved(skl2onnx.convert_sklearn(pipeline, initial_types=types), tmp_path)
    model = assert_holds(path, events[:60] * np.float32([1, 2]))
    by_name = model.predict({"n_jets": events[:, 1], "pt": events[:, 0]})
    assert model.variables == ["pt", "n_jets"]
    assert np.array_equal(by_name, model.predict(events))


def test_the_signal_is_chosen_by_its_label(tmp_path):
    events, labels = toy_events()
    forest = ensemble.RandomForestClassifier(**FEW).fit(events, np.where(labels, "qcd", "top"))
    path = saved(skl2onnx.to_onnx(forest, events[:1]), tmp_path)
    with pytest.raises(KozaError, match="which of the classes 'qcd', 'top' is the signal"):
        koza.load(path)
    for column, signal in enumerate(["qcd", "top"]):
        scores = koza.load(path, signal=signal).predict(events)
        assert_same_scores(scores, forest.predict_proba(events)[:, [column]], 1e-5)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("library", ["xgboost", "lightgbm", "catboost"])
def test_boosters_with_missing_values(library, n_classes, tmp_path):
    events, labels = toy_events(n_classes=n_classes or 3)
    events[::5, 0] = np.nan
    kind, path = "Classifier" if n_classes else "Regressor", tmp_path / "model.onnx"
    types = [("x", BoosterInput([None, 4]))]
    if library == "xgboost":
        booster = getattr(xgboost, f"XGB{kind}")(n_jobs=1, **FEW).fit(events, labels)
        saved(onnxmltools.convert_xgboost(booster, initial_types=types), tmp_path)
    elif library == "lightgbm":
        booster = getattr(lightgbm, f"LGBM{kind}")(n_jobs=1, verbose=-1, **FEW).fit(events, labels)
        saved(onnxmltools.convert_lightgbm(booster, initial_types=types), tmp_path)
    else:
        quiet = {"thread_count": 1, "verbose": 0, "allow_writing_files": False}
        booster = getattr(catboost, f"CatBoost{kind}")(**quiet, **FEW).fit(events, labels)
        booster.save_model(path, format="onnx")
    model = assert_form_holds(path, Forest, events)
    assert model.missing.takes_nan.all()
    assert model.n_outputs == (3 if n_classes == 3 else 1)


def test_categorical_splits_of_lightgbm(tmp_path):
    events, _ = toy_events()
    events[:, 0] = np.random.default_rng(0).integers(0, 12, len(events))
    booster = lightgbm.LGBMRegressor(n_jobs=1, verbose=-1, min_data_per_group=5, **FEW)
    booster.fit(events, events[:, 0] % 3 + events[:, 1], categorical_feature=[0])
    proto = onnxmltools.convert_lightgbm(booster, initial_types=[("x", BoosterInput([None, 4]))])
    assert b"BRANCH_EQ" in proto.SerializeToString()
    events[:4, 0] = np.nan, 2.5, -1, 40
    assert_holds(saved(proto, tmp_path), events[:80])
