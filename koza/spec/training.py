"""A user says these things about a training run. `koza --help` lists them, so this is light."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, TypedDict

from koza.common.files import AnyPath
from koza.common.keywords import keywords_of

_NINES = tuple(sign * (10**digits - 1) for digits in range(2, 7) for sign in (-1, 1))


class TrainingSettings(TypedDict, total=False):
    """These are the keywords of `koza.train` and `Trainer`, and the flags of `koza train`."""

    first: Annotated[int, "The first stored event to read, from 0.", 0]
    count: Annotated[int | None, "The most stored events to read, before the selection."]
    selection: Annotated[str | None, "The events or objects to train on, as in 'pt > 25'."]
    folds: Annotated[int | None, "The number k of networks to train, by the event number."]
    fold_by: Annotated[
        str | None, "The event number. Fold i trains on the events whose number modulo k is not i."
    ]
    held_out: Annotated[float, "The share of each class that picks the best epoch.", 0.1]

    task: Annotated[
        Literal["classification", "regression"] | None,
        "classification or regression, if the targets' values are not to decide.",
    ]
    signal: Annotated[Any, "The class that counts as signal."]
    balance: Annotated[bool, "Give every class the same total weight.", False]
    scaling: Annotated[
        str | Mapping[str, str], "How inputs are scaled: standard or minmax.", "standard"
    ]
    undefined: Annotated[
        float | Sequence[float], "The numbers that mark an undefined input, such as -999.", _NINES
    ]

    activation: Annotated[
        str, "For layers given as widths: tanh, sigmoid, relu, leaky_relu or linear.", "tanh"
    ]
    noise: Annotated[float, "The Gaussian noise on those layers' inputs in pretraining.", 0.1]
    dropout: Annotated[float, "The share of those layers' units dropped in fine-tuning.", 0.0]
    l2: Annotated[float, "The L2 penalty on those layers' weights.", 0.0]

    optimiser: Annotated[Any, "adam, sgd or lbfgs; in Python also an Adam, SGD or LBFGS.", "adam"]
    pretrain_optimiser: Annotated[Any, "The optimiser of pretraining, if it is another."]
    learning_rate: Annotated[float | None, "The optimiser's learning rate in the first epoch."]
    learning_rate_decay: Annotated[float | None, "The share by which it falls after each epoch."]
    weight_decay: Annotated[float | None, "The optimiser's pull of the weights towards 0."]
    momentum: Annotated[float | None, "The momentum of sgd."]
    batch_size: Annotated[int | None, "The events in a step; by default 1%, from 8 to 256."]
    pretrain_epochs: Annotated[int, "The epochs of pretraining for each autoencoder.", 2]
    epochs: Annotated[int, "The most epochs of fine-tuning.", 200]
    patience: Annotated[int | None, "Stop after so many epochs without a lower held-out loss.", 20]

    seed: Annotated[int, "The same seed gives the same network.", 0]
    checkpoint: Annotated[AnyPath | None, "Save each epoch in this file, and resume from it."]
    verbose: Annotated[bool, "Print the inputs, progress bars and the result.", True]


TRAINING_SETTINGS = keywords_of(TrainingSettings)
