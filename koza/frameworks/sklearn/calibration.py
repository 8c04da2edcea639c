"""`CalibratedClassifierCV` averages the calibrated scores of one model a fold."""

from functools import partial
from typing import Any

import numpy as np

from koza.errors import KozaError
from koza.frameworks import ReadInner
from koza.frameworks.sklearn import linear, pipelines, voting
from koza.frameworks.sklearn.estimators import RELEASE, kind_of, n_classes, unwrapped
from koza.model import Forest, Graph, Model, Source
from koza.model.building import clip, concatenate, interpolate, softmax, take
from koza.model.description import FLOAT_TOLERANCE
from koza.model.operators import Node, apply
from koza.spec.options import Options

_EPSILON = 1e-12  # which temperature scaling adds to a probability before its logarithm


def read(estimator: Any, options: Options, read_inner: ReadInner) -> Source:
    folds, count = estimator.calibrated_classifiers_, n_classes(estimator)
    fitted = [fold.estimator for fold in folds]
    if any(len(each.classes_) != count for each in fitted):
        raise KozaError("one of its folds lacked a class; calibrate with fewer folds")
    has_margin = hasattr(fitted[0], "decision_function")
    # From release 1.10 on, the probability comes first, and is turned back into logits.
    takes_logits = RELEASE >= (1, 10) and hasattr(fitted[0], "predict_proba")
    has_margin &= not takes_logits
    read_response = partial(_read_margin, read_inner=read_inner) if has_margin else read_inner
    members = voting.read_members(fitted, options, read_response)
    calibrated = []
    for fold, member, response in zip(
        folds, members, voting.scores_of(members, count), strict=True
    ):
        if takes_logits and fold.method != "isotonic":
            response = _logits(response, member.model, fold.method)
        calibrated.append(_calibrated(fold, response, has_margin or takes_logits))
    mean = voting.weighted(calibrated, [1 / len(folds)] * len(folds))
    return voting.combined(estimator, members, mean)


def _logits(p: Node, member: Model, method: str) -> Node:
    epsilon = float(np.finfo(np.float32 if member.origin.framework == "XGBoost" else float).eps)
    clipped = clip(p, epsilon, 1 - epsilon)
    if method == "temperature" and p.size > 1:
        return apply("log", clipped)
    logits = apply("log", clipped / (1 - clipped))
    if isinstance(member, Forest) and p.kind == "sigmoid":
        largest = member.trees.largest_sum + np.abs(member.offset).max()
        if largest < -np.log(epsilon):  # then nothing is clipped, and the result can be a forest
            [logits] = p.operands
    return logits / 2 if method == "temperature" else logits


def _calibrated(fold: Any, response: Node, is_margin: bool) -> Node:
    calibrators = fold.calibrators
    if fold.method == "temperature":
        return _tempered(response, float(calibrators[0].beta_), is_margin)
    if fold.method == "sigmoid":
        slopes, offsets = np.array([[each.a_, each.b_] for each in calibrators]).T
        p = apply("sigmoid", response * -slopes - offsets)
    else:
        p = concatenate(
            [_isotonic(each, take(response, [i])) for i, each in enumerate(calibrators)]
        )
    return p if p.size == 1 else voting.shares(p, 1 / p.size)


def _tempered(response: Node, beta: float, is_margin: bool) -> Node:
    def log(p: Node) -> Node:
        return apply("log", p + _EPSILON)

    if response.size > 1:
        return softmax(beta * (response if is_margin else log(response)))
    return apply(
        "sigmoid", beta * (2 * response if is_margin else log(response) - log(1 - response))
    )


def _isotonic(calibrator: Any, response: Node) -> Node:
    knots, values = calibrator.X_thresholds_, calibrator.y_thresholds_
    noise = np.finfo(knots.dtype).eps * np.abs(knots[1:])
    if (
        knots.dtype == np.float32
        and (np.diff(values) * noise > np.diff(knots) * FLOAT_TOLERANCE).any()
    ):
        raise KozaError(
            "its model computes in float32, and the isotonic curve is so steep that it magnifies "
            'that rounding past the tolerance; calibrate with method="sigmoid"'
        )
    return interpolate(response, knots, values)


def _read_margin(wrapped: Any, options: Options, read_inner: ReadInner) -> Source:
    """Read an estimator's `decision_function`, which scikit-learn calibrates if there is one."""
    estimator, read_margin = unwrapped(wrapped), partial(_read_margin, read_inner=read_inner)
    kind = kind_of(estimator, _MARGINS)
    if kind == "Pipeline":
        return pipelines.read(estimator, options, read_margin)
    if kind == "OneVsRestClassifier":
        members = voting.binary_members(estimator, options, read_margin)
        return voting.combined(estimator, members, concatenate(voting.scores_of(members)))
    if kind in ("LogisticRegression", "LinearSVC", "SGDClassifier"):
        return Source(linear.weighted_sum(estimator))
    model = read_inner(estimator, options).model
    if (link := model.nodes[-1]).kind not in ("sigmoid", "softmax"):
        raise KozaError(f"the decision_function of {model.origin.kind} is not supported")
    [logits], factor = link.operands, _margin_per_logit(estimator, kind, link.kind)
    return Source(Graph.like(model, logits * factor, reference=None))


def _margin_per_logit(estimator: Any, kind: str | None, link: str) -> float:
    if kind == "AdaBoostClassifier":
        return n_classes(estimator) - 1
    if kind == "GradientBoostingClassifier":
        return 0.5 if estimator.loss == "exponential" else 1.0
    return 1 / getattr(estimator, "sigmoid", 1.0) if link == "sigmoid" else 1.0  # LightGBM's


_MARGINS = (
    *("Pipeline", "OneVsRestClassifier", "AdaBoostClassifier", "GradientBoostingClassifier"),
    *("LogisticRegression", "LinearSVC", "SGDClassifier"),
)
