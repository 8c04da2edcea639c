"""This package applies a model to files of events."""

from koza.scoring.run import score
from koza.scoring.summary import ScoringSummary

__all__ = ["ScoringSummary", "score"]
