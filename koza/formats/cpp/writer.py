"""The standalone C++ header: a model's tables, and the kernels that read them."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import jinja2
import numpy as np

from koza.errors import KozaError
from koza.formats.cpp import source
from koza.formats.cpp.forest import forest_tables
from koza.formats.cpp.kernel_files import Tables, instruction_sets, portable_files
from koza.formats.cpp.network import network_tables
from koza.formats.cpp.source import constant, keys_of, padded, table
from koza.formats.cpp.spec import namespace_for
from koza.model import Forest, Model, Network
from koza.spec.cpp_text import literal
from koza.version import VERSION

_DIGEST = "\0"  # holds its place; in any name, this character is escaped


def write(model: Model, path: Path) -> list[str]:
    return write_folds([model], path, None)


def write_folds(models: Sequence[Model], path: Path, fold_by: str | None) -> list[str]:
    folds = [_compile(model) for model in models]
    namespace = namespace_for(path)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["literal"] = literal
    text = environment.get_template("header.h.j2").render(
        version=VERSION,
        namespace=namespace,
        digest=_DIGEST,
        model=models[0],
        models=models,
        folds=folds,
        fold_by=fold_by,
        struct=source.struct,
        portable_files=portable_files(folds),
        instruction_sets=instruction_sets(folds),
    )
    digest = hashlib.sha256(text.encode()).hexdigest()[:12]
    path.write_bytes(text.replace(_DIGEST, digest).encode())
    notes = [note for fold in folds for note in fold.notes]
    return notes if namespace == path.stem else [f"the namespace is {namespace}", *notes]


def _compile(model: Model) -> Tables:
    if isinstance(model, Forest):
        tables = forest_tables(model)
    else:
        assert isinstance(model, Network)
        tables = network_tables(model)
    return replace(tables, members=[*_missing(model), *_reference(model), *tables.members])


def _missing(model: Model) -> list[str]:
    missing = model.missing
    has_none = np.isnan(missing.sentinel)
    return [
        constant("bool", "refuses_nan", not missing.takes_nan.all()),
        constant("bool", "has_sentinel", missing.has_sentinel),
        table("std::int32_t", "takes_nan", padded(missing.takes_nan.astype(int))),
        table("Key", "sentinel", padded(np.where(has_none, 1, keys_of(missing.sentinel)), 1)),
        table("Key", "sentinel_end", padded(np.where(has_none, 0, keys_of(missing.sentinel_end)))),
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
