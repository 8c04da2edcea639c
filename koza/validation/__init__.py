"""This package compares a written file with its source, event by event."""
