from dataclasses import replace

import pytest

import koza
from koza import formats
from koza.model import Scorer


@pytest.fixture
def written(tmp_path):
    """Write a model without the check, so that it may differ from the one that is validated."""

    def write(model, name="model.xml", **options):
        return koza.convert(model, tmp_path / name, check=False, **options).path

    return write


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """The path of a file in a made-up format, whose native scorer is the given function."""

    def make(score, variables=(), **parts):
        native = Scorer("the stand-in", score, variables=tuple(variables))
        format = formats.Format((".test",), print, native=lambda _: native, name="test")
        monkeypatch.setattr(formats, "for_path", lambda *_, **__: replace(format, **parts))
        (path := tmp_path / "model.test").write_text("-")
        return path

    return make
