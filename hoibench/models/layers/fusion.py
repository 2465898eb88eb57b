"""Ways of joining two kinds of feature."""

import torch
from torch import Tensor, nn

from hoibench.models.layers.maps import map_mean
from hoibench.structures.features import Features

BRANCHES = 16


class MultiBranchFusion(nn.Module):
    """SCG's MBF, without its closing ReLU.

    Its 16 narrow branches, summed, compute the same functions as these three full-width layers.
    With `branches=16` it also has their parameters and their initialisation.
    Built with `second_width=0`, it has nothing to fuse and is a plain two-layer network.
    """

    def __init__(self, first_width: int, second_width: int, width: int, branches: int = 1) -> None:
        super().__init__()
        self.first = nn.Linear(first_width, width)
        self.second = nn.Linear(second_width, width) if second_width else None
        self.output = nn.Linear(width, width) if branches == 1 else _Branches(width, branches)

    def forward(self, first: Tensor, second: Tensor | None) -> Tensor:
        product = self.first(first) * self.second(second) if self.second else self.first(first)
        return self.output(product.relu())


class _Branches(nn.Module):
    """The sum of linear layers that each read one slice of the input."""

    def __init__(self, width: int, branches: int) -> None:
        super().__init__()
        bound = (width / branches) ** -0.5
        self.weight = nn.Parameter(torch.empty(width, width).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(branches, width).uniform_(-bound, bound))

    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.linear(x, self.weight, self.bias.sum(0))


class ConcatenationFusion(nn.Module):
    """PViC's pair query: an MLP over both inputs, each projected and normalised."""

    def __init__(self, first_width: int, second_width: int, width: int) -> None:
        super().__init__()
        self.projections = nn.ModuleList(
            nn.Sequential(nn.Linear(input_width, width), nn.LayerNorm(width))
            for input_width in (first_width, second_width)
            if input_width
        )
        hidden = 3 * width // 2
        self.mlp = nn.Sequential(
            nn.ReLU(),
            nn.Linear(len(self.projections) * width, hidden),
            nn.ReLU(),
            nn.Linear(hidden, width),
            nn.ReLU(),
        )

    def forward(self, first: Tensor, second: Tensor | None) -> Tensor:
        inputs = [first] if second is None else [first, second]
        parts = [project(x) for project, x in zip(self.projections, inputs, strict=True)]
        return self.mlp(torch.cat(parts, 1))


class PairWithScene(nn.Module):
    """SCG's and UPT's pair feature: both instances, and the whole map, each fused with geometry."""

    def __init__(self, pair_width: int, map_channels: int, width: int) -> None:
        super().__init__()
        self.pair = MultiBranchFusion(pair_width, width, width, BRANCHES)
        widths = (map_channels, width) if map_channels else (width, 0)
        self.scene = MultiBranchFusion(*widths, width, BRANCHES)

    def forward(self, both: Tensor, spatial: Tensor, features: Features) -> Tensor:
        """(P, pair_width) and (P, width) → (P, 2 · width)"""
        if self.scene.second:
            scene = self.scene(map_mean(features)[features.pair_image], spatial)
        else:
            scene = self.scene(spatial, None)
        return torch.cat([self.pair(both, spatial), scene], 1).relu()
