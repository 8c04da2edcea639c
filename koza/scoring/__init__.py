"""Applying a model to files of events."""

from koza.scoring.run import score
from koza.scoring.summary import Scoring

__all__ = ["Scoring", "score"]
