"""TMVA weight files."""

from koza.formats import Format
from koza.formats.tmva.native import reader_scorer
from koza.formats.tmva.reader import read, read_interface
from koza.formats.tmva.usage import reader_usage
from koza.formats.tmva.writer import convention, write

FORMAT = Format(
    suffixes=(".xml",),
    write=write,
    read=read,
    native=lambda path: reader_scorer(path, read_interface(path)),
    convention=convention,
    usage=lambda model, path: reader_usage(model, path, read_interface(path)),
    description="TMVA weight file (BDT, MLP or DL), for ROOT's TMVA::Reader",
)
