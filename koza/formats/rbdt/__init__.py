"""koza reads ROOT's `TMVA::Experimental::RBDT`."""

from koza.formats import Format
from koza.formats.rbdt.reader import is_rbdt, read_source
from koza.spec.root_files import holds

FORMAT = Format(
    suffixes=(".root",),
    read_source=read_source,
    options=("object",),
    recognises=lambda file: holds(file, is_rbdt),
    description="ROOT's RBDT",
)
