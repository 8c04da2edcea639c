"""lwtnn's JSON."""

from pathlib import Path

from koza.formats import Format
from koza.model import Scorer
from koza.readers.lwtnn import read
from koza.writers.lwtnn import usage, write


def native(path: Path) -> Scorer:
    from koza.scorers.lwtnn import LWTNN  # slow to import

    return LWTNN.scorer(path)


FORMAT = Format(
    suffixes=(".json",),
    write=write,
    read=read,
    native=native,
    usage=usage,
    description="networks for lwtnn",
)
