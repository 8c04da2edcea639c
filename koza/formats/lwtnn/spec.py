"""What the reader and the writer of lwtnn's JSON both need."""

from koza.model import Activation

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
WITH_ALPHA = (Activation.LEAKY_RELU, Activation.ELU, Activation.SWISH)
PROVENANCE_KEY = "miscellaneous"
