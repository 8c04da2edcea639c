"""These limits bound the time that the figures take, and say when there are too few events."""

MAX_RANKED_EVENTS = 50_000
MAX_RANKING_SCORES = 2_000_000  # events times inputs
MAX_CORRELATED_EVENTS = 100_000
MAX_CROSSED_SCORES = 500_000  # events times folds, where each fold's model scores all events

MIN_EFFECTIVE_BACKGROUND = 10  # events that must pass a cut for a significance
MIN_EVENTS_IN_FOLD = 30  # of each class, for the folds to be compared
