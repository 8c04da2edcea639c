"""koza reads fitted scikit-learn estimators and pipelines."""

from typing import Any

from koza.frameworks import Framework, ReadInner
from koza.model import Source
from koza.spec.options import Options


def _read(model: Any, options: Options, read_inner: ReadInner) -> Source:
    from koza.frameworks.sklearn.reader import read

    return read(model, options, read_inner)


FRAMEWORK = Framework(
    packages=("sklearn",),
    read=_read,
    description="scikit-learn",
)
