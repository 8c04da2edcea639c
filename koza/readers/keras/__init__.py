"""Dense Keras networks, live or saved. One importer reads both, from their configuration."""

from koza.readers.keras.live import read
from koza.readers.keras.saved import read_file

__all__ = ["read", "read_file"]
