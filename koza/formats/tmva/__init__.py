"""This format reads, writes and runs TMVA's weight files."""

from koza.formats import Format
from koza.formats.tmva.native import reader_scorer
from koza.formats.tmva.reader import read
from koza.formats.tmva.usage import reader_usage
from koza.formats.tmva.writer import convention, write

# After any declaration and comments. The reader refuses the last two by name.
_OPENING = rb"(?s)\A(\xef\xbb\xbf)?(\s|<\?.*?\?>|<!--.*?-->)*+(<MethodSetup|#GEN |<method>FastBDT)"

FORMAT = Format(
    suffixes=(".xml",),
    write=write,
    read=read,
    recognises=lambda file: file.suffix == ".xml" or file.shows(_OPENING),
    native=reader_scorer,
    convention=convention,
    usage=reader_usage,
    description="TMVA weight file, for ROOT's TMVA::Reader",
)
