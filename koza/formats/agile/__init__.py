"""AGILEPack's YAML. The reader is slow to import, so that waits for its use."""

from pathlib import Path

from koza.formats import Format
from koza.formats.agile.native import AGILEPACK
from koza.formats.agile.writer import usage, write
from koza.model import Model


def read(path: Path) -> Model:
    from koza.formats.agile import reader as agile

    return agile.read(path)


FORMAT = Format(
    suffixes=(".yaml", ".yml"),
    write=write,
    read=read,
    native=AGILEPACK.scorer,
    usage=usage,
    description="networks for AGILEPack",
)
