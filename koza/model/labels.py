"""These functions spell class labels, and find the signal among them."""

from collections.abc import Sequence

import numpy as np

from koza.errors import KozaError, listing

_SIGNAL_WORDS = ("s", "sig", "signal")


def label_text(label: object) -> str:
    """Give a label one spelling, so that 1, 1.0, True and "1" on a command line are one class."""
    if isinstance(label, bytes):
        label = label.decode()
    if isinstance(label, np.generic):
        label = label.item()
    if isinstance(label, bool | int | float):
        return str(int(label)) if float(label).is_integer() else repr(label)
    return str(label)


def signal_index(classes: Sequence[object], signal: object = None) -> int:
    """Find the position of the signal among the classes of a binary problem."""
    names = [label_text(label) for label in classes]
    if signal is not None:
        for key in (str, _loosely):
            matches = [i for i, name in enumerate(names) if key(name) == key(label_text(signal))]
            if len(matches) == 1:
                return matches[0]
        raise KozaError(f"signal={signal!r} is none of the classes {listing(names)}")
    values = [_loosely(name) for name in names]
    numbers = [value for value in values if isinstance(value, float)]
    if len(numbers) == len(values):
        return numbers.index(max(numbers))
    matches = [index for index, value in enumerate(values) if value in _SIGNAL_WORDS]
    if len(matches) != 1:
        raise KozaError(
            f"cannot tell which of the classes {listing(names)} is the signal; "
            "name it with signal= (--signal)"
        )
    return matches[0]


def _loosely(name: str) -> str | float:
    word = name.strip().casefold()
    try:
        return float({"true": "1", "false": "0"}.get(word, word))
    except ValueError:
        return word
