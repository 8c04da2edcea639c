"""The reader and the writer of GBRForest files both need to know this."""

from koza.model import Activation, ScoreKind

CALLS = {
    "GetResponse": (Activation.LINEAR, ScoreKind.REGRESSION),
    "GetAdaBoostClassifier": (Activation.LINEAR, ScoreKind.RESPONSE),
    "GetGradBoostClassifier": (Activation.TANH, ScoreKind.RESPONSE),
    "GetClassifier": (Activation.TANH, ScoreKind.RESPONSE),
}

MEMBER_TYPES = {
    "GBRForest": ("u1", "f4", "i4", "i4", "f4"),
    "GBRForestD": ("u2", "f4", "i4", "i4", "f8"),
}
"""A tree of each class has arrays of these types, in the order of `SplitTable`."""

MAX_INPUTS = 256  # a GBRForest keeps an input's index in one byte
