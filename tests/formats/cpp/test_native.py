import lightgbm
import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

import koza
from koza.errors import ScorerUnavailable
from koza.formats.cpp import FORMAT
from tests.formats.cpp.programs import write
from tests.support import AWKWARD_NAMES, assert_same_scores, names, random_forest, toy_events


@pytest.fixture
def quick_compiler(monkeypatch):
    monkeypatch.setenv("CXX", "c++ -DKOZA_NO_VECTORS")


@pytest.fixture
def header(tmp_path, quick_compiler):
    return write(random_forest(), tmp_path / "tagger.h").path


def boosted_with_nan(events, labels):
    events[::3, 1] = np.nan
    return HistGradientBoostingClassifier(max_iter=10).fit(events, labels)


def xgboost_with_a_sentinel(events, labels):
    events[::3, 1] = -999
    return XGBClassifier(n_estimators=30, missing=-999, n_jobs=1).fit(events, labels)


def lightgbm_with_missing_zeros(events, labels):
    events[::3, 1] = 0
    return lightgbm.train(
        {"objective": "poisson", "zero_as_missing": True, "verbose": -1, "num_threads": 1},
        lightgbm.Dataset(events, labels, feature_name=names(4)),
    )


def random_forest_of_three_classes(events, labels):
    return RandomForestClassifier(5, random_state=0).fit(events, labels)


def network_in_mev(events, labels):
    events[:, 0] = 1e5 + 20 * events[:, 0]
    mlp = MLPRegressor(hidden_layer_sizes=(20, 9), learning_rate_init=0.02, tol=0.1, random_state=0)
    return make_pipeline(StandardScaler(), mlp).fit(events.astype(float), labels)


@pytest.mark.parametrize(
    "fit",
    [
        boosted_with_nan,
        xgboost_with_a_sentinel,
        lightgbm_with_missing_zeros,
        random_forest_of_three_classes,
        network_in_mev,
    ],
)
def test_validate_holds_the_compiled_header_to_the_framework(fit, tmp_path):
    events, labels = toy_events(n_classes=3)
    model = fit(events, labels)
    write(model, tmp_path / "tagger.h", names(4))
    report = koza.validate(model, tmp_path / "tagger.h", events, scorer="native")
    assert report.passed, report
    assert "compiled header" in report.scorer


def test_a_header_that_was_renamed_and_edited_is_scored_as_it_now_is(tmp_path, quick_compiler):
    model = koza.load(random_forest(n_inputs=6), variables=AWKWARD_NAMES)
    text = write(model, tmp_path / "tagger.h").path.read_text()
    text = text.replace("namespace tagger {", "namespace my::model\n{").replace('"no"', '"yes"')
    text = text.replace("::tagger::", "::my::model::")
    text = text.replace("return 1 / (1 + std::exp(-x));", "return x;")
    (path := tmp_path / "other name.hpp").write_text(text, "utf-8-sig", newline="\r\n")
    scorer, events = FORMAT.native(path), toy_events(n_inputs=6)[0]
    assert list(scorer.variables) == [name.replace("no", "yes") for name in AWKWARD_NAMES]
    assert_same_scores(scorer.score(events), model.margin(events), 1e-12)


def test_each_fold_is_scored_on_its_own(tmp_path, quick_compiler):
    folds, events = [random_forest(seed) for seed in range(3)], toy_events()[0]
    path = write(folds, tmp_path / "tagger.h", fold_by="n").path
    for index, fold in enumerate(folds):
        assert_same_scores(
            FORMAT.native_fold(path, index, 3).score(events), fold.predict(events), 1e-12
        )
    assert koza.validate(folds, path, fold_by="n").passed
    for too_few_or_many in (folds[:2], [*folds, folds[0]]):
        with pytest.raises(koza.KozaError, match="folds is 3"):
            koza.validate(too_few_or_many, path, fold_by="n")
    with pytest.raises(koza.KozaError, match="folds is 3, not 1"):
        FORMAT.native(path)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("inline namespace koza_", "", "not a header that koza wrote"),
        ("namespace detail {", "namespace detail { oops", "the C\\+\\+ compiler failed"),
        ("Model0>(x, y, n_events);", "Model0>(x, y, n_events / 2);", "another in a batch"),
    ],
)
def test_a_broken_header_is_named_with_the_cause(old, new, cause, header):
    header.write_text(header.read_text().replace(old, new))
    with pytest.raises(koza.KozaError, match=f"tagger.h: .*{cause}"):
        FORMAT.native(header).score(toy_events()[0])


def test_events_of_another_width_are_refused(header):
    with pytest.raises(koza.KozaError, match="takes 4 inputs, not 2"):
        FORMAT.native(header).score(toy_events(n_inputs=2)[0])


def test_without_a_compiler_the_scorer_is_unavailable(header, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(ScorerUnavailable):
        FORMAT.native(header)
