"""Train a residual network in PyTorch behind a scaler, write it as a C++ header, and validate that.

The header holds the scaler and the sigmoid too, so it takes raw columns and gives a probability.
"""

import torch
from events import from_command_line
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from torch import nn

import koza


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, width), nn.SiLU(), nn.Dropout(0.1)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + self.layers(x)


sample = from_command_line(__doc__)
X_train, X_test, y_train, y_test = train_test_split(sample.events, sample.is_signal, random_state=0)
scaler = StandardScaler().fit(X_train)
inputs = torch.tensor(scaler.transform(X_train), dtype=torch.float32)
targets = torch.tensor(y_train, dtype=torch.float32)[:, None]

torch.manual_seed(0)
width, n_blocks, n_epochs = (16, 2, 3) if sample.is_small else (64, 3, 15)
blocks = [Residual(width) for _ in range(n_blocks)]
network = nn.Sequential(nn.Linear(inputs.shape[1], width), *blocks, nn.Linear(width, 1))
optimiser = torch.optim.AdamW(network.parameters())
for _ in range(n_epochs):
    for batch in torch.randperm(len(inputs)).split(128):
        optimiser.zero_grad()
        loss = nn.functional.binary_cross_entropy_with_logits(
            network(inputs[batch]), targets[batch]
        )
        loss.backward()
        optimiser.step()

options = {"variables": sample.variables, "scaler": scaler, "link": "sigmoid"}
summary = koza.convert(network, "resnet.h", **options)
report = koza.validate(network, summary.path, X_test, y_test, **options)
print(summary, report, sep="\n\n")
raise SystemExit(0 if report.passed else 1)
