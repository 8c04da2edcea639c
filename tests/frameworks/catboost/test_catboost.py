import json
import sys

import catboost
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import koza
from koza import KozaError
from koza.frameworks.catboost.hashes import find_numbers
from tests.frameworks.categorical import (
    CATEGORICAL,
    PDG_IDS,
    assert_both_forms_score_as,
    categorical_events,
)
from tests.frameworks.strategies import datasets
from tests.frameworks.support import (
    assert_scores_as,
    count_refused,
    damaged_bytes,
    damaged_documents,
)
from tests.support import assert_same_scores, toy_events

TOLERANCE = 1e-6
SMALL = {"iterations": 4, "depth": 3, "verbose": 0, "thread_count": 1, "allow_writing_files": False}
POLICIES = ["SymmetricTree", "Depthwise", "Lossguide"]
X, Y = toy_events(200)


def classifier(events=X, labels=Y, **more):
    return catboost.CatBoostClassifier(**{**SMALL, **more}).fit(events, labels)


def saved(model, path, **more):
    model.save_model(path, format=path.suffix[1:], **more)
    return path


def predict_of(model, **more):
    if isinstance(model, catboost.CatBoostClassifier):
        first = int(len(model.classes_) == 2 and model.get_all_params()["loss_function"][0] != "M")
        return lambda events: model.predict_proba(events, **more)[:, first:]
    return lambda events: model.predict(events, **more)


def with_texts(events):
    given = events.astype(object)
    for column in CATEGORICAL:
        given[:, column] = [int(x) if x.is_integer() else str(x) for x in given[:, column]]
    return given


@settings(max_examples=15)
@given(
    st.data(),
    st.sampled_from(["binary", "multiclass", "regression", "targets"]),
    st.sampled_from(POLICIES),
    st.sampled_from(["Min", "Max", "Forbidden"]),
    st.integers(1, 6),
)
def test_models_and_their_files_score_as_catboost_does(
    tmp_path_factory, data, task, policy, nan_mode, depth
):
    events, y, weights = data.draw(datasets(task, with_nan=nan_mode != "Forbidden"))
    drawn = {**SMALL, "grow_policy": policy, "nan_mode": nan_mode, "depth": depth}
    if task in ("binary", "multiclass"):
        model = catboost.CatBoostClassifier(**drawn)
    else:
        loss = "MultiRMSE" if task == "targets" else "RMSE"
        model = catboost.CatBoostRegressor(loss_function=loss, **drawn)
    model.fit(events, y, sample_weight=weights)
    model.set_scale_and_bias(0.7, (np.atleast_1d(model.get_scale_and_bias()[1]) + 0.2).tolist())
    folder = tmp_path_factory.mktemp("catboost")
    for source in model, saved(model, folder / "a.json"):
        forest = assert_scores_as(predict_of(model), source, TOLERANCE, events)
        assert forest.missing.learned == (nan_mode != "Forbidden")


@pytest.mark.parametrize(
    ("loss", "labels"),
    [
        ("CrossEntropy", Y),
        ("Focal:focal_alpha=0.3;focal_gamma=2", Y),
        ("MultiClass", Y),
        ("MultiClassOneVsAll", Y + (X[:, 0] > 0)),
        ("MultiLogloss", 1 * (X[:, :2] > 0)),
        ("MultiCrossEntropy", 1 * (X[:, :3] > 0)),
    ],
)
def test_each_loss_of_a_classifier(loss, labels):
    model = classifier(labels=labels, loss_function=loss)
    first = int(not loss.startswith("Multi"))
    assert_scores_as(lambda events: model.predict_proba(events)[:, first:], model, TOLERANCE)


@pytest.mark.parametrize(
    "loss",
    [
        *("Poisson", "Tweedie:variance_power=1.5", "MAE", "MAPE", "Quantile", "LogCosh"),
        *("MultiQuantile:alpha=0.2,0.8", "Expectile:alpha=0.3", "Huber:delta=1", "Lq:q=3"),
        "LogLinQuantile",
    ],
)
def test_each_loss_of_a_regressor(loss):
    model = catboost.CatBoostRegressor(loss_function=loss, **SMALL).fit(X, Y + X[:, 0] ** 2)
    assert_scores_as(model.predict, model, TOLERANCE)


def test_a_ranker():
    model = catboost.CatBoostRanker(**SMALL).fit(X, Y, group_id=np.arange(200) // 10)
    assert_scores_as(model.predict, model, TOLERANCE)


@pytest.mark.parametrize("policy", POLICIES)
def test_one_hot_categories_are_taken_by_value(policy, tmp_path):
    events, target = categorical_events(POLICIES.index(policy), PDG_IDS)
    settings = {"cat_features": CATEGORICAL, "one_hot_max_size": 20, "grow_policy": policy}
    model = classifier(with_texts(events), target > 0, iterations=8, **settings)
    for source in model, saved(model, tmp_path / "a.json"):
        assert_both_forms_score_as(
            lambda events: predict_of(model)(with_texts(events)), source, TOLERANCE, events
        )
    assert np.isnan(koza.load(model).predict([0, np.nan, 0, 0])).all()


def test_numbers_are_found_from_catboosts_own_hashes(tmp_path):
    numbers = [0, *(sign * (10**n // 7) for sign in (1, -1) for n in range(1, 8))]
    pool = catboost.Pool([[each] for each in numbers], np.arange(15) % 2, cat_features=[0])
    model = classifier(pool, None, one_hot_max_size=20)
    document = json.loads(saved(model, tmp_path / "a.json", pool=pool).read_text())
    hashes = {x["hash"]: int(x["value"]) for x in document["features_info"]["cat_features_hash"]}
    assert len(hashes) == 15
    assert find_numbers(hashes) == hashes


def test_long_numbers_need_the_pool(tmp_path):
    ions = np.array([1000020040, 1000020041])[Y, None]
    model = classifier(pool := catboost.Pool(ions, Y, cat_features=[0]), None)
    with pytest.raises(KozaError, match="save the model as JSON with pool="):
        koza.load(model)
    forest = koza.load(saved(model, tmp_path / "a.json", pool=pool))
    assert_same_scores(forest.predict(ions), predict_of(model)(ions), TOLERANCE)


def test_names_and_labels_are_kept(tmp_path):
    table = pd.DataFrame(X, columns=["jet pt", "η", "m", "n"])
    model = classifier(table, np.array(["ttbar", "ttH"])[Y], ignored_features=["m"])
    column = model.classes_.tolist().index("ttH")
    for source in model, saved(model, tmp_path / "a.json"):
        forest = assert_scores_as(
            lambda events: model.predict_proba(events)[:, column], source, TOLERANCE, signal="ttH"
        )
        assert forest.variables == list(table)
    assert koza.load(classifier()).variables == []


@pytest.mark.parametrize("use_best_model", [True, False])
def test_rounds(use_best_model):
    settings = {**SMALL, "iterations": 30, "learning_rate": 1, "use_best_model": use_best_model}
    model = catboost.CatBoostClassifier(**settings).fit(X[:99], Y[:99], eval_set=(X[99:], Y[99:]))
    assert model.best_iteration_ < 29
    for trees, end in (None, 0), ("best", model.best_iteration_ + 1), (1, 1):
        assert_scores_as(predict_of(model, ntree_end=end), model, TOLERANCE, trees=trees)


def test_a_sum_of_models():
    model = catboost.sum_models([classifier(), classifier(depth=2)], [0.3, 0.7])
    assert "names no loss" in assert_scores_as(model.predict, model, TOLERANCE).notes[0]


def one_column(values, **more):
    return classifier(pd.DataFrame({"x": X[:, 0], "c": pd.Series(values, dtype=object)}), **more)


REFUSALS = {
    "not fitted": catboost.CatBoostClassifier,
    "Pool is not a model": lambda: catboost.Pool(X),
    "counters": lambda: one_column(4 * Y + np.arange(200) % 4, cat_features=["c"]),
    "'c' are not numbers": lambda: one_column(np.array(["e", "mu"])[Y], cat_features=["c"]),
    "text features": lambda: one_column(np.array(["a b", "c d"])[Y], text_features=["c"]),
    "embedding features": lambda: one_column(list(X), embedding_features=["c"]),
    "classes_count is 4": lambda: classifier(
        labels=2 * Y, classes_count=4, loss_function="MultiClass"
    ),
    "'RMSEWithUncertainty'": lambda: catboost.CatBoostRegressor(
        loss_function="RMSEWithUncertainty", **SMALL
    ).fit(X, Y),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_refusals_name_their_cause(cause):
    model = REFUSALS[cause]()
    with pytest.raises(KozaError, match=cause):
        koza.load(model)


def test_a_binary_file(tmp_path):
    model = classifier(labels=Y + (X[:, 0] > 0))
    assert_scores_as(model.predict_proba, saved(model, tmp_path / "a.cbm"), TOLERANCE)


def test_only_the_binary_file_needs_catboost(tmp_path, monkeypatch):
    model = classifier()
    binary, text, expected = (
        *(saved(model, tmp_path / f"a.{x}") for x in ("cbm", "json")),
        predict_of(model)(X),
    )
    monkeypatch.setitem(sys.modules, "catboost", None)
    assert_same_scores(koza.load(text).predict(X), expected, TOLERANCE)
    with pytest.raises(KozaError, match="pip install"):
        koza.load(binary)


@pytest.mark.parametrize("policy", POLICIES[:2])
def test_damaged_json_gives_no_other_error(policy, tmp_path):
    path = saved(classifier(iterations=2, border_count=3, grow_policy=policy), tmp_path / "a.json")
    info = (document := json.loads(path.read_text()))["model_info"]
    document["model_info"] = {
        "class_params": info["class_params"],
        "params": {"loss_function": info["params"]["loss_function"]},
    }
    assert count_refused(path, (json.dumps(x).encode() for x in damaged_documents(document, 120)))


def test_a_damaged_binary_file_gives_no_other_error(tmp_path):
    content = saved(classifier(iterations=2), path := tmp_path / "a.cbm").read_bytes()
    assert count_refused(path, [content[:100], *damaged_bytes(content, 2)])
