import json

import numpy as np
import pandas as pd
import pytest
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st

import koza
from koza import KozaError
from tests.frameworks.categorical import (
    CODES,
    PDG_IDS,
    as_table,
    assert_both_forms_score_as,
    categorical_events,
)
from tests.frameworks.support import count_refused, damaged_documents
from tests.frameworks.xgboost.test_xgboost import RELEASE, TOLERANCE, document_of, saved, train

SAVES_VALUES = RELEASE >= (3, 1)
TYPES = {"feature_types": ["q", "c", "q", "c"], "enable_categorical": True}
SETTINGS = {"tree_method": "hist", "max_depth": 3, "n_estimators": 3, "n_jobs": 1}

pytestmark = pytest.mark.filterwarnings("ignore:is_(sparse|categorical_dtype) is deprecated")


def on_codes(seed=0, **parameters):
    events, target = categorical_events(seed, CODES)
    events[::7, 1] = np.nan
    data = xgboost.DMatrix(events, target > 0, **TYPES)
    return train({"tree_method": "hist", **parameters}, data), events


def on_table(table, labels, **more):
    return xgboost.XGBClassifier(enable_categorical=True, **SETTINGS, **more).fit(table, labels)


@settings(max_examples=4)
@given(st.integers(0, 999), st.sampled_from([1, 100]))
def test_plain_numbers_are_their_own_codes(tmp_path_factory, seed, max_cat_to_onehot):
    booster, events = on_codes(seed, max_cat_to_onehot=max_cat_to_onehot, base_score=0.5)

    def predict(events):
        return booster.predict(xgboost.DMatrix(events, **TYPES))

    folder = tmp_path_factory.mktemp("xgboost")
    for source in booster, saved(booster, folder / "a.json"), saved(booster, folder / "a.ubj"):
        assert_both_forms_score_as(predict, source, TOLERANCE, events)
    for form in "text", "json":
        booster.dump_model(folder / "dump", dump_format=form)
        options = {"link": "sigmoid", "variables": list("abcd")}
        assert_both_forms_score_as(predict, folder / "dump", TOLERANCE, events, **options)


@settings(max_examples=4)
@given(st.integers(0, 999), st.permutations(PDG_IDS), st.sampled_from([2, 3]))
def test_pandas_categories_are_taken_by_value(tmp_path_factory, seed, values, n_classes):
    events, target = categorical_events(seed, values)
    model = on_table(as_table(events, values), np.digitize(target, [0, 1][: n_classes - 1]))

    def predict(events):
        return model.predict_proba(as_table(events, values))[:, n_classes % 3 // 2 :]

    for source in model, saved(model, tmp_path_factory.mktemp("xgboost") / "model.ubj"):
        if SAVES_VALUES:
            assert_both_forms_score_as(predict, source, TOLERANCE, events)
        else:
            with pytest.raises(KozaError, match="does not save the values"):
                koza.load(source)


@pytest.mark.parametrize(
    ("values", "missing", "cause"),
    [(["e", "mu"], np.nan, "'flavour' are not numbers"), ([-999, 4], -999, "also a category")],
)
def test_categories_that_koza_cannot_tell(values, missing, cause):
    labels = np.arange(100) % 2
    table = pd.DataFrame({"flavour": pd.Categorical.from_codes(labels, values)})
    with pytest.raises(KozaError, match=cause if SAVES_VALUES else "does not save the values"):
        koza.load(on_table(table, labels, missing=missing))


def test_a_dump_lacks_the_values(tmp_path):
    events, target = categorical_events(0, PDG_IDS)
    on_table(as_table(events, PDG_IDS), target > 0).get_booster().dump_model(tmp_path / "dump.txt")
    with pytest.raises(KozaError, match="lacks the values of the categories"):
        koza.load(tmp_path / "dump.txt", missing=np.nan)


def test_damage_gives_no_other_error(tmp_path):
    events, target = categorical_events(0, PDG_IDS)
    booster = on_table(as_table(events, PDG_IDS), target > 0).get_booster()[:1]
    documents = damaged_documents(document_of(booster), 100)
    assert count_refused(tmp_path / "a.json", (json.dumps(each).encode() for each in documents))
