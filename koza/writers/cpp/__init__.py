"""The standalone C++ header: a model's tables, and the kernels that read them."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2
import numpy as np

from koza.errors import KozaError
from koza.model import Forest, Model, Network
from koza.spec.cpp import namespace_for
from koza.version import VERSION
from koza.writers.cpp import source
from koza.writers.cpp.forest import forest_members
from koza.writers.cpp.network import network_members
from koza.writers.cpp.source import constant, keys_of, table


class _Fold(NamedTuple):
    model: Model
    members: str
    kernel: str


def write(model: Model, path: Path) -> list[str]:
    return write_folds([model], path, None)


def write_folds(models: Sequence[Model], path: Path, fold_by: str | None) -> list[str]:
    folds = [_fold(model) for model in models]
    namespace = namespace_for(path)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(comment=source.comment, string_literal=source.string_literal)
    digest = hashlib.sha256("".join(fold.members for fold in folds).encode()).hexdigest()[:12]
    text = environment.get_template("header.h.j2").render(
        version=VERSION,
        namespace=namespace,
        digest=digest,
        model=models[0],
        folds=folds,
        fold_by=fold_by,
        kernels=dict.fromkeys(fold.kernel for fold in folds),
    )
    path.write_bytes(text.encode())
    return [] if namespace == path.stem else [f"the namespace is {namespace}"]


def _fold(model: Model) -> _Fold:
    if isinstance(model, Forest):
        kernel, members = "walk", forest_members(model)
    else:
        assert isinstance(model, Network)
        kernel, members = "dense", network_members(model)
    return _Fold(model, source.indented([*_missing(model), *_reference(model), *members]), kernel)


def _missing(model: Model) -> list[str]:
    missing = model.missing
    has_none = np.isnan(missing.sentinel)
    return [
        constant("bool", "refuses_nan", not missing.takes_nan.all()),
        constant("bool", "has_sentinel", missing.has_sentinel),
        table("bool", "takes_nan", missing.takes_nan),
        table("Key", "sentinel", np.where(has_none, 1, keys_of(missing.sentinel))),
        table("Key", "sentinel_end", np.where(has_none, 0, keys_of(missing.sentinel_end))),
    ]


def _reference(model: Model) -> list[str]:
    reference = model.reference
    if reference is None or not len(reference.events):
        raise KozaError("the model has no events with finite scores for the header's self_test()")
    largest = float(np.abs(reference.scores).max(initial=1.0))
    return [
        constant("double", "tolerance", model.tolerance * largest),
        table("std::uint32_t", "known_events", reference.events.view(np.uint32)),
        table("double", "known_scores", reference.scores),
    ]
