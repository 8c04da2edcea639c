"""CatBoost's models are refused past these sizes."""

MAX_TREES = 1_000_000
MAX_NODES = 20_000_000  # with symmetric trees written out in full
MAX_DIGITS = 7  # of a category that is found from its hash, which covers the PDG's particles
