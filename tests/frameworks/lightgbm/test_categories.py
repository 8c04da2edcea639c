import lightgbm
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import koza
from koza import KozaError
from tests.frameworks.categorical import (
    CATEGORICAL,
    CODES,
    PDG_IDS,
    as_table,
    assert_both_forms_score_as,
    categorical_events,
)
from tests.frameworks.lightgbm.test_lightgbm import QUIET, TOLERANCE, dumped, saved
from tests.frameworks.support import count_refused, damaged_bytes
from tests.support import assert_same_scores

SETTINGS = {"n_estimators": 3, "num_leaves": 8, "min_data_per_group": 5, "cat_smooth": 1, **QUIET}
VARIANTS = st.sampled_from([{}, {"max_cat_to_onehot": 100}, {"zero_as_missing": True}])

pytestmark = pytest.mark.filterwarnings(
    "ignore:X does not have valid feature names",
    "ignore:.*categorical_(feature|column)",
    "ignore:Overriding the parameters",
)


def fitted(events, target, variant=(), **more):
    return lightgbm.LGBMRegressor(**SETTINGS, **dict(variant)).fit(events, target, **more)


def assert_all_sources_score_as(predict, model, events, folder):
    booster = model.booster_
    for source in model, saved(booster, folder / "a.txt"), dumped(booster, folder / "a.json"):
        assert_both_forms_score_as(predict, source, TOLERANCE, events)


@settings(max_examples=8)
@given(st.integers(0, 999), VARIANTS, st.booleans())
def test_plain_numbers_are_their_own_codes(tmp_path_factory, seed, variant, has_nan):
    events, target = categorical_events(seed, CODES)
    events[: 50 * has_nan, 1] = np.nan
    model = fitted(events, target, variant, categorical_feature=CATEGORICAL)
    assert_all_sources_score_as(model.predict, model, events, tmp_path_factory.mktemp("lightgbm"))


@settings(max_examples=8)
@given(st.integers(0, 999), VARIANTS, st.permutations([*PDG_IDS, 0.5]))
def test_pandas_categories_are_taken_by_value(tmp_path_factory, seed, variant, values):
    events, target = categorical_events(seed, values)
    model = fitted(as_table(events, values), target, variant)

    def predict(events):
        return model.predict(as_table(events, values))

    assert_all_sources_score_as(predict, model, events, tmp_path_factory.mktemp("lightgbm"))


def test_a_table_with_a_constant_category():
    events, target = categorical_events(0, PDG_IDS)
    events[:, 1] = 13
    model = fitted(table := as_table(events, PDG_IDS), target)
    assert_same_scores(koza.load(model).predict(table), model.predict(table), TOLERANCE)


@pytest.mark.parametrize(
    ("values", "ordered", "cause"),
    [
        (["e", "mu"], False, "'flavour' are not numbers"),
        ([4, 5], True, "does not say which inputs"),
    ],
)
def test_categories_that_koza_cannot_tell(values, ordered, cause):
    labels = np.arange(100) % 2
    table = pd.DataFrame({"flavour": pd.Categorical.from_codes(labels, values, ordered)})
    with pytest.raises(KozaError, match=cause):
        koza.load(fitted(table, labels))


def test_the_list_of_one_column_is_not_given_to_another():
    codes = np.arange(120) % 6
    table = pd.DataFrame({"n_jets": pd.Categorical(codes + 2), "channel": codes % 3})
    with pytest.raises(KozaError, match="does not say which inputs"):
        koza.load(fitted(table, codes, categorical_feature=["channel"]))


def test_damage_gives_no_other_error(tmp_path):
    events, target = categorical_events(0, CODES)
    text = fitted(events, target, categorical_feature=CATEGORICAL).booster_.model_to_string(1)
    content = text.partition("feature_importances")[0].encode()
    assert count_refused(tmp_path / "a.txt", damaged_bytes(content, 150, b"0123456789-e. \n="))
