"""Which parts of koza may import which. Imports inside functions and for types count too."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

TOP = Path(__file__).parents[1]
BASICS = {"errors", "version", "common"}
PLUGINS = BASICS | {"model", "spec", "scorers"}
CHECKS = PLUGINS | {"formats", "data", "metrics", "validation"}
CALLS = CHECKS | {"frameworks", "sources", "reporting", "api"}

# Each part may import itself and these.
MAY_IMPORT = {
    "errors": set(),
    "version": set(),
    "common": BASICS,
    "model": {"errors"},
    "spec": BASICS | {"model"},
    "scorers": BASICS | {"model"},
    "data": BASICS | {"model"},
    "metrics": BASICS | {"model"},
    "formats": PLUGINS,
    "frameworks": PLUGINS | {"formats"},
    "sources": PLUGINS | {"formats", "frameworks"},
    "training": BASICS | {"model", "spec", "data", "metrics"},
    "validation": CHECKS,
    "reporting": CHECKS,
    "api": CALLS,
    "scoring": CALLS,
    "demo": CALLS | {"training"},
    "": CALLS | {"scoring", "training"},
    "cli": CALLS | {"", "scoring", "training", "demo"},
    "__main__": {"cli"},
}
# PyTorch and TensorFlow export ONNX, and hep_ml is made of scikit-learn's trees.
SHARED_FOLDERS = {
    ("frameworks.torch", "formats.onnx"),
    ("frameworks.tensorflow", "formats.onnx"),
    ("frameworks.hep_ml", "frameworks.sklearn"),
}

PATHS = {
    ".".join(path.relative_to(TOP).with_suffix("").parts).removesuffix(".__init__"): path
    for path in TOP.glob("koza/**/*.py")
}


def imports_of(module):
    found = set()
    for node in ast.walk(ast.parse(PATHS[module].read_text())):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            found |= {name if name in PATHS else node.module for name in names}
    return found & PATHS.keys()


IMPORTS = {module: imports_of(module) for module in PATHS}


def part_of(module):
    return [*module.split("."), ""][1]


def folder_of(module):
    """The format or the framework that a module belongs to, if any."""
    parts = module.split(".")[1:3]
    is_inside = part_of(module) in ("formats", "frameworks") and len(parts) == 2
    return ".".join(parts) if is_inside and TOP.joinpath("koza", *parts).is_dir() else None


@pytest.mark.parametrize("part", sorted({part_of(module) for module in PATHS}))
def test_a_part_imports_only_what_lies_below_it(part):
    allowed = {part} | MAY_IMPORT[part]
    pairs = [(m, other) for m in PATHS if part_of(m) == part for other in IMPORTS[m]]
    assert [pair for pair in pairs if part_of(pair[1]) not in allowed] == []


def test_nothing_outside_a_format_or_a_framework_imports_it():
    pairs = [(module, other) for module in PATHS for other in IMPORTS[module] if folder_of(other)]
    folders = {(folder_of(module) or module, folder_of(other)) for module, other in pairs}
    assert {(own, other) for own, other in folders if own != other} <= SHARED_FOLDERS


def test_there_are_no_cycles():
    assert len(list(TopologicalSorter(IMPORTS).static_order())) == len(PATHS)
