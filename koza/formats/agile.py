"""AGILEPack's YAML."""

from pathlib import Path

from koza.formats import Format
from koza.model import Model
from koza.writers.agile import write


def read(path: Path) -> Model:
    from koza.readers import agile  # PyYAML is slow to import

    return agile.read(path)


FORMAT = Format(
    suffixes=(".yaml", ".yml"),
    write=write,
    read=read,
    description="networks for AGILEPack",
)
