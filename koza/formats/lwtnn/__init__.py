"""koza reads and writes lwtnn's JSON."""

from functools import partial
from pathlib import Path

from koza.formats import Format
from koza.formats.lwtnn.document import recognises
from koza.formats.lwtnn.native import scorer
from koza.formats.lwtnn.reader import read
from koza.formats.lwtnn.usage import usage
from koza.formats.lwtnn.writer import write
from koza.model import Source
from koza.spec.options import Options


def read_source(path: Path, options: Options) -> Source:
    original = partial(scorer, path, options.heads)
    return Source(read(path, options.heads), original, has_chosen_signal=True)


FORMAT = Format(
    suffixes=(".json",),
    write=write,
    read=read,
    read_source=read_source,
    options=("heads",),
    recognises=recognises,
    native=scorer,
    usage=usage,
    description="networks for lwtnn",
)
