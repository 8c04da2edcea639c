"""Every reader returns one of these neutral models, and every writer takes them."""

from koza.model.activations import Activation
from koza.model.base import Model
from koza.model.description import Origin, Reference, ScoreKind, Variable
from koza.model.forest import Forest
from koza.model.graph import Graph
from koza.model.layer import Layer
from koza.model.missing import Missing
from koza.model.network import Network
from koza.model.source import Convention, Scorer, Source
from koza.model.trees import Tree, Trees

__all__ = [
    "Activation",
    "Convention",
    "Forest",
    "Graph",
    "Layer",
    "Missing",
    "Model",
    "Network",
    "Origin",
    "Reference",
    "ScoreKind",
    "Scorer",
    "Source",
    "Tree",
    "Trees",
    "Variable",
]
