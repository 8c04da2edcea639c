"""These wrappers combine the scores of several models, which may be of any framework."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from koza.errors import KozaError, naming
from koza.frameworks import ReadInner
from koza.frameworks.sklearn.estimators import description, kind_of, n_classes
from koza.model import Activation, Forest, Graph, Missing, ScoreKind, Source
from koza.model.building import concatenate, input_row, reduce, take
from koza.model.ensembles import pooled
from koza.model.operators import Node, apply
from koza.model.rewrites.composition import simplify
from koza.spec.options import Options


def voting(estimator: Any, options: Options, read_inner: ReadInner) -> Source:
    if getattr(estimator, "voting", "soft") != "soft":
        raise KozaError('hard voting gives no probability; set voting="soft"')
    members = read_members(estimator.estimators_, options, read_inner)
    weights = np.array(estimator._weights_not_none or [1] * len(members), np.float64)
    weights /= weights.sum()
    if forest := pooled([member.model for member in members], weights):
        return combined(estimator, members, forest.applied_to(input_row(forest.n_inputs)))
    return combined(estimator, members, weighted(scores_of(members, n_classes(estimator)), weights))


def one_against_rest(estimator: Any, options: Options, read_inner: ReadInner) -> Source:
    members = binary_members(estimator, options, read_inner)
    p = concatenate(scores_of(members, 2))
    if estimator.multilabel_:
        return combined(estimator, members, p, score=ScoreKind.OUTPUTS, classes=())
    return combined(estimator, members, p if p.size == 1 else shares(p, 0.0))


def binary_members(estimator: Any, options: Options, read_inner: ReadInner) -> list[Source]:
    if any(kind_of(member, ["_ConstantPredictor"]) for member in estimator.estimators_):
        raise KozaError("one of its labels was the same for all training events; leave it out")
    return read_members(estimator.estimators_, options, read_inner)


def read_members(members: Sequence[Any], options: Options, read_inner: ReadInner) -> list[Source]:
    sources = []
    for index, member in enumerate(members):
        with naming(f"member {index}"):
            source = read_inner(member, options)
        sources.append(Source(simplify(source.model), unreduced=source.unreduced or source.model))
    return sources


def scores_of(members: Sequence[Source], count: int = 0) -> list[Node]:
    """Give all members one row. Of `count` = 2 classes, only the second has a score."""
    x = input_row(members[0].model.n_inputs)
    scores = [member.model.applied_to(x) for member in members]
    return [take(each, [-1]) for each in scores] if count == 2 else scores


def weighted(scores: Sequence[Node], weights: Any) -> Node:
    first, *others = (score * weight for score, weight in zip(scores, weights, strict=True))
    return sum(others, first)


def shares(p: Node, if_none: float) -> Node:
    """Scale to a sum of 1, where there is anything to scale."""
    total = reduce("sum", p, [0])
    return apply("where", apply("equal", total, 0), if_none, p / total)


def combined(estimator: Any, sources: Sequence[Source], output: Node, **changes: Any) -> Source:
    """Describe a wrapper's output, which it computes from these members."""
    members = [source.model for source in sources]
    fields = description(estimator, ScoreKind.PROBABILITY) | changes
    kinds = " and ".join(dict.fromkeys(member.origin.kind for member in members))
    fields["origin"] = replace(fields["origin"], kind=f"{fields['origin'].kind} of {kinds}")
    missing = replace(
        Missing.refused(members[0].n_inputs),
        takes_nan=np.all([member.missing.takes_nan for member in members], axis=0),
        learned=any(member.missing.learned for member in members),
        may_have_learned=any(member.missing.may_have_learned for member in members),
        sentinel_unknown=any(member.missing.sentinel_unknown for member in members),
    )
    graph = Graph.of(
        output,
        missing=missing,
        takes_doubles=any(member.takes_doubles for member in members),
        tolerance=max(member.tolerance for member in members),
        notes=tuple(dict.fromkeys(note for member in members for note in member.notes)),
        **fields,
    )
    model = simplify(graph)
    is_boosted = isinstance(model, Forest) and model.link is Activation.SIGMOID
    if is_boosted and model.signal:
        model = replace(model, score=ScoreKind.BOOSTED)
    # The members' own graphs show the probes which categories and domains there are.
    guides = scores_of([Source(source.unreduced or source.model) for source in sources])
    return Source(model, unreduced=Graph.like(model, concatenate(guides)))
