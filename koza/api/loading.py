"""`koza.load` reads a model."""

from typing import Any

from koza.model import Model
from koza.model.switch import FoldedModel
from koza.sources.folds import as_folds, require_alike
from koza.sources.reading import read_source
from koza.spec.options import Options
from koza.validation.check import with_reference


def load(model: Any, *, fold_by: str | None = None, **options: Any) -> Model:
    """Read a fitted object or a saved file as a `Forest`, a `Network` or a `Graph`.

    With `fold_by`, `model` is a list of k models, of which model i scores the events whose number
    modulo k is i. `options` are those of `koza.spec.options.Options`. A fitted object is asked for
    its own scores on a few events, and refused if koza's differ.
    """
    folds, fold_by = as_folds(model, fold_by)
    sources = [read_source(fold, Options.parse(options)) for fold in folds]
    models = [with_reference(source) if source.live else source.model for source in sources]
    require_alike(models)
    return models[0] if fold_by is None else FoldedModel.of_folds(models, fold_by)
