import json
import sys

import numpy as np
import pandas as pd
import pytest
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

import koza
from koza import KozaError
from koza.errors import ScorerUnavailable
from koza.frameworks.xgboost import ubjson
from koza.model import ScoreKind
from koza.sources.reading import read_source
from koza.spec.options import Options
from tests.frameworks.strategies import SENTINEL, datasets
from tests.frameworks.support import (
    assert_scores_as,
    count_refused,
    damaged_bytes,
    damaged_documents,
    scores_without_frameworks,
)
from tests.support import assert_same_scores, names, toy_events

TOLERANCE = 1e-5
RELEASE = tuple(int(part) for part in xgboost.__version__.split(".")[:2])
X, Y = toy_events(200)

OBJECTIVES = {
    "binary:logistic": ScoreKind.BOOSTED,
    "binary:logitraw": ScoreKind.MARGIN,
    "multi:softprob": ScoreKind.MULTICLASS,
    "multi:softmax": ScoreKind.MULTICLASS,
    "reg:logistic": ScoreKind.REGRESSION,
    **dict.fromkeys(["reg:squarederror", "reg:squaredlogerror"], ScoreKind.REGRESSION),
    **dict.fromkeys(["reg:absoluteerror", "reg:pseudohubererror"], ScoreKind.REGRESSION),
    **dict.fromkeys(["count:poisson", "reg:gamma", "reg:tweedie"], ScoreKind.REGRESSION),
    **dict.fromkeys(["survival:cox", "survival:aft"], ScoreKind.REGRESSION),
    **dict.fromkeys(["rank:pairwise", "rank:ndcg", "rank:map"], ScoreKind.REGRESSION),
    **dict.fromkeys(["reg:quantileerror"] * (RELEASE >= (2, 0)), ScoreKind.REGRESSION),
    **dict.fromkeys(["reg:expectileerror"] * (RELEASE >= (3, 4)), ScoreKind.REGRESSION),
}

settings = st.fixed_dictionaries(
    {
        "max_depth": st.integers(1, 7),
        "learning_rate": st.floats(0.05, 0.8),
        "tree_method": st.sampled_from(["hist", "exact", "approx"]),
        "gamma": st.sampled_from([0, 0, 0.5, 3]),  # with "exact", this leaves pruned nodes behind
        "subsample": st.sampled_from([1, 0.7]),
        "num_parallel_tree": st.integers(1, 3),
    },
    optional={"base_score": st.floats(0.01, 0.99), "booster": st.just("dart")},
).map(lambda drawn: {**drawn, **({"rate_drop": 0.4} if "booster" in drawn else {})})

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*dart.*deprecated:UserWarning",
    "ignore:is_(sparse|categorical_dtype) is deprecated",  # XGBoost 1.7's use of pandas
)


def train(parameters=(), data=None, n_rounds=4, **more):
    data = xgboost.DMatrix(X, Y) if data is None else data
    parameters = {"objective": "binary:logistic", "nthread": 1, "max_depth": 3, **dict(parameters)}
    return xgboost.train(parameters, data, n_rounds, **more)


def predict_of(booster, missing=np.nan, **more):
    return lambda events: booster.predict(xgboost.DMatrix(events, missing=missing), **more)


def document_of(booster):
    return json.loads(booster.save_raw("json"))


def saved(model, path):
    model.save_model(path)
    return path


def with_gaps(token):
    """Missing values that belong with signal in one input, and with background in another."""
    events = X.copy()
    events[:80:2, 0] = events[81:160:2, 0] = token
    events[:60:2, 1] = events[121:200:2, 2] = token
    return events


@given(st.data(), st.sampled_from(["binary", "multiclass", "regression", "targets"]), settings)
def test_wrappers_and_their_files_score_as_xgboost_does(tmp_path_factory, data, task, settings):
    events, y, weights = data.draw(datasets(task, with_nan=data.draw(st.booleans())))
    missing = np.nan if np.isnan(events).any() else data.draw(st.sampled_from([SENTINEL, 0.0]))
    is_classifier = task in ("binary", "multiclass")
    kind = xgboost.XGBClassifier if is_classifier else xgboost.XGBRegressor
    model = kind(n_estimators=5, missing=missing, n_jobs=1, **settings)
    model.fit(events, y, sample_weight=weights)

    def predict(events):
        scores = model.predict_proba(events) if is_classifier else model.predict(events)
        return scores[:, 1] if task == "binary" else scores

    assert_scores_as(predict, model, TOLERANCE, events)
    for name in "model.json", "model.ubj":
        path = saved(model, tmp_path_factory.mktemp("xgboost") / name)
        assert_scores_as(predict, path, TOLERANCE, events, missing=missing)


@pytest.mark.parametrize("base_score", [{}, {"base_score": 0.3}])
@pytest.mark.parametrize("objective", OBJECTIVES)
def test_each_objective(objective, base_score):
    parameters, labels = {"objective": objective, **base_score}, Y
    if objective.startswith("multi"):
        parameters["num_class"], labels = 3, Y + (X[:, 0] > 0)
    elif objective.startswith(("survival", "reg:gamma")):
        labels = Y + 1.0
    elif objective.endswith("ileerror"):
        parameters[f"{objective[4:-5]}_alpha"] = 0.3
    data = xgboost.DMatrix(X, labels, label_lower_bound=labels, label_upper_bound=labels)
    booster = train(parameters, data)
    predict = predict_of(booster)
    if objective == "multi:softmax":  # whose own predict gives only the winning class

        def predict(events):
            return softmax(predict_of(booster, output_margin=True)(events), axis=1)

    assert assert_scores_as(predict, booster, TOLERANCE).score is OBJECTIVES[objective]


def test_a_classifier_of_raw_margins_follows_its_own_predict_proba():
    model = xgboost.XGBClassifier(n_estimators=3, objective="binary:logitraw").fit(X, Y)
    assert_same_scores(koza.load(model).predict(X), model.predict_proba(X)[:, 1], TOLERANCE)


@pytest.mark.parametrize("base_score", [1e-8, 1e-5, 0.9999, 1 - 1e-7])
def test_a_base_score_close_to_its_limits(base_score):
    booster = train({"base_score": base_score, "min_child_weight": 0, "max_delta_step": 9})
    assert_scores_as(predict_of(booster), booster, TOLERANCE)


@pytest.mark.filterwarnings("ignore:.*XGBRFClassifier.*deprecated")
def test_a_random_forest():
    model = xgboost.XGBRFClassifier(n_estimators=5, n_jobs=1).fit(X, Y)
    forest = assert_scores_as(lambda events: model.predict_proba(events)[:, 1], model, TOLERANCE)
    assert forest.classes == ("0", "1")
    assert str(forest.origin) == f"XGBoost {xgboost.__version__} XGBRFClassifier"


@pytest.mark.parametrize("n_labels", [2, 3])
def test_several_labels_an_event(n_labels):
    model = xgboost.XGBClassifier(n_estimators=3, n_jobs=1).fit(X, X[:, :n_labels] > 0)
    assert assert_scores_as(model.predict_proba, model, TOLERANCE).n_outputs == n_labels


@pytest.mark.parametrize("objective", ["binary:logistic", "reg:logistic"])
def test_signal_picks_the_other_class(objective):
    model = xgboost.XGBClassifier(objective=objective, n_estimators=3, n_jobs=1).fit(X, Y)
    assert_scores_as(lambda events: model.predict_proba(events)[:, 0], model, TOLERANCE, signal=0)


class TestEarlyStopping:
    @pytest.fixture(params=[2, 3], ids=["binary", "multiclass"])
    def model(self, request):
        events, labels = toy_events(300, n_classes=request.param)
        return xgboost.XGBClassifier(
            n_estimators=50, learning_rate=1, num_parallel_tree=2, early_stopping_rounds=3, n_jobs=1
        ).fit(events[:150], labels[:150], eval_set=[(events[150:], labels[150:])], verbose=False)

    def test_a_wrapper_and_its_file_stop_at_the_best_iteration(self, model, tmp_path):
        n_outputs = 1 if model.n_classes_ == 2 else 3
        n_taken = (model.best_iteration + 1) * 2 * n_outputs
        for source in model, saved(model, tmp_path / "model.ubj"):
            forest = assert_scores_as(
                lambda events: model.predict_proba(events)[:, -n_outputs:], source, TOLERANCE
            )
            assert len(forest.trees) == n_taken
            assert f"took {model.best_iteration + 1} of " in forest.notes[0]

    def test_a_booster_takes_all_trees(self, model):
        booster = model.get_booster()
        forest = assert_scores_as(predict_of(booster), booster, TOLERANCE)
        assert len(forest.trees) == len(booster.get_dump())
        assert f"found round {model.best_iteration + 1} best" in forest.notes[0]

    def test_the_file_of_a_booster_must_be_told(self, model, tmp_path):
        with pytest.raises(KozaError, match=r'trees="all".*trees="best"'):
            koza.load(saved(model.get_booster(), tmp_path / "model.json"))

    @pytest.mark.parametrize("trees", ["best", "all", 2])
    def test_the_option_holds_for_every_source(self, model, trees, tmp_path):
        booster = model.get_booster()
        n_rounds = {"best": model.best_iteration + 1, "all": 0}.get(trees, trees)
        predict = predict_of(booster, iteration_range=(0, n_rounds))
        files = saved(booster, tmp_path / "booster.ubj"), saved(model, tmp_path / "wrapper.ubj")
        for source in model, booster, *files:
            assert_scores_as(predict, source, TOLERANCE, trees=trees)

    def test_rounds_that_the_model_lacks(self):
        with pytest.raises(KozaError, match="more rounds than the model's 4"):
            koza.load(train(), trees=5)
        (booster := train()).set_attr(best_iteration=None)
        with pytest.raises(KozaError, match="no best iteration"):
            koza.load(booster, trees="best")


class TestMissing:
    def test_a_wrapper_keeps_its_number(self):
        model = xgboost.XGBClassifier(n_estimators=5, missing=SENTINEL, n_jobs=1)
        missing = koza.load(model.fit(with_gaps(SENTINEL), Y)).missing
        assert missing.learned and not missing.sentinel_unknown
        assert (missing.sentinel == SENTINEL).all()

    def test_a_wrapper_that_load_model_filled_never_forgets_it_silently(self, tmp_path):
        events, path = with_gaps(SENTINEL), tmp_path / "model.json"
        model = xgboost.XGBClassifier(n_estimators=5, missing=SENTINEL, n_jobs=1).fit(events, Y)
        model.save_model(path)
        refilled = xgboost.XGBClassifier()
        refilled.load_model(path)
        assert koza.load(refilled).missing.sentinel_unknown == (RELEASE >= (2, 0))
        scores = koza.load(refilled, missing=SENTINEL).predict(events)
        assert_same_scores(scores, model.predict_proba(events)[:, 1], TOLERANCE)

    def test_a_booster_and_its_file_must_be_told(self, tmp_path):
        events = with_gaps(SENTINEL)
        booster = train(data=xgboost.DMatrix(events, Y, missing=SENTINEL))
        for source in booster, saved(booster, tmp_path / "model.json"):
            with pytest.raises(KozaError, match="does not save the number"):
                koza.convert(source, tmp_path / "bdt.h", names(4))
            predict = predict_of(booster, SENTINEL)
            forest = assert_scores_as(predict, source, TOLERANCE, events, missing=SENTINEL)
            assert not forest.missing.sentinel_unknown

    def test_directions_that_agree_prove_nothing(self, tmp_path):
        events = np.where(Y[:, None] == 1, SENTINEL, X)[:, :1]
        booster = train({"max_depth": 1}, xgboost.DMatrix(events, Y, missing=SENTINEL), 1)
        for source in booster, saved(booster, tmp_path / "model.json"):
            assert not koza.load(source).missing.learned
            with pytest.raises(KozaError, match="does not save the number"):
                koza.convert(source, tmp_path / "bdt.h", ["x"])
            assert_scores_as(
                predict_of(booster, SENTINEL), source, TOLERANCE, events, missing=SENTINEL
            )

    def test_none_leaves_nan_without_a_score(self):
        forest = koza.load(booster := train(), missing="none", variables=names(4))
        forest.require_ready_to_apply()
        assert_same_scores(forest.predict(X), predict_of(booster)(X), TOLERANCE)
        assert np.isnan(forest.predict([np.nan, 0, 0, 0])).all()

    @pytest.mark.parametrize("token", [SENTINEL, np.nan])
    def test_the_wrappers_of_xgboost_1_saved_their_number(self, token, tmp_path):
        booster = train(data=xgboost.DMatrix(with_gaps(token), Y, missing=token))
        booster.set_attr(scikit_learn=json.dumps({"missing": token}))
        path = saved(booster, tmp_path / "model.json")
        forest = assert_scores_as(predict_of(booster, token), path, TOLERANCE)
        assert not forest.missing.sentinel_unknown


@pytest.mark.parametrize(
    ("columns", "variables"),
    [
        (["jet pt", "pt/GeV", "Δφ", "*/"], ["jet pt", "pt/GeV", "Δφ", "*/"]),
        (["f0", "f1", "f2", "f3"], []),
        ([0, 1, 2, 3], []),
    ],
)
def test_only_real_names_become_variables(columns, variables, tmp_path):
    model = xgboost.XGBClassifier(n_estimators=2, n_jobs=1).fit(pd.DataFrame(X, columns=columns), Y)
    for source in model, model.get_booster(), saved(model, tmp_path / "model.ubj"):
        assert koza.load(source).variables == variables


def squared_error(labels, predictions):
    return predictions - labels, np.ones_like(labels)


REFUSALS = {
    "not fitted": xgboost.XGBClassifier,
    "not trained": xgboost.Booster,
    "DMatrix is not a model": lambda: xgboost.DMatrix(X),
    "no trees": lambda: train(n_rounds=0),
    "'gblinear'": lambda: xgboost.XGBClassifier(booster="gblinear", n_estimators=2).fit(X, Y),
    "'binary:hinge'": lambda: train({"objective": "binary:hinge"}),
    "custom objective": lambda: xgboost.XGBRegressor(objective=squared_error, n_estimators=2).fit(
        X, Y
    ),
}
if RELEASE >= (2, 0):
    REFUSALS["vector leaves"] = lambda: xgboost.XGBRegressor(
        multi_strategy="multi_output_tree", n_estimators=2
    ).fit(X, X[:, :2])
    REFUSALS["several outputs"] = lambda: train(
        {"objective": "reg:quantileerror", "quantile_alpha": np.array([0.2, 0.8])}
    )
if RELEASE >= (3, 5):
    # Its link is exp(x) - 1.
    REFUSALS["reg:squaredlog1perror"] = lambda: train({"objective": "reg:squaredlog1perror"})


@pytest.mark.filterwarnings("ignore:.*gblinear")
@pytest.mark.parametrize("cause", REFUSALS)
def test_refusals_name_their_cause(cause):
    with pytest.raises(KozaError, match=cause):
        koza.load(REFUSALS[cause]())


class TestFiles:
    @pytest.fixture(scope="class")
    @staticmethod
    def booster():
        return train(n_rounds=2)

    def test_no_framework_is_needed(self, booster, tmp_path):
        scores = scores_without_frameworks(saved(booster, tmp_path / "model.ubj"), X)
        assert_same_scores(scores, predict_of(booster)(X), TOLERANCE)

    def test_the_original_needs_xgboost(self, booster, tmp_path, monkeypatch):
        source = read_source(saved(booster, tmp_path / "model.json"), Options())
        monkeypatch.setitem(sys.modules, "xgboost", None)
        with pytest.raises(ScorerUnavailable, match="pip install"):
            source.original()

    def test_an_older_xgboost_is_no_judge(self, booster, tmp_path):
        path = tmp_path / "model.json"
        path.write_text(json.dumps({**document_of(booster), "version": [99, 0, 0]}))
        with pytest.raises(ScorerUnavailable, match="is from XGBoost 99"):
            read_source(path, Options()).original()

    def test_as_an_editor_saves_it(self, booster, tmp_path):
        path = tmp_path / "MODEL.txt"
        path.write_text(json.dumps(document_of(booster), indent=2), "utf-8-sig", newline="\r\n")
        assert_scores_as(predict_of(booster), path, TOLERANCE)

    @pytest.mark.parametrize(
        ("place", "value", "cause"),
        [
            ("parameters.num_feature", "999999999", "999,999,999 inputs"),
            ("parameters.num_feature", "1", "cuts on variable index"),
            ("parameters.base_score", "[2E-1,3E-1]", "base_score .* does not fit"),
            ("parameters.novelty", "1", "'novelty', which koza does not know"),
            ("model.novelty", [1], "'novelty', which koza does not know"),
            ("model.tree_info", [0], "declares 2 trees"),
            ("model.tree_info", [0, 2**32], "an output beyond"),
            ("tree.left_children", [1, -1], r"trees\[0\] declares .* nodes"),
            ("tree.split_indices", ["0"], r"trees\[0\].split_indices must hold only whole"),
            ("attributes.best_iteration", "7", "ends round 8, but there are 2"),
        ],
    )
    def test_contradictions_name_the_place(self, booster, tmp_path, place, value, cause):
        learner = (document := document_of(booster))["learner"]
        model = learner["gradient_booster"]["model"]
        holders = {"parameters": learner["learner_model_param"], "tree": model["trees"][0]}
        holder, key = place.split(".")
        {**learner, **holders, "model": model}[holder][key] = value
        (path := tmp_path / "model.json").write_text(json.dumps(document))
        with pytest.raises(KozaError, match=rf"model\.json: .*{cause}"):
            koza.load(path)

    @pytest.mark.parametrize("key", ["left_children", "right_children", "parents"])
    def test_links_that_would_crash_xgboost(self, booster, tmp_path, key):
        document = document_of(booster)
        document["learner"]["gradient_booster"]["model"]["trees"][1][key][1] = -7
        (path := tmp_path / "model.json").write_text(json.dumps(document))
        with pytest.raises(KozaError, match=r"trees\[1\] has impossible links at node 1"):
            koza.load(path)

    def test_an_old_file_with_an_unknown_number_of_parallel_trees(self, tmp_path):
        learner = (document := document_of(train({"num_parallel_tree": 2})))["learner"]
        learner["attributes"] = {"best_iteration": "3"}
        learner["gradient_booster"]["model"].pop("iteration_indptr", None)
        del learner["gradient_booster"]["model"]["gbtree_model_param"]["num_parallel_tree"]
        (path := tmp_path / "model.json").write_text(json.dumps(document))
        with pytest.raises(KozaError, match="how many trees an iteration has; give trees=4"):
            koza.load(path, trees="best")

    def test_other_contents(self, booster, tmp_path):
        contents = {
            "cut short, or damaged": b"binf" + bytes(100),
            "cut short": booster.save_raw("json")[:-50],
            "the file is cut short": booster.save_raw("ubj")[:-50],
            "settings, but no trees": booster.save_config().encode(),
            "nested too deeply": b'{"learner": {"a": ' + b"[" * 1_000_000,
            "deeper than koza's limit": b"{i\x07learner" + b"[" * 1_000_000,
            "byte 23: the file is cut short": b"{i\x07learner[$d#L\x7f" + b"\xff" * 7,
        }
        for cause, content in contents.items():
            (path := tmp_path / "model.bin").write_bytes(content)
            with pytest.raises(KozaError, match=rf"model\.bin: .*{cause}"):
                koza.load(path)

    def test_ubjson_holds_what_json_holds(self, booster):
        decoded = ubjson.parse(bytes(booster.save_raw("ubj")))
        as_lists = json.dumps(decoded, default=lambda array: array.tolist())
        as_float32 = {"parse_float": np.float32}
        assert json.loads(as_lists, **as_float32) == json.loads(
            booster.save_raw("json"), **as_float32
        )

    def test_damage_gives_no_other_error(self, booster, tmp_path):
        documents = damaged_documents(document_of(booster), 300)
        assert count_refused(tmp_path / "a.json", (json.dumps(each).encode() for each in documents))
        assert count_refused(tmp_path / "a.ubj", damaged_bytes(booster.save_raw("ubj"), 300))
