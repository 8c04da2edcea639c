"""koza reads hep_ml's fitted reweighters and its boosters of uniform efficiency."""

from typing import Any

from koza.frameworks import Framework, ReadInner
from koza.model import Source
from koza.spec.options import Options


def _read(model: Any, _options: Options, _read_inner: ReadInner) -> Source:
    from koza.frameworks.hep_ml.reader import read

    return read(model)


FRAMEWORK = Framework(packages=("hep_ml",), read=_read, description="hep_ml")
