"""These functions make small modules, and compare koza's scores with theirs."""

import numpy as np
import torch
from torch import nn

from tests.support import assert_same_scores, names

X = np.random.default_rng(0).normal(size=(50, 4)).astype(np.float32)
VARIABLES = names(4)


def chain():
    torch.manual_seed(0)
    layers = nn.Linear(4, 6), nn.BatchNorm1d(6), nn.ReLU(), nn.Dropout(), nn.Linear(6, 1)
    module = nn.Sequential(*layers)
    module(torch.tensor(X)).sum().backward()  # so that there are statistics and gradients
    return module


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def assert_scores(model, events, expected, tolerance=1e-5):
    expected = expected.detach().numpy().reshape(len(events), -1)
    assert_same_scores(model.predict(events), expected, tolerance)
