"""The native scorer calls lwtnn's own `compute`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from koza.formats.lwtnn.document import distinct_names, input_names, is_graph, output_names, parsed
from koza.model import Scorer
from koza.scorers.driver import Library

LWTNN = Library(
    name="lwtnn",
    home="github.com/lwtnn/lwtnn",
    variable="KOZA_LWTNN",
    include="include",
    header="lwtnn/parse_json.hh",
    binaries=("lib/liblwtnn.so", "lib64/liblwtnn.so", "lib/liblwtnn.dylib", "lib/liblwtnn-stat.a"),
    driver=Path(__file__).with_name("driver.cpp"),
)


def scorer(path: Path, heads: Sequence[str] | None = None) -> Scorer:
    """lwtnn sorts a graph's output nodes by name, so the driver is told their order."""
    LWTNN.require_build()  # before a large file is parsed in vain
    with parsed(path) as file:
        chosen = (heads or output_names(file)) if is_graph(file) else ()
        variables = distinct_names(input_names(file))
    arguments = [word for head in chosen for word in ("--head", head)]
    return replace(LWTNN.scorer(path, arguments), variables=variables)
