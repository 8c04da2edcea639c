"""The public calls join the sources, the formats and validation."""
