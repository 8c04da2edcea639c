"""Formats and frameworks share these parts: options, parsing and provenance."""
