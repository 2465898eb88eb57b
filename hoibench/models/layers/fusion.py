"""Ways of joining two kinds of feature."""

import torch
from torch import Tensor, nn


class MultiBranchFusion(nn.Module):
    """SCG's MBF, without its closing ReLU.

    Its 16 narrow branches, summed, compute the same functions as these three full-width layers.
    Built with `second_width=0`, it has nothing to fuse and is a plain two-layer network.
    """

    def __init__(self, first_width: int, second_width: int, width: int) -> None:
        super().__init__()
        self.first = nn.Linear(first_width, width)
        self.second = nn.Linear(second_width, width) if second_width else None
        self.output = nn.Linear(width, width)

    def forward(self, first: Tensor, second: Tensor | None) -> Tensor:
        product = self.first(first) * self.second(second) if self.second else self.first(first)
        return self.output(product.relu())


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
