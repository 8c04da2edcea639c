"""AGILEPack's YAML. The reader is slow to import, so that waits for its use."""

from pathlib import Path

from koza.formats import Format
from koza.model import Model
from koza.scorers.agile import AGILEPACK
from koza.writers.agile import usage, write


def read(path: Path) -> Model:
    from koza.readers import agile

    return agile.read(path)


FORMAT = Format(
    suffixes=(".yaml", ".yml"),
    write=write,
    read=read,
    native=AGILEPACK.scorer,
    usage=usage,
    description="networks for AGILEPack",
)
