import json

import pytest

import koza


@pytest.fixture
def load(tmp_path):
    def load(file, encoding="utf-8", **options):
        text = file if isinstance(file, str) else json.dumps(file)
        (tmp_path / "model.json").write_bytes(text.encode(encoding))
        return koza.load(tmp_path / "model.json", **options)

    return load
