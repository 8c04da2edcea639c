"""The standalone C++ header holds a model's tables, and the kernels that read them."""

import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import jinja2

from koza.formats.cpp.columns.dataframe import dataframe_expression, dataframe_notes
from koza.formats.cpp.columns.function import ScoreFunction
from koza.formats.cpp.functions import definitions
from koza.formats.cpp.kernel_files import files_for
from koza.formats.cpp.models import Models
from koza.formats.cpp.spec import namespace_for
from koza.model import Model
from koza.spec.cpp_text import literal
from koza.version import VERSION

_DIGEST = "\0"  # holds its place; in any name, this character is escaped
_MEMORY = Path(__file__).parent / "kernels" / "memory.hpp"


def write_folds(models: Sequence[Model], path: Path, fold_by: str | None) -> list[str]:
    namespace = namespace_for(path)
    code = Models()
    folds = [code.add(model, with_known_scores=True) for model in models]
    kernels = code.kernels | ({"branches"} if fold_by else set())
    score, global_name = ScoreFunction(models, fold_by), f"{namespace}_score_{_DIGEST}"
    text = (
        _environment()
        .get_template("header.h.j2")
        .render(
            version=VERSION,
            namespace=namespace,
            digest=_DIGEST,
            shared=f"koza_memory_{_digest_of(_MEMORY.read_text())}",
            model=models[0],
            models=models,
            folds=folds,
            fold_by=fold_by,
            code=code,
            score=score,
            global_name=global_name,
            expression=dataframe_expression(global_name, score.columns, score.refusal),
            functions=definitions(code.functions | score.functions),
            kernels=kernels,
            files=files_for(kernels),
        )
    )
    path.write_bytes(text.replace(_DIGEST, _digest_of(text)).encode())
    notes = [*code.notes, *([score.refusal] if score.refusal else dataframe_notes(score.columns))]
    return notes if namespace == path.stem else [f"the namespace is {namespace}", *notes]


def _digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


@cache
def _environment() -> jinja2.Environment:
    """Compiling the templates takes longer than writing a small model."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["literal"] = literal
    return environment
