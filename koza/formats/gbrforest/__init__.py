"""koza reads and writes CMS's GBRForest."""

from koza.formats import Format
from koza.formats.gbrforest.reader import is_forest, read, read_source
from koza.formats.gbrforest.writer import convention, prepare, usage, write
from koza.spec.root_files import holds

FORMAT = Format(
    suffixes=(".root",),
    write=write,
    prepare=prepare,
    read=read,
    read_source=read_source,
    options=("object", "call"),
    recognises=lambda file: holds(file, is_forest),
    convention=convention,
    usage=usage,
    description="ROOT file for CMS's GBRForest",
)
