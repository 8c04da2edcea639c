import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    Normalizer,
    OneHotEncoder,
    OrdinalEncoder,
    PowerTransformer,
    QuantileTransformer,
    RobustScaler,
    StandardScaler,
)
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier, XGBRegressor

import koza
from koza import KozaError
from koza.model import Forest, Network
from koza.sources.reading import read_source
from koza.spec.options import Options
from koza.validation.probes import make_probes
from tests.frameworks.sklearn import support
from tests.frameworks.sklearn.support import assert_read_exactly, fitted, quietly, takes_nan
from tests.frameworks.strategies import SENTINEL, datasets
from tests.support import assert_same_scores, names, toy_events

X, Y = toy_events(200)
IS_MISSING = (X > 1) & (Y == 1)[:, None]
DTYPES = ["float32", "float64"]
TASKS = st.sampled_from(["binary", "multiclass", "regression"])
FLAGS = st.booleans()


def scalers(clip=FLAGS):
    return st.one_of(
        st.builds(StandardScaler, with_mean=FLAGS, with_std=FLAGS, copy=FLAGS),
        st.builds(StandardScaler),
        st.builds(RobustScaler, with_centering=FLAGS, with_scaling=FLAGS),
        st.builds(MinMaxScaler, st.sampled_from([(0, 1), (-3, 7)]), clip=clip),
        st.builds(MaxAbsScaler),
    )


@st.composite
def preparations(draw, n_inputs, scalers):
    """Steps that scale, and may repeat, reorder or drop columns."""
    chains = st.lists(scalers, min_size=1, max_size=2).map(lambda steps: make_pipeline(*steps))
    columns = st.lists(st.integers(0, n_inputs - 1), min_size=1, unique=True)
    parts = st.lists(st.tuples(chains | st.just("passthrough"), columns), min_size=1, max_size=2)
    remainder = draw(scalers | st.sampled_from(["drop", "passthrough"]))
    first = make_column_transformer(*draw(parts), remainder=remainder) if draw(FLAGS) else None
    return [first or "passthrough", draw(chains)]


def imputers(missing_values):
    strategies = st.sampled_from(["mean", "median", "most_frequent", "constant"])
    return st.builds(SimpleImputer, missing_values=st.just(missing_values), strategy=strategies)


def other_frameworks(task):
    xgboost, lightgbm = XGBClassifier, LGBMClassifier
    if task == "regression":
        xgboost, lightgbm = XGBRegressor, LGBMRegressor
    common = {"n_estimators": st.integers(1, 4), "n_jobs": st.just(1)}
    return st.builds(xgboost, **common) | st.builds(
        lightgbm, min_child_samples=st.just(3), verbose=st.just(-1), **common
    )


def own_trees(task):
    kinds = support.gradient_boostings, support.histogram_boostings, support.forests
    return st.one_of(kind(task) for kind in kinds)


def boosted():
    return GradientBoostingClassifier(n_estimators=10, random_state=0)


def perceptron():
    return MLPClassifier((5,), max_iter=5, random_state=0)


def pipeline_of(*steps, events=X):
    return fitted(make_pipeline(*steps), events.copy(), Y)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("last", [own_trees, support.histogram_boostings, other_frameworks])
@settings(max_examples=8)
@given(drawn=st.data(), task=TASKS)
def test_scalers_fold_into_cuts(last, dtype, drawn, task):
    data = drawn.draw(datasets(task))
    steps = drawn.draw(preparations(data.X.shape[1], scalers()))
    pipeline = fitted(make_pipeline(*steps, drawn.draw(last(task))), data.X.copy(), data.y)
    model = assert_read_exactly(pipeline, data.X, dtype=dtype)
    assert isinstance(model, Forest)
    assert model.missing.takes_nan.tolist() == takes_nan(pipeline, data.X[0])


@pytest.mark.parametrize("missing_values", [np.nan, SENTINEL])
@pytest.mark.parametrize("last", [own_trees, other_frameworks, support.perceptrons])
@settings(max_examples=6)
@given(drawn=st.data(), task=TASKS)
def test_imputers_become_routes_and_fills(last, missing_values, drawn, task):
    data = drawn.draw(datasets(task, with_nan=True))
    events = np.nan_to_num(data.X, nan=missing_values)
    steps = drawn.draw(preparations(events.shape[1], scalers(clip=st.just(False))))
    place = drawn.draw(st.integers(0, 2 if np.isnan(missing_values) else 0))
    steps.insert(place, drawn.draw(imputers(missing_values)))
    pipeline = fitted(make_pipeline(*steps, drawn.draw(last(task))), events.copy(), data.y)
    dtype = "float64" if last is support.perceptrons else drawn.draw(st.sampled_from(DTYPES))
    model = assert_read_exactly(pipeline, events, dtype=dtype)
    assert isinstance(model, Forest | Network)
    assert model.missing.takes_nan.tolist() == takes_nan(pipeline, events[0])
    assert model.missing.learned or model.missing.has_sentinel


@given(drawn=st.data(), task=TASKS, with_pca=FLAGS)
def test_scalers_and_pca_fold_into_a_network(drawn, task, with_pca):
    data = drawn.draw(datasets(task))
    unclipped = scalers(clip=st.just(False))
    steps = drawn.draw(preparations(data.X.shape[1], unclipped))
    if with_pca:
        steps += [PCA(1, whiten=drawn.draw(FLAGS)), drawn.draw(st.none() | unclipped)]
    last = drawn.draw(support.perceptrons(task))
    pipeline = fitted(make_pipeline(*steps, last), data.X.astype(float), data.y)
    model = assert_read_exactly(pipeline, data.X)
    assert isinstance(model, Network)
    assert model.missing.takes_nan.tolist() == takes_nan(pipeline, data.X[0])


@pytest.mark.parametrize("whiten", [False, True])
def test_pca_first_twice_and_after_an_imputer(whiten):
    assert_read_exactly(pipeline_of(PCA(3, whiten=whiten), PCA(2), perceptron()), X)
    events = np.where(IS_MISSING, np.nan, X)
    pipeline = pipeline_of(SimpleImputer(), PCA(whiten=whiten), perceptron(), events=events)
    assert_read_exactly(pipeline, events)


def test_a_network_keeps_a_scaler_as_its_input_scaling():
    events = X + 10_000
    pipeline = pipeline_of(StandardScaler(), perceptron(), events=events)
    network = assert_read_exactly(pipeline, events, dtype="float32")
    np.testing.assert_allclose(network.shift, pipeline[0].mean_, rtol=1e-7)
    np.testing.assert_array_equal(network.layers[0].weights, pipeline[1].coefs_[0].T)


def test_the_two_types_need_different_cuts():
    pipeline = pipeline_of(MinMaxScaler(), boosted())
    single, double = (koza.load(pipeline, dtype=dtype).trees.cut for dtype in DTYPES)
    assert (single != double).any()
    with pytest.raises(KozaError, match=r'steps round differently .* dtype="float32"'):
        koza.load(pipeline)


def test_an_imputer_needs_the_type_only_where_its_fill_lies_on_a_cut():
    events = np.where(IS_MISSING, np.nan, X)
    assert_read_exactly(pipeline_of(SimpleImputer(), boosted(), events=events), events)

    # The cut is at 0.1, and the float32 nearest to 0.1 is above it.
    events = np.column_stack([0.2 * Y])
    imputer = SimpleImputer(strategy="constant", fill_value=0.1)
    pipeline = pipeline_of(imputer, HistGradientBoostingClassifier(max_iter=2), events=events)
    with pytest.raises(KozaError, match="steps round differently"):
        koza.load(pipeline)
    for dtype in DTYPES:
        assert_read_exactly(pipeline, np.array([[np.nan]]), dtype=dtype)


@pytest.mark.parametrize("last", [boosted(), perceptron()])
@pytest.mark.parametrize("token", [np.nan, SENTINEL])
@pytest.mark.parametrize("keep", [False, True])
def test_a_column_that_was_empty_in_training(last, token, keep):
    events = np.where(IS_MISSING, token, X)
    events[:, 1] = token
    imputer = SimpleImputer(missing_values=token, keep_empty_features=keep)
    pipeline = pipeline_of(imputer, StandardScaler(), clone(last), events=events)
    model = assert_read_exactly(pipeline, np.vstack([events, X]), dtype="float64")
    assert model.missing.takes_nan.tolist() == takes_nan(pipeline, X[0])


@pytest.mark.parametrize("last", [boosted(), perceptron()])
def test_missing_stands_for_the_nan_that_an_imputer_fills(last):
    events = np.where(IS_MISSING, np.nan, X)
    pipeline = pipeline_of(SimpleImputer(), StandardScaler(), clone(last), events=events)
    model = koza.load(pipeline, dtype="float64", missing=SENTINEL)
    assert model.missing.learned
    scores = model.predict(np.where(IS_MISSING, SENTINEL, X))
    assert_same_scores(scores, pipeline.predict_proba(events.astype(float))[:, 1], 1e-6)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("scaler", "last"),
    [
        (StandardScaler(), XGBClassifier(n_estimators=4, missing=SENTINEL)),
        (MinMaxScaler(clip=True), XGBClassifier(n_estimators=4, missing=1.0)),
        (RobustScaler(), LGBMClassifier(n_estimators=4, zero_as_missing=True, verbose=-1)),
        (MaxAbsScaler(), LGBMClassifier(n_estimators=4, zero_as_missing=True, verbose=-1)),
    ],
)
def test_the_last_step_s_own_missing_value_is_traced_back(scaler, last, dtype):
    events = np.round(2 * X)
    pipeline = pipeline_of(clone(scaler), clone(last), events=events)
    model = assert_read_exactly(pipeline, events, dtype=dtype)
    # If only doubles are scaled onto that value, the model stays a graph.
    assert model.missing.has_sentinel or (dtype == "float64" and not isinstance(model, Forest))


@pytest.mark.parametrize(
    ("imputer", "last"),
    [
        (SimpleImputer(strategy="constant", fill_value=-999), XGBClassifier(missing=-999)),
        (SimpleImputer(missing_values=-999), XGBClassifier(missing=-999)),
    ],
)
def test_an_imputer_and_a_last_step_that_know_the_same_number(imputer, last):
    events = np.where(IS_MISSING, imputer.missing_values, X)
    pipeline = pipeline_of(imputer, last.set_params(n_estimators=4), events=events)
    assert_read_exactly(pipeline, events)


@pytest.mark.parametrize("output", ["default", "pandas"])
@pytest.mark.parametrize("last", [boosted(), perceptron(), XGBClassifier(n_estimators=3)])
def test_columns_chosen_by_name(last, output):
    def table(events):
        return pd.DataFrame(events, columns=names(4))

    filled = make_pipeline(SimpleImputer(), StandardScaler())
    columns = make_column_transformer((filled, ["x3", "x0"]), ("passthrough", ["x1"]))
    pipeline = make_pipeline(columns, MinMaxScaler(), clone(last)).set_output(transform=output)
    model = assert_read_exactly(fitted(pipeline, table(X), Y), X, table, dtype="float64")
    assert model.variables == names(4)
    assert model.missing.takes_nan[[0, 2, 3]].all()


def test_pipelines_and_searches_nest():
    inner = make_pipeline(MinMaxScaler(), "passthrough", HistGradientBoostingClassifier(max_iter=4))
    search = GridSearchCV(inner, {"minmaxscaler__clip": [False, True]}, cv=2)
    outer = fitted(GridSearchCV(make_pipeline(StandardScaler(), search), {}, cv=2), X, Y)
    model = assert_read_exactly(outer, X, dtype="float64")
    assert model.origin.kind == "HistGradientBoostingClassifier in a Pipeline"


def test_a_pipeline_without_scalers_needs_no_type():
    assert_read_exactly(pipeline_of("passthrough", boosted()), X)
    chosen = make_column_transformer(("passthrough", [2, 0]))
    assert_read_exactly(pipeline_of(chosen, boosted()), X)


def test_the_signal_of_a_pipeline_may_be_its_first_class():
    pipeline = make_pipeline(StandardScaler(), boosted()).fit(X, np.where(Y, "ttH", "ttbar"))
    model = koza.load(pipeline, dtype="float32", signal="ttH")
    assert_same_scores(model.predict(X), pipeline.predict_proba(X)[:, 0], 1e-6)


class Logarithmic(StandardScaler):
    def transform(self, X, copy=None):
        return np.arcsinh(super().transform(X))


def twice(first, second):
    return make_column_transformer((first, [0]), (second, [0]))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    "steps",
    [
        [MinMaxScaler(clip=True), perceptron()],
        [FunctionTransformer(np.clip, kw_args={"a_min": -999, "a_max": 0.3}), boosted()],
        [FunctionTransformer(np.abs), StandardScaler(), boosted()],
        [SimpleImputer(missing_values=SENTINEL, add_indicator=True), boosted()],
        [RobustScaler(), SimpleImputer(missing_values=0), boosted()],
        [twice(SimpleImputer(missing_values=SENTINEL), "passthrough"), boosted()],
        [twice(SimpleImputer(), SimpleImputer(strategy="median")), perceptron()],
        [SimpleImputer(), XGBClassifier(n_estimators=2, missing=SENTINEL)],
    ],
)
def test_clips_indicators_and_two_kinds_of_missing_value(steps, dtype):
    events = np.where(IS_MISSING, SENTINEL, X)[:199].astype(dtype)
    pipeline = fitted(clone(make_pipeline(*steps)), events, Y[:199])
    assert_read_exactly(pipeline, events, dtype=dtype)


def bends():
    """Draw monotone steps for positive columns."""
    functions = st.sampled_from([np.log, np.log1p, np.log10, np.sqrt, np.arcsinh, np.tanh])
    distributions = st.sampled_from(["uniform", "normal"])
    return st.one_of(
        st.builds(FunctionTransformer, functions),
        st.builds(QuantileTransformer, n_quantiles=st.just(20), output_distribution=distributions),
        st.builds(PowerTransformer, st.sampled_from(["yeo-johnson", "box-cox"]), standardize=FLAGS),
    )


def positive(dtype):
    """The last column is a count, whose repeated values lie on the quantiles."""
    return np.exp(np.column_stack([X[:, :3], X[:, 3].round()]).astype(float)).astype(dtype)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("last", [own_trees, support.histogram_boostings, other_frameworks])
@settings(max_examples=8)
@given(drawn=st.data(), bend=bends())
def test_monotone_steps_fold_into_cuts(last, dtype, drawn, bend):
    if drawn.draw(FLAGS):
        bend = make_column_transformer((bend, [3, 0]), remainder="passthrough")
    after = st.none() | scalers() | st.builds(QuantileTransformer, n_quantiles=st.just(9))
    events = positive(dtype)
    pipeline = pipeline_of(bend, drawn.draw(after), drawn.draw(last("binary")), events=events)
    assert isinstance(assert_read_exactly(pipeline, events, dtype=dtype), Forest)


@pytest.mark.parametrize("dtype", DTYPES)
@settings(max_examples=12)
@given(bend=bends())
def test_monotone_steps_before_a_network(dtype, bend):
    events = positive(dtype)
    pipeline = pipeline_of(bend, perceptron(), events=events)
    assert_read_exactly(pipeline, events, dtype=dtype)


def test_a_cut_that_the_rounding_crosses_several_times_holds_for_every_double():
    events = np.random.default_rng(0).normal(size=(1000, 1))
    bend = QuantileTransformer(n_quantiles=50, output_distribution="normal")
    last = HistGradientBoostingRegressor(max_iter=1, max_leaf_nodes=None, min_samples_leaf=1)
    pipeline = make_pipeline(bend, last).fit(events, events[:, 0])
    # Newer releases cut right on events, as here.
    nodes, values = last._predictors[0][0].nodes, np.sort(bend.transform(events)[:, 0])
    nodes["num_threshold"] = values[np.searchsorted(values, nodes["num_threshold"]) - 1]
    trees = (model := koza.load(pipeline, dtype="float64")).trees
    cuts = trees.double_cut[~trees.is_leaf, None]
    near = (cuts + np.spacing(cuts) * np.arange(-40, 40)).reshape(-1, 1)
    assert_same_scores(model.predict(near), pipeline.predict(near), 1e-12)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("rest", [[SimpleImputer(), boosted()], [LGBMClassifier(verbose=-1)]])
def test_the_log_of_a_negative_number_is_missing(rest, dtype):
    events = X.astype(dtype)
    pipeline = pipeline_of(FunctionTransformer(np.log), *map(clone, rest), events=events)
    assert isinstance(assert_read_exactly(pipeline, events, dtype=dtype), Forest)


@pytest.mark.parametrize("steps", [[], [FunctionTransformer(np.log)]])
def test_histogram_boosting_scores_infinity(steps):
    events = np.where(IS_MISSING, 0, np.exp(X))
    events[:, 0] = np.where(Y, np.inf, 2)  # so that a cut parts infinity from all numbers
    events[::7, 0] = 3
    pipeline = pipeline_of(*steps, HistGradientBoostingClassifier(max_iter=3), events=events)
    assert_read_exactly(pipeline, events, dtype="float64")


def test_the_original_gives_nan_for_just_the_events_that_it_refuses():
    pipeline = pipeline_of(PowerTransformer("box-cox"), boosted(), events=np.abs(X))
    scores = read_source(pipeline, Options(dtype="float32")).original().score(X[:40])
    is_refused = (X[:40] <= 0).any(axis=1)
    assert np.isnan(scores[:, 0]).tolist() == is_refused.tolist()
    assert not is_refused.all()


FLAVOURS = [-11, 0, 0.5, 4, 5, 2212]


def encoders():
    rare = {"max_categories": st.sampled_from([None, 3])}
    unseen = st.sampled_from(["error", "ignore", "infrequent_if_exist"])
    drop = st.sampled_from([None, "first"])
    code = st.sampled_from([-1, np.nan])
    return st.one_of(
        st.builds(OneHotEncoder, handle_unknown=unseen, drop=drop, **rare),
        st.builds(OrdinalEncoder, encoded_missing_value=st.just(-2), **rare),
        st.builds(OrdinalEncoder, handle_unknown=st.just("use_encoded_value"), unknown_value=code),
    )


@pytest.mark.parametrize("last", [support.histogram_boostings, other_frameworks])
@settings(max_examples=10)
@given(drawn=st.data(), encoder=encoders(), with_nan=FLAGS, dtype=st.sampled_from(DTYPES))
def test_encoders_take_each_category_by_value(last, drawn, encoder, with_nan, dtype):
    known = [*FLAVOURS, np.nan] if with_nan else FLAVOURS
    events = np.exp(X).astype(dtype)
    events[:, 1] = np.take(known, (np.arange(len(X)) // 2 % 4 + 3 * Y) % len(known))
    parts = (encoder, [1]), (FunctionTransformer(np.log), [0, 2])
    columns = make_column_transformer(*parts, sparse_threshold=0)
    pipeline = pipeline_of(columns, StandardScaler(), drawn.draw(last("binary")), events=events)
    asked = known if encoder.handle_unknown == "error" else [*FLAVOURS, np.nan, 3, -99, 1e4]
    events = events[:20].repeat(len(asked), axis=0)
    events[:, 1] = np.resize(asked, len(events))
    assert isinstance(assert_read_exactly(pipeline, events, dtype=dtype), Forest)


@pytest.mark.parametrize("wrap", [lambda pipeline: pipeline, CalibratedClassifierCV])
def test_probes_hold_known_categories_in_many_columns(wrap):
    events = np.random.default_rng(0).choice(FLAVOURS, (len(Y), 8))
    pipeline = wrap(make_pipeline(OrdinalEncoder(), boosted())).fit(events, Y)
    source = read_source(pipeline, Options())
    probes = make_probes(source.model, n_spread=100, unreduced=source.unreduced).events
    assert np.isfinite(source.original().score(probes)).sum() >= 100


@pytest.mark.parametrize("unseen", ["error", "ignore"])
def test_an_encoder_before_a_network(unseen):
    encoder = OneHotEncoder(handle_unknown=unseen, sparse_output=False)
    model = assert_read_exactly(pipeline_of(encoder, perceptron(), events=X.round()), X.round())
    assert model.missing.takes_nan.all() == (unseen == "ignore")
    assert np.isnan(model.predict([[0.5, 0, 0, 0]])).all() == (unseen == "error")


@pytest.mark.parametrize("last", [boosted(), XGBClassifier(n_estimators=4)])
@pytest.mark.parametrize("first", [PCA(3, whiten=True), FunctionTransformer(np.cos)])
def test_a_step_that_is_not_monotone_goes_before_trees_in_double(first, last):
    pipeline = pipeline_of(StandardScaler(), clone(first), clone(last), events=X.astype(float))
    assert_read_exactly(pipeline, X, dtype="float64")
    with pytest.raises(KozaError, match=r"float32 rounding of (PCA|cos) cannot be reproduced"):
        koza.load(pipeline_of(clone(first), clone(last)), dtype="float32")


@pytest.mark.parametrize("last", [boosted(), perceptron(), LGBMClassifier(verbose=-1)])
def test_scaler_goes_in_front_of_any_source(last, tmp_path):
    scaler = make_pipeline(SimpleImputer(), StandardScaler()).fit(pd.DataFrame(X, columns=names(4)))
    with quietly():
        scaled = scaler.transform(X)
        expected = last.fit(scaled, Y).predict_proba(scaled)[:, 1]
    joblib.dump(scaler, tmp_path / "scaler.pkl")
    for given_as in (scaler, tmp_path / "scaler.pkl"):
        source = read_source(last, Options(scaler=given_as, dtype="float32", allow_pickle=True))
        assert source.model.variables == names(4)
        assert_same_scores(source.model.predict(X), expected, 1e-6)
        assert_same_scores(source.original().score(X), expected, 1e-6)


def test_a_scaler_keeps_the_model_s_names_and_must_not_reorder_them():
    table = pd.DataFrame(X, columns=names(4))
    model = koza.load(fitted(perceptron(), table, Y))
    assert koza.load(model, scaler=StandardScaler().fit(X)).variables == names(4)
    with pytest.raises(KozaError, match="the scaler has its columns in the order 'x3'"):
        koza.load(model, scaler=StandardScaler().fit(table.iloc[:, ::-1]))


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        (
            [Normalizer(), boosted()],
            r"Pipeline: step 'normalizer' \(Normalizer\): this step is not",
        ),
        ([FunctionTransformer(lambda x: x), boosted()], "the function '<lambda>' is code"),
        ([PCA(2), HistGradientBoostingClassifier(max_iter=2)], "last digit of PCA"),
        (
            [FunctionTransformer(np.round), boosted()],
            r"\(FunctionTransformer\): the function 'round",
        ),
        (
            [
                FunctionTransformer(np.floor),
                PowerTransformer(),
                QuantileTransformer(),
                perceptron(),
            ],
            "QuantileTransformer magnifies it",
        ),
        (
            [make_column_transformer((Normalizer(), [0])), boosted()],
            r"\(ColumnTransformer\): step 'normalizer'",
        ),
        ([OneHotEncoder(max_categories=3), boosted()], "sparse columns"),
        ([Logarithmic(), boosted()], "overrides StandardScaler.transform"),
        ([SimpleImputer(missing_values=pd.NA), boosted()], "missing_values=<NA>"),
        ([SimpleImputer(missing_values=-9.9), boosted()], "-9.9 is not a float32"),
        (
            [
                ColumnTransformer([("a", "passthrough", [0])], transformer_weights={"a": 2}),
                boosted(),
            ],
            "transformer_weights",
        ),
        ([StandardScaler(), PCA(2)], "step 'pca': PCA: koza does not support"),
    ],
)
def test_refusals_name_the_step_and_the_cause(steps, cause):
    with pytest.raises(KozaError, match=cause):
        koza.load(pipeline_of(*steps), dtype="float64")


def test_steps_that_were_put_together_wrongly_are_refused():
    tree, narrow = DecisionTreeClassifier(max_depth=2).fit(X, Y), StandardScaler().fit(X[:, :3])
    with quietly():
        network = perceptron().fit(X, Y)
    for steps, cause in [
        ([narrow, DecisionTreeClassifier()], "DecisionTreeClassifier: it is not fitted"),
        ([StandardScaler(), tree], r"\(StandardScaler\): it is not fitted"),
        ([PCA(), network], r"\(PCA\): it is not fitted"),
        ([narrow, tree], "Classifier: it takes 4 columns, but the steps before it give 3"),
        ([narrow, MinMaxScaler().fit(X), tree], r"Scaler\): it takes 4 columns"),
        ([PCA(2).fit(X), network], "it takes 4 columns, but the steps before it give 2"),
        ([narrow, koza.load(tree)], "not in a koza model"),
        (["passthrough"], "no steps"),
    ]:
        with pytest.raises(KozaError, match=cause):
            koza.load(Pipeline([(f"s{i}", step) for i, step in enumerate(steps)]), dtype="float32")
