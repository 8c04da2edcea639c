"""koza refuses an ONNX graph past these sizes, which lie far above real use."""

MAX_OPERATORS = 20_000  # with every call of a function written out
MAX_COMPUTED_VALUES = 1 << 27  # that all operators together give for one batch
MAX_FIXED_BATCH = 1 << 16
MAX_TREE_VALUES = 1 << 25  # nodes times outputs a leaf, with shared subtrees written out
