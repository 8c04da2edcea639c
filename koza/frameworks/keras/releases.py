"""What a name in a file means depends on the release of Keras that wrote the file."""

import re
from dataclasses import dataclass
from typing import Any, Self

from koza.errors import KozaError
from koza.frameworks.keras.structures import parts_of

# Keras saves a user's function or class under its bare name. Here is the first release in which
# each name was Keras's own; the others date from 1.0. Before 2.4, "-tf" marks tf.keras.
_FIRST_RELEASES = {
    "1.0.3": "softsign",
    "1.0.8": "Cropping1D Cropping2D SpatialDropout2D",
    "1.1.0": "GlobalAveragePooling1D GlobalAveragePooling2D GlobalMaxPooling1D GlobalMaxPooling2D",
    "1.1.1": "elu",
    "1.1.2": "SpatialDropout1D",
    "2.0.0": "Add Average Concatenate Maximum Multiply Conv1D Conv2D SeparableConv2D",
    "2.0.6": "selu AlphaDropout",
    "2.0.7": "Subtract",
    "2.0.9": "Minimum",
    "2.1.3": "SeparableConv1D Softmax",
    "2.1.5": "DepthwiseConv2D",
    "2.2.0": "ReLU",
    "2.2.3": "exponential",
    "2.2.4-tf": "softmax_v2 LayerNormalization Normalization",
    "2.4.0": "swish Rescaling",  # TensorFlow 2.1 lacks them, and writes "2.3.0-tf" as 2.2 does
    "2.5.0": "gelu",  # TensorFlow 2.3 lacks it, and writes "2.4.0" as 2.4 does
    "2.6.0": "leaky_relu silu",
    "2.7.0": "DepthwiseConv1D",
    "2.12.0": "Identity",
}
_FIRST = {name: first for first, names in _FIRST_RELEASES.items() for name in names.split()}


@dataclass(frozen=True)
class Release:
    version: str  # empty where the file does not say
    earliest: str  # the version, or else the first that writes such a file
    is_theano: bool = False

    @classmethod
    def of(cls, model: Any, version: str, is_theano: bool = False) -> Self:
        """Take the version that a file states, or else what its configuration gives away."""
        if re.match(r"\d{1,4}\.\d", version):
            return cls(version, version, is_theano)
        keys = {key for key, _ in parts_of(model)}
        marks = {"batch_shape": "3.0.0", "module": "2.12.0", "W_constraint": "1.0.0"}
        return cls("", next((marks[key] for key in marks if key in keys), "2.0.0"), is_theano)

    @property
    def major(self) -> int:
        return _numbers(self.earliest)[0]

    def is_at_least(self, version: str) -> bool:
        is_other_line = version.endswith("-tf") and not self.earliest.endswith("-tf")
        return _numbers(self.earliest) >= _numbers("2.4.0" if is_other_line else version)

    def require_built_in(self, name: str) -> None:
        if name in _FIRST and not self.is_at_least(_FIRST[name]):
            file = f"of Keras {self.version}" if self.version else "that does not state its release"
            raise KozaError(
                f"{name!r} may be its author's own in a file {file}, since only {_FIRST[name]} and "
                "later are sure to have one built in; if it is the built-in, load the model in "
                "Keras and give it to koza, or save it again"
            )


def _numbers(version: str) -> tuple[int, ...]:
    return (*map(int, re.findall(r"\d{1,4}", version)), 0)[:3]
