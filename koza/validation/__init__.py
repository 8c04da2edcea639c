"""Comparing a written file with its source, event by event."""
