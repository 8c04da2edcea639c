"""`koza.load` reads a model."""

from typing import Any

from koza.model import Model
from koza.sources.reading import read_source
from koza.spec.options import Options
from koza.validation.check import with_reference


def load(model: Any, **options: Any) -> Model:
    """Read a fitted object or a saved file as a `Forest`, a `Network` or a `Graph`.

    `options` are those of `koza.spec.options.Options`. A fitted object is asked for its own scores
    on a few events, and refused if koza's differ.
    """
    source = read_source(model, Options.parse(options))
    return with_reference(source) if source.live else source.model
