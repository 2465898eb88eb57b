"""Stacks of linear layers."""

import itertools

from torch import nn


def hidden_layers(*widths: int, dropout: float = 0.0) -> nn.Sequential:
    """Linear, ReLU and dropout from each width to the next."""
    layers: list[nn.Module] = []
    for before, after in itertools.pairwise(widths):
        layers += [nn.Linear(before, after), nn.ReLU(), nn.Dropout(dropout)]
    return nn.Sequential(*layers)


def classifier(*widths: int, dropout: float = 0.0) -> nn.Sequential:
    """Hidden layers, then a linear one to the last width."""
    return hidden_layers(*widths[:-1], dropout=dropout).append(nn.Linear(widths[-2], widths[-1]))
