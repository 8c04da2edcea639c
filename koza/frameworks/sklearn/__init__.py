"""koza reads fitted scikit-learn estimators and pipelines."""

from typing import Any

from koza.frameworks import Framework, ReadInner
from koza.model import Source
from koza.spec.options import Options


def _read(model: Any, options: Options, read_inner: ReadInner) -> Source:
    from koza.frameworks.sklearn.reader import read

    return read(model, options, read_inner)


def _prepend(scaler: Any, source: Source, options: Options) -> Source:
    from koza.frameworks.sklearn.pipelines import prepend_scaler

    return prepend_scaler(scaler, source, options)


FRAMEWORK = Framework(
    packages=("sklearn",),
    read=_read,
    prepend=_prepend,
    description="scikit-learn",
)
