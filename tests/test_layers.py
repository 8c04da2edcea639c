"""Which parts of koza may import which."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "koza"
BASICS = {"errors", "files", "optional", "options", "text", "version"}
# Each part may import itself, the basics, and these.
MAY_IMPORT = {
    **{basic: set() for basic in BASICS},
    "spec": {"model"},
    "readers": {"model", "spec"},
    "writers": {"model", "spec"},
    "scorers": {"model", "spec", "conda"},
    "formats": {"model", "spec", "readers", "writers", "scorers"},
    "data": {"model"},
    "training": {"model", "data", "validation"},
    "validation": {"model", "data", "formats", "loading", "folds"},
    "scoring": {"model", "data", "loading", "folds"},
}


def imports_of(part):
    found = set()
    for path in [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                found |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path} has a relative import"
                found |= {f"{node.module}.{alias.name}" for alias in node.names}
    return {tuple(name.split(".")[1:]) for name in found if name.startswith("koza.")}


def test_the_model_stands_alone():
    assert {name[0] for name in imports_of("model")} == {"model", "errors"}


@pytest.mark.parametrize("part", sorted(MAY_IMPORT))
def test_a_part_imports_only_what_lies_below_it(part):
    assert {name[0] for name in imports_of(part)} <= {part} | BASICS | MAY_IMPORT[part]


def test_only_the_entry_point_imports_the_command_line():
    for path in PACKAGE.iterdir():
        if path.stem not in ("cli", "__main__"):
            assert "cli" not in {name[0] for name in imports_of(path.stem)}


def test_the_readers_of_different_sources_do_not_import_each_other():
    sources = {"agile", "keras", "lightgbm", "lwtnn", "sklearn", "tmva", "xgboost"}
    for source in sources:
        imported = {name[1] for name in imports_of(f"readers/{source}") if name[0] == "readers"}
        assert imported & sources <= {source}
