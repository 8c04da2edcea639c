"""This package trains stacked autoencoders and plain dense networks."""

from koza.training.history import History
from koza.training.layers import Autoencoder, Dense, Normal, Output, Uniform
from koza.training.networks import StackedAutoencoder, TrainedNetwork
from koza.training.optimisers import LBFGS, SGD, Adam
from koza.training.settings import Settings
from koza.training.trainer import Trainer, train

__all__ = [
    "LBFGS",
    "SGD",
    "Adam",
    "Autoencoder",
    "Dense",
    "History",
    "Normal",
    "Output",
    "Settings",
    "StackedAutoencoder",
    "TrainedNetwork",
    "Trainer",
    "Uniform",
    "train",
]
