"""`koza.load` reads a model."""

from typing import Any, Unpack

from koza.common.keywords import shows_keywords
from koza.model import Model
from koza.model.switch import FoldedModel
from koza.sources.folds import as_folds, require_alike
from koza.sources.reading import read_source
from koza.spec.options import ModelOptions, Options
from koza.validation.check import with_reference


@shows_keywords
def load(model: Any, *, fold_by: str | None = None, **options: Unpack[ModelOptions]) -> Model:
    """Read a fitted object or a saved file.

    A fitted object is asked for its own scores on a few events, and refused if koza's differ.

    Args:
        model: A fitted model or a path. With `fold_by`, a list of k of them.
        fold_by: The column of event numbers. Model i scores those that are i modulo k.

    Returns:
        A `Forest`, a `Network` or a `Graph`, whichever is the plainest that keeps the scores.

    Raises:
        KozaError: If koza cannot give the source's scores, or needs an option to know them.

    Example:
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> tree = DecisionTreeClassifier().fit([[20.0], [80.0]], [0, 1])
        >>> koza.load(tree, variables=["pt"]).predict_map({"pt": 65.0})
        {'score': 1.0}
    """
    folds, fold_by = as_folds(model, fold_by)
    sources = [read_source(fold, Options(**options)) for fold in folds]
    models = [with_reference(source) if source.live else source.model for source in sources]
    require_alike(models)
    return models[0] if fold_by is None else FoldedModel.of_folds(models, fold_by)
