import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import koza


def sample(seed, count=120):
    random = np.random.default_rng(seed)
    labels = np.arange(count) % 3 == 0
    return labels, (random.normal(size=count) + labels).round(1), random


@given(st.integers(0, 1000), st.booleans())
def test_points_and_area_are_scikit_learns(seed, is_weighted):
    labels, scores, random = sample(seed)
    weights = random.uniform(0.1, 2, len(labels)) if is_weighted else None
    roc = koza.roc_curve(labels, scores, weights)
    theirs = metrics.roc_curve(labels, scores, sample_weight=weights, drop_intermediate=False)
    ours = roc.background_efficiency, roc.signal_efficiency, roc.thresholds
    np.testing.assert_allclose(ours, theirs, atol=1e-12)
    assert roc.auc == pytest.approx(metrics.roc_auc_score(labels, scores, sample_weight=weights))


@given(st.integers(0, 1000))
def test_area_with_negative_weights_counts_ordered_pairs(seed):
    labels, scores, random = sample(seed)
    weights = random.choice([-0.5, 1.0], len(labels), p=[0.25, 0.75])
    pairs = np.outer(weights[labels], weights[~labels])
    wins = (1 + np.sign(scores[labels, None] - scores[~labels])) / 2
    assert koza.roc_curve(labels, scores, weights).auc == pytest.approx(
        (pairs * wins).sum() / pairs.sum()
    )


def test_a_negative_weight_cancels_its_twin():
    labels, scores, _ = sample(0)
    weights = np.r_[np.ones(120), -np.ones(30)]
    roc = koza.roc_curve(np.r_[labels, labels[:30]], np.r_[scores, scores[:30]], weights)
    assert roc.auc == pytest.approx(koza.roc_curve(labels[30:], scores[30:]).auc)


@pytest.mark.parametrize("labels", [[1, 0, 1, 0], [1, -1, 1, -1], [True, False, True, False]])
def test_usual_labels_and_a_column_of_scores(labels):
    assert koza.roc_curve(labels, [[0.9], [0.1], [0.4], [0.4]]).auc == 0.875


def test_reading_off_the_curve():
    roc = koza.roc_curve([1, 0, 1, 1, 0, 1], [6, 5, 4, 3, 3, 1])
    assert roc.thresholds[roc.index_at(0.5)] == 4
    assert roc.background_at([0, 0.25, 0.5, 0.625, 1]).tolist() == [0, 0, 0.5, 0.75, 1]
    assert roc.signal_at([0, 0.5, 0.75, 1]).tolist() == [0.25, 0.5, 0.625, 1]


@pytest.mark.parametrize(
    ("labels", "scores", "weights", "cause"),
    [
        ([1, 1], [0.1, 0.2], None, "no event is background"),
        ([], [], None, "no event is signal"),
        ([0, 1, 2], [1, 2, 3], None, "one other value for background"),
        (["s", "b"], [1, 2], None, "labels must be numbers"),
        ([0, 1], [1, np.nan], None, "event 1 has nan"),
        ([0, 1], [1, 2, 3], None, r"2 events, but scores of shape \(3,\)"),
        ([0, 1], [1, 2], [1, -1], "signal add up to -1"),
    ],
)
def test_bad_input(labels, scores, weights, cause):
    with pytest.raises(koza.KozaError, match=cause):
        koza.roc_curve(labels, scores, weights)
