"""TMVA weight files."""

from koza.formats import Format
from koza.readers.tmva import read, read_interface
from koza.scorers.tmva import reader_scorer
from koza.writers.tmva import convention, write
from koza.writers.tmva.usage import reader_usage

FORMAT = Format(
    suffixes=(".xml",),
    write=write,
    read=read,
    native=lambda path: reader_scorer(path, read_interface(path)),
    convention=convention,
    usage=lambda model, path: reader_usage(model, path, read_interface(path)),
    description="TMVA weight file (BDT, MLP or DL), for ROOT's TMVA::Reader",
)
