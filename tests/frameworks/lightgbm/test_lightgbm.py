import json
import re
import sys
from functools import partial

import lightgbm
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import koza
from koza import KozaError
from koza.errors import ScorerUnavailable
from koza.model import ScoreKind
from koza.sources.reading import read_source
from koza.spec.options import Options
from koza.validation.probes import make_probes
from tests.frameworks.strategies import SENTINEL, datasets
from tests.frameworks.support import (
    assert_scores_as,
    count_refused,
    damaged_bytes,
    damaged_documents,
    scores_without_frameworks,
)
from tests.support import assert_same_scores, toy_events

TOLERANCE = 1e-6
QUIET = {"verbose": -1, "n_jobs": 1, "min_child_samples": 5}
X, Y = toy_events(200)

OBJECTIVES = {
    **dict.fromkeys(["binary", "cross_entropy"], ScoreKind.BOOSTED),
    **dict.fromkeys(["multiclass", "multiclassova"], ScoreKind.MULTICLASS),
    **dict.fromkeys(["regression", "regression_l1", "huber", "fair", "mape"], ScoreKind.REGRESSION),
    **dict.fromkeys(["quantile", "poisson", "gamma", "tweedie"], ScoreKind.REGRESSION),
    **dict.fromkeys(["cross_entropy_lambda", "lambdarank", "rank_xendcg"], ScoreKind.REGRESSION),
}
RANDOM_FOREST = {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1}

pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")


def train(parameters=(), events=X, labels=Y, n_rounds=4, **more):
    parameters = {"objective": "binary", "num_leaves": 6, **QUIET, **dict(parameters)}
    group = [len(labels)] if "rank" in parameters["objective"] else None
    return lightgbm.train(
        parameters, lightgbm.Dataset(events, labels, group=group), n_rounds, **more
    )


def saved(booster, path):
    booster.save_model(path)
    return path


def dumped(booster, path):
    path.write_text(json.dumps(booster.dump_model()))
    return path


@given(
    st.data(),
    st.sampled_from(["binary", "multiclass", "regression"]),
    st.sampled_from([{}, {"boosting_type": "dart"}, RANDOM_FOREST]),
    st.sampled_from([{}, {"zero_as_missing": True}, {"use_missing": False}]),
    st.fixed_dictionaries(
        {
            "num_leaves": st.integers(2, 20),
            "learning_rate": st.floats(0.05, 0.8),
            "sigmoid": st.floats(0.3, 3),
            "boost_from_average": st.booleans(),
            "min_split_gain": st.sampled_from([0, 0, 5]),  # leaves trees of one node
        }
    ),
)
def test_wrappers_and_their_files_score_as_lightgbm_does(
    tmp_path_factory, data, task, boosting, missing, settings
):
    events, y, weights = data.draw(datasets(task, with_nan=data.draw(st.booleans())))
    kind = lightgbm.LGBMRegressor if task == "regression" else lightgbm.LGBMClassifier
    model = kind(n_estimators=5, **QUIET, **boosting, **missing, **settings)
    model.fit(events, y, sample_weight=weights)

    def predict(events):
        scores = model.predict(events) if task == "regression" else model.predict_proba(events)
        return scores[:, 1] if task == "binary" else scores

    assert_scores_as(predict, model, TOLERANCE, events)
    path = saved(model.booster_, tmp_path_factory.mktemp("lightgbm") / "model.txt")
    assert_scores_as(predict, path, TOLERANCE, events)
    from_dump = koza.load(dumped(model.booster_, path.with_suffix(".json")))
    given = np.concatenate([events, make_probes(from_dump, n_spread=100).events])
    assert_same_scores(from_dump.predict(given), predict(given), TOLERANCE)


@pytest.mark.parametrize("settings", [{"sigmoid": 0.7}, RANDOM_FOREST])
@pytest.mark.parametrize("objective", OBJECTIVES)
def test_each_objective(objective, settings):
    parameters, labels = {"objective": objective, **settings}, Y + (objective == "gamma")
    if objective.startswith("multi"):
        parameters["num_class"], labels = 3, Y + (X[:, 0] > 0)
    booster = train(parameters, labels=labels)
    assert assert_scores_as(booster.predict, booster, TOLERANCE).score is OBJECTIVES[objective]


def test_a_softmax_of_two_classes():
    model = lightgbm.LGBMClassifier(objective="multiclass", num_class=2, n_estimators=3, **QUIET)
    assert assert_scores_as(model.fit(X, Y).booster_.predict, model, TOLERANCE).n_outputs == 2


def test_text_labels_keep_their_meaning():
    model = lightgbm.LGBMClassifier(n_estimators=3, **QUIET).fit(X, np.array(["ttbar", "ttH"])[Y])
    with pytest.raises(KozaError, match="which of the classes"):
        koza.load(model)
    forest = assert_scores_as(
        lambda events: model.predict_proba(events)[:, 0], model, TOLERANCE, signal="ttH"
    )
    assert forest.signal == "ttH"


def test_early_stopping_ends_at_the_best_iteration():
    held_out = lightgbm.Dataset(X[100:], Y[100:], params=QUIET)
    booster = train(
        {"learning_rate": 1},
        X[:100],
        Y[:100],
        n_rounds=50,
        valid_sets=[held_out],
        callbacks=[lightgbm.early_stopping(3, verbose=False)],
        keep_training_booster=True,
    )
    forest = assert_scores_as(booster.predict, booster, TOLERANCE)
    assert len(forest.trees) == booster.best_iteration < booster.num_trees()
    assert f"took {booster.best_iteration} of {booster.num_trees()} rounds" in forest.notes[0]
    assert_scores_as(partial(booster.predict, num_iteration=-1), booster, TOLERANCE, trees="all")


@pytest.mark.parametrize("settings", [{}, RANDOM_FOREST])
def test_a_number_of_rounds(settings, tmp_path):
    model = lightgbm.LGBMClassifier(n_estimators=4, **QUIET, **settings).fit(X, Y + (X[:, 0] > 0))
    for source in model, model.booster_, saved(model.booster_, tmp_path / "model.txt"):
        assert_scores_as(partial(model.predict_proba, num_iteration=2), source, TOLERANCE, trees=2)


class TestColumnTypes:
    TIMES = 1_700_000_000 + np.arange(200)  # closer together than float32 can tell

    def test_doubles_keep_their_side_of_a_cut(self):
        events = 1 + 1e-9 * X.astype(np.float64)
        source = read_source(booster := train(events=events), Options())
        trees = source.model.trees
        cuts = trees.double_cut[~trees.is_leaf, None] * np.ones(4)
        events = np.concatenate([events, cuts, np.nextafter(cuts, 0)])
        expected = booster.predict(events)
        assert np.ptp(expected) > 0.1
        assert_same_scores(source.model.predict(events), expected, TOLERANCE)
        assert_same_scores(source.original().score(events), expected, TOLERANCE)

    def test_integers_are_doubles_in_a_table_and_float32_in_an_array(self):
        table = pd.DataFrame({"time": self.TIMES, "x": np.zeros(200, np.float32)})
        booster = train(events=table, labels=self.TIMES // 20 % 2)
        assert np.abs(booster.predict(table) - booster.predict(table.to_numpy(int))).max() > 0.1
        for events in table, table.to_numpy(int):
            assert_same_scores(
                koza.load(booster).predict(events), booster.predict(events), TOLERANCE
            )


class TestMissing:
    @pytest.mark.parametrize("has_nan", [False, True])
    @pytest.mark.parametrize("settings", [{}, {"zero_as_missing": True}, {"use_missing": False}])
    def test_tiny_values_infinities_and_nan(self, settings, has_nan):
        events = np.round(X)
        if has_nan:
            events[:60:2] = np.nan
        booster = train({"num_leaves": 20, **settings}, events)
        zero = np.float32(1e-35)
        sizes = [0, 1e-45, np.nextafter(zero, -zero), zero, np.nextafter(zero, 2 * zero), np.inf]
        special = np.random.default_rng(0).choice([*sizes, *np.negative(sizes), np.nan], (999, 4))
        missing = assert_scores_as(booster.predict, booster, TOLERANCE, special).missing
        assert missing.has_sentinel == ("zero_as_missing" in settings)
        assert missing.learned == (missing.has_sentinel or (has_nan and not settings))
        assert missing.may_have_learned == ("use_missing" in settings)

    def test_a_number_stands_in_for_nan(self):
        booster = train(events=np.where(X > 1, np.nan, X))

        def predict(events):
            return booster.predict(np.where(events == SENTINEL, np.nan, events))

        assert_scores_as(predict, booster, TOLERANCE, missing=SENTINEL)

    def test_two_meanings_of_zero_are_refused(self):
        events = np.round(X[:, :1])
        events[:100:2], events[100:150] = np.nan, 0
        first = train({"num_leaves": 20}, events).model_to_string()
        booster = train(
            {"zero_as_missing": True}, events, init_model=lightgbm.Booster(model_str=first)
        )
        with pytest.raises(KozaError, match="another zero_as_missing"):
            koza.load(booster)


class TestNames:
    def test_stand_ins_are_no_names(self):
        assert koza.load(train()).variables == []

    def test_spaces_come_back_where_the_user_spells_them(self):
        columns = ["jet pt", "jet eta", "Δφ", "a=b"]
        booster = train(events=pd.DataFrame(X, columns=columns))
        assert koza.load(booster).variables == ["jet_pt", "jet_eta", "Δφ", "a=b"]
        assert koza.load(booster, variables=columns).variables == columns
        with pytest.raises(KozaError, match="contradicts the model's own"):
            koza.load(booster, variables=[("jet eta", "F"), "jet pt", "Δφ", "a=b"])


def squared_error(labels, predictions):
    return predictions - labels, np.ones_like(labels)


def regressor(events=X, **settings):
    return lightgbm.LGBMRegressor(n_estimators=2, **QUIET, **settings).fit(events, Y)


REFUSALS = {
    "not fitted": lightgbm.LGBMClassifier,
    "Dataset is not a model": lambda: lightgbm.Dataset(X),
    "linear trees": lambda: regressor(linear_tree=True),
    "'sqrt'": lambda: regressor(reg_sqrt=True),
    "custom objective": lambda: regressor(objective=squared_error),
    "pred_early_stop": lambda: regressor(pred_early_stop=True),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_refusals_name_their_cause(cause):
    with pytest.raises(KozaError, match=cause):
        koza.load(REFUSALS[cause]())


class TestFiles:
    @pytest.fixture
    def booster(self):
        return train(n_rounds=2)

    def test_no_framework_is_needed(self, booster, tmp_path):
        scores = scores_without_frameworks(saved(booster, tmp_path / "model.txt"), X)
        assert_same_scores(scores, booster.predict(X), TOLERANCE)

    def test_the_original_needs_lightgbm(self, booster, tmp_path, monkeypatch):
        source = read_source(saved(booster, tmp_path / "model.txt"), Options())
        monkeypatch.setitem(sys.modules, "lightgbm", None)
        with pytest.raises(ScorerUnavailable, match="pip install"):
            source.original()

    def test_as_an_editor_saves_it(self, booster, tmp_path):
        path = tmp_path / "MODEL"
        path.write_text("\n" + booster.model_to_string(), "utf-8-sig", newline="\r\n")
        assert_scores_as(booster.predict, path, TOLERANCE)

    @pytest.mark.parametrize(
        ("pattern", "replacement", "cause"),
        [
            (r"(?s)Tree=1.*", "", "cut short"),
            (r"(?s)Tree=1.*end of trees", "end of trees", "declares 2 trees, but 1 follow"),
            (r"version=v\d", "version=v9", "not 'v9'"),
            ("max_feature_idx=3", "max_feature_idx=999999998", "999,999,999 inputs"),
            ("num_leaves=6", "num_leaves=999999999", "tree 0.leaf_value holds 6 numbers"),
            (r"split_feature=\d", "split_feature=9", "tree 0 cuts on variable index 9"),
            (r"left_child=\S+", "left_child=0", "tree 0 reaches one node in several ways"),
            (r"left_child=\S+", "left_child=7", "tree 0.left_child names a split"),
            (r"threshold=\S+", "threshold=nan", "tree 0 has a cut that is not a number"),
            (r"leaf_value=\S+", "leaf_value=0,5", "tree 0.leaf_value must hold numbers"),
            ("is_linear=0", "novelty=1", "'novelty', which koza does not know"),
        ],
    )
    def test_contradictions_name_the_place(self, booster, tmp_path, pattern, replacement, cause):
        path = tmp_path / "model.txt"
        path.write_text(re.sub(pattern, replacement, booster.model_to_string(), count=1))
        with pytest.raises(KozaError, match=rf"model\.txt: .*{cause}"):
            koza.load(path)

    def test_damage_gives_no_other_error(self, booster, tmp_path):
        content = booster.model_to_string().partition("feature_importances")[0].encode()
        damaged = damaged_bytes(content, 500, alphabet=b"0123456789-e. \n=\xff")
        assert count_refused(tmp_path / "model.txt", damaged)
        documents = damaged_documents(booster.dump_model(), 120)
        assert count_refused(tmp_path / "a.json", (json.dumps(each).encode() for each in documents))

    def test_a_dump_without_an_objective_is_the_sum_of_leaves(self, booster, tmp_path):
        del (document := booster.dump_model())["objective"]
        (path := tmp_path / "dump.json").write_text(json.dumps(document))
        model = koza.load(path)
        assert "sum of leaves" in model.notes[0]
        assert_same_scores(model.predict(X), booster.predict(X, raw_score=True), TOLERANCE)
        linked = koza.load(path, link="sigmoid")
        assert_same_scores(linked.predict(X), booster.predict(X), TOLERANCE)

    def test_a_dump_of_linear_trees_is_refused(self, tmp_path):
        with pytest.raises(KozaError, match="linear trees"):
            koza.load(dumped(regressor(linear_tree=True).booster_, tmp_path / "dump.json"))
