"""The reader and the writer of lwtnn's JSON share these names and limits."""

from koza.model import Activation

MAX_NODES = 5000
MAX_MAXOUT_PIECES = 100
# A few bytes can ask for a large matrix: a lone activation, or one layer used by many nodes.
MAX_EXPANDED_WEIGHTS = 20_000_000

# lwtnn's sigmoid is exactly 0 or 1 beyond ±30, which is off by under 1e-13. That stays harmless
# because no rewrite for these activations turns anything into a sigmoid.
ACTIVATIONS = {
    Activation.LINEAR: "linear",
    Activation.RELU: "rectified",
    Activation.SIGMOID: "sigmoid",
    Activation.HARD_SIGMOID: "hard_sigmoid",
    Activation.TANH: "tanh",
    Activation.SOFTMAX: "softmax",
    Activation.LEAKY_RELU: "leakyrelu",
    Activation.ELU: "elu",
    Activation.SWISH: "swish",
}
PROVENANCE_KEY = "miscellaneous"
