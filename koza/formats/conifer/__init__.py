"""koza reads conifer's JSON, and scores it in floating point."""

from koza.formats import Format
from koza.formats.conifer.reader import read

FORMAT = Format(
    suffixes=(".json",),
    read=read,
    recognises=lambda file: file.shows(rb'"n_trees"\s*:') and file.shows(rb'"n_features"\s*:'),
    description="conifer's JSON, in floating point",
)
