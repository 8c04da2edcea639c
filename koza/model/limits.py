"""Every source refuses a model past these sizes, which lie far above real use."""

MAX_INPUTS = 100_000
MAX_OUTPUTS = 10_000
MAX_TREE_DEPTH = 1000
MAX_GROWN_NODES = 4_000_000  # of trees whose categories became plain cuts
MAX_LAYERS = 1000
MAX_WIDTH = 8192  # units of a layer in a chain
MAX_WEIGHTS = 1 << 26
MAX_GRAPH_NODES = 50_000
MAX_NODE_VALUES = 1 << 23  # that one node gives for one event
MAX_EXPRESSION_LENGTH = 10_000
MAX_EXPRESSION_NESTING = 50
