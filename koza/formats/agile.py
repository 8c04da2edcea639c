"""AGILEPack's YAML. The reader and the scorer are slow to import, so that waits for their use."""

from pathlib import Path

from koza.formats import Format
from koza.model import Model, Scorer
from koza.writers.agile import usage, write


def read(path: Path) -> Model:
    from koza.readers import agile

    return agile.read(path)


def native(path: Path) -> Scorer:
    from koza.scorers.agile import AGILEPACK

    return AGILEPACK.scorer(path)


FORMAT = Format(
    suffixes=(".yaml", ".yml"),
    write=write,
    read=read,
    native=native,
    usage=usage,
    description="networks for AGILEPack",
)
