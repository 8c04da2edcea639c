"""A trained network must do better than a constant."""

from dataclasses import replace

import numpy as np

from koza.errors import KozaError
from koza.training.chain import Chain
from koza.training.functions import Array
from koza.training.layers import Dense
from koza.training.objective import Objective

_LEAST_GAIN = 1e-3  # as a share of a constant's loss
_MOST_EXCESS = 0.25  # likewise
_LEAST_SPREAD = 1e-3  # of the last layer's logits


def check_convergence(objective: Objective, constant: Array, monitored: Array) -> list[str]:
    """Refuse a network that diverged or died. One that is merely poor gets a note.

    `constant` holds the logits that are best if the inputs are ignored.
    """
    n_inputs = objective.chain.n_inputs
    biases_only = np.column_stack([np.zeros((len(constant), n_inputs)), constant]).astype(
        np.float32
    )
    chain = Chain(n_inputs, (Dense(len(constant), "linear"),), biases_only.ravel())
    # The monitored events clear nearly every network; only a doubt is worth a pass over all.
    for events in (monitored, objective.sample.training):
        loss, baseline = (
            each.evaluate(events).loss for each in (objective, replace(objective, chain=chain))
        )
        if loss < baseline - _LEAST_GAIN * abs(baseline):
            return []
    found = f"its loss on the training events is {loss:.4g}, and a constant's is {baseline:.4g}"
    if not loss < baseline + _MOST_EXCESS * abs(baseline):
        raise KozaError(
            f"training diverged, or had hardly begun: {found}; lower the learning rate or the "
            "momentum, or train for more epochs"
        )
    low, high = np.quantile(
        objective.evaluate(monitored, keep_logits=True).logits, [0.01, 0.99], axis=1
    )
    if (high - low).max() < _LEAST_SPREAD:
        raise KozaError(
            "the network is dead: it gives nearly every event the same output. The usual causes "
            "are too high a learning rate, weight decay or l2, and a narrow ReLU layer"
        )
    return [f"the network has learned next to nothing: {found}"]
