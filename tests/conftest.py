import os
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from koza.cli import main

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

settings.register_profile(
    "koza",
    derandomize=True,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("koza")


class Ending(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def koza_command(capsys):
    """Run the `koza` command in this process."""

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return Ending(status, *capsys.readouterr())

    return run
