"""These limits bound the time and the memory that a comparison takes."""

MAX_PROBED_CUTS = 100_000  # in `validate`
MAX_CHECKED_CUTS = 10_000  # in `convert`
MAX_PROBE_VALUES = 1 << 22  # events times inputs
MAX_PROBED_ENSEMBLES = 12  # of one graph
MAX_SUSPECT_CUTS = 32  # that a file has and its source lacks
MAX_CLIMBING_STEPS = 500  # towards where the link hides no wrong leaf
MAX_CLASSES = 1000  # among the labels

# In the search for the cause of a failure
MAX_RETRIED_EVENTS = 2000
MAX_SWAPPED_INPUTS = 64
MAX_SWAPS = 8
