"""The reader and the writer of AGILEPack's YAML share these names and limits."""

from koza.model import Activation, Network

MAX_DEPTH = 32
MAX_NODES = 500_000
MAX_KEY_BYTES = 1000  # YAML allows 1024 in front of a colon

ACTIVATIONS = {
    Activation.LINEAR: "linear",
    Activation.RELU: "rectified",
    Activation.SIGMOID: "sigmoid",
    Activation.SOFTMAX: "softmax",
}
BRANCH_TYPES = {"F": "float", "I": "int", "D": "double"}
PROVENANCE_KEY = "koza"

_LARGEST_EXPONENT = 700  # exp overflows a little above this


def softmax_notes(network: Network) -> tuple[str, ...]:
    """Warn of AGILEPack's softmax, unless no event can make it overflow."""
    is_bounded = False
    for layer in network.layers:
        can_overflow = not is_bounded or layer.largest_sum > _LARGEST_EXPONENT
        if layer.activation is Activation.SOFTMAX and can_overflow:
            return (
                "AGILEPack returns NaN for an event so extreme that an argument of the "
                "softmax reaches 710, or that all are below -745",
            )
        is_bounded = layer.activation.is_bounded
    return ()
