"""This module imports the packages that koza does not install by itself."""

from importlib import import_module
from typing import Any

from koza.errors import KozaError


def require(module: str, extra: str, error: type[KozaError] = KozaError) -> Any:
    """Import a module that comes with one of koza's extras, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as cause:
        raise error(
            f"{module} cannot be imported ({cause}); in a clone of koza, install it with: "
            f'pip install ".[{extra}]"'
        ) from cause
