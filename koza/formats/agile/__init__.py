"""koza reads and writes AGILEPack's YAML. The reader is slow to import, so it waits for its use."""

from dataclasses import replace
from pathlib import Path

from koza.formats import Format
from koza.formats.agile.native import AGILEPACK
from koza.formats.agile.writer import cpp_lines, write
from koza.model import Model
from koza.spec.dense import mentions
from koza.spec.plugins import Candidate

_SUFFIXES = (".yaml", ".yml")
_MARKS = rb"(layer_access|input_order|target_order)[\"']?\s*:|#EM\||koza_version:"


def recognises(file: Candidate) -> bool:
    return file.suffix in _SUFFIXES and mentions(file, _MARKS)


def read(path: Path) -> Model:
    from koza.formats.agile.reader import read_network

    return read_network(path)


def usage(model: Model, path: Path) -> str:
    from koza.formats.agile.reader import output_names

    return cpp_lines(replace(model, output_names=output_names(path)), path)


FORMAT = Format(
    suffixes=_SUFFIXES,
    write=write,
    read=read,
    recognises=recognises,
    native=AGILEPACK.scorer,
    usage=usage,
    description="networks for AGILEPack",
)
