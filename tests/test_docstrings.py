"""`help()` shows each public call's arguments, and every docstring's example runs."""

import doctest
import inspect
import re
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import koza

TOP = Path(koza.__file__).parents[1]
CALLS = {
    name: call
    for package in (koza, koza.data, koza.training)
    for name in package.__all__
    if inspect.isfunction(call := getattr(package, name))
}
WITH_EXAMPLES = [
    ".".join(path.relative_to(TOP).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(TOP.glob("koza/**/*.py"))
    # in_pyroot.py runs the example that needs ROOT's own Python.
    if ">>> " in (text := path.read_text()) and ">>> import ROOT" not in text
]


@pytest.mark.parametrize("name", CALLS)
def test_a_public_call_spells_out_and_explains_its_arguments(name):
    text = inspect.getdoc(CALLS[name])
    listed = text.partition("\nArgs:\n")[2].partition("\n\n")[0]
    parameters = inspect.signature(CALLS[name]).parameters
    assert set(re.findall(r"^    (\w+):", listed, re.MULTILINE)) == set(parameters)
    assert all(each.annotation is not each.empty for each in parameters.values())
    assert all(each.kind is not each.VAR_KEYWORD for each in parameters.values())
    assert not re.search(r"\nReturns:\n.*:", text), "Sphinx takes what is before a colon for a type"
    assert "\nRaises:\n" in text
    assert "\nExample:\n" in text


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_of_a_module_run(module, tmp_path, monkeypatch):
    # A reader has only these names, and not those that the module imports.
    given = {"koza": koza, "np": np}
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for index, test in enumerate(doctest.DocTestFinder().find(import_module(module), globs=given)):
        (folder := tmp_path / str(index)).mkdir()
        monkeypatch.chdir(folder)
        runner.run(test)
    assert not runner.failures
