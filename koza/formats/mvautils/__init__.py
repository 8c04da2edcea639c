"""koza reads and writes the TTrees of ATLAS's MVAUtils."""

from koza.formats import Format
from koza.formats.mvautils.reader import native, read, read_source
from koza.formats.mvautils.storage import is_forest
from koza.formats.mvautils.writer import convention, prepare, usage, write
from koza.spec.root_files import holds

FORMAT = Format(
    suffixes=(".root",),
    write=write,
    prepare=prepare,
    read=read,
    read_source=read_source,
    options=("object", "call"),
    recognises=lambda file: holds(file, is_forest),
    native=native,
    convention=convention,
    usage=usage,
    keeps_nan=True,
    description="ROOT file for ATLAS's MVAUtils",
)
