"""Figures and their errors, against scikit-learn, numpy and repeated toy samples."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from sklearn.metrics import roc_auc_score

from koza.metrics import inputs
from koza.metrics.cuts import CutScan
from koza.metrics.estimates import Measured, auc, rms
from koza.metrics.sampling import subsample


def toy(seed, count=1500):
    random = np.random.default_rng(seed)
    is_signal = np.arange(count) % 3 == 0
    return is_signal, random.normal(1.2 * is_signal).round(2), random.choice([-0.4, 1, 3], count)


def test_the_auc_is_that_of_scikit_learn():
    is_signal, scores, weights = toy(0)
    expected = roc_auc_score(is_signal, scores, sample_weight=np.abs(weights))
    assert auc(is_signal, scores, np.abs(weights)).value == pytest.approx(expected)


def errors_of_a_difference(is_signal, scores, weights):
    noisy = scores + np.sin(1e4 * weights.cumsum())
    return (auc(is_signal, scores, weights) - auc(is_signal, noisy, weights)).measured


def rejection(*events):
    scan, at = CutScan.of(*events), np.array([0.6])
    return scan.roc.background_at(at)[0], scan.background_error_at(at)[0]


@pytest.mark.parametrize(
    "measure",
    [
        lambda *events: auc(*events).measured,
        lambda _, scores, weights: rms(scores, weights).measured,
        errors_of_a_difference,
        rejection,
    ],
)
def test_an_error_is_the_spread_of_repeated_samples(measure):
    values, errors = np.transpose([measure(*toy(seed)) for seed in range(300)])
    assert errors.mean() == pytest.approx(values.std(), rel=0.12)


def test_significances_are_those_of_the_likelihood_ratio():
    is_signal, scores, weights = toy(1)
    cut = CutScan.of(is_signal, scores, weights, yields=(20, 300)).best_cut
    passes = scores >= cut.cut
    s, b = (
        total * weights[members & passes].sum() / weights[members].sum()
        for total, members in ((20, is_signal), (300, ~is_signal))
    )
    assert (cut.signal.value, cut.background.value) == pytest.approx((s, b))
    simulated = (b / cut.background.error) ** 2

    def deviance(observed, mean):
        return 2 * (observed * np.log(observed / mean) + mean - observed)

    def profiled(mean):
        return deviance(s + b, mean) + deviance(simulated, simulated * mean / b)

    assert cut.significance == pytest.approx(deviance(s + b, b) ** 0.5)
    least = minimize_scalar(profiled, bounds=(b, s + b)).fun
    assert cut.significance_with_error == pytest.approx(least**0.5)


@pytest.mark.parametrize("tail", [[], [1e-6], [1, -0.999], [1, -3], [1e-3] * 12 + [5]])
def test_a_background_that_runs_out_gives_no_huge_significance(tail):
    """The highest scores are signal, with at most a few or cancelling background events."""
    scores = np.r_[
        np.linspace(0, 1, 300), np.linspace(0, 0.6, 300), 0.9 - np.arange(len(tail)) / 99
    ]
    weights = np.r_[np.full(300, 0.01), np.ones(300), tail]
    scan = CutScan.of(np.arange(len(scores)) < 300, scores, weights)
    assert scan.best_cut.background.value >= 10
    assert 0 < scan.significance.max() < 0.5
    assert scan.cut(scan.roc.index_at(0.2)).significance is None


def test_too_little_background_gives_no_best_cut():
    assert CutScan.of(np.arange(20) < 11, np.arange(20.0), np.ones(20)).best_cut is None


def test_correlations_are_weighted_and_leave_out_what_is_missing():
    random = np.random.default_rng(0)
    table, weights = random.normal(size=(500, 4)) @ random.normal(size=(4, 4)), random.random(500)
    table[:, 0] += 1e8
    table[:200, 1], table[:, 3] = np.nan, 0.1
    found = inputs.correlations(table, weights)
    for a, b, rows in (0, 1, slice(200, None)), (0, 2, slice(None)):
        covariance = np.cov(table[rows, a], table[rows, b], aweights=weights[rows])
        expected = covariance[0, 1] / np.diag(covariance).prod() ** 0.5
        assert (found[a, b], found[b, a]) == pytest.approx((expected, expected))
    assert np.isnan(found[3]).all()


SPREAD = np.random.default_rng(0).exponential(300, 1000)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (np.r_[SPREAD, [-999] * 50], -999),
        (np.r_[SPREAD / 3000, [-1] * 50], -1),
        (np.r_[SPREAD // 300, [9999] * 50], 9999),
        (np.r_[SPREAD, [-999]], None),
        (np.r_[SPREAD + 30, [0] * 500], None),
        (np.r_[[1] * 900, [-1] * 100], None),
        (np.r_[[11] * 900, [13] * 100], None),
        (np.full(9, np.nan), None),
    ],
)
def test_placeholders(values, expected):
    assert inputs.placeholder(values.astype(float)) == expected


def test_whole_numbers_have_bins_of_their_own():
    np.testing.assert_array_equal(inputs.bin_edges(np.arange(400) % 4), np.arange(-0.5, 4))


def test_the_separation_of_half_overlapping_boxes():
    values = np.r_[np.linspace(0, 2, 5000), np.linspace(1, 3, 5000)]
    found = inputs.separation_power(values, np.arange(10_000) < 5000, np.ones(10_000))
    assert found == pytest.approx(0.5, abs=0.02)


def test_a_subsample_keeps_a_rare_class_and_the_totals():
    truth = (np.arange(10_000) < 40)[:, None]
    rows, factors = subsample(truth, 500)
    assert (len(rows), truth[rows].sum()) == (500, 40)
    assert factors[~truth[rows, 0]].sum() == pytest.approx(9960)


def test_a_value_is_printed_to_two_digits_of_its_error():
    assert str(Measured(0.91749, 0.00321)) == "0.9175 ± 0.0032"
    assert str(Measured(1234.5, 0)) == "1234"
