"""Each instance's feature, at the width that a head wants."""

import torch
from torch import Tensor, nn

from hoibench.models.layers.positions import relative_boxes
from hoibench.structures.features import Features, HeadInputs


def to_width(given: int, width: int) -> nn.Module:
    if given == width:
        return nn.Identity()
    return nn.Sequential(nn.Linear(given, width), nn.LayerNorm(width))


class Instances(nn.Module):
    """The detector's appearance. Where it gives none, the class and the box stand in for it."""

    def __init__(self, inputs: HeadInputs, width: int) -> None:
        super().__init__()
        if inputs.appearance_width:
            self.project = to_width(inputs.appearance_width, width)
        else:
            self.of_class = nn.Embedding(len(inputs.vocabulary.objects), width)
            self.of_box = nn.Sequential(nn.Linear(4, width), nn.ReLU(), nn.Linear(width, width))

    def forward(self, features: Features) -> Tensor:
        """(N, width)"""
        if features.appearance is not None:
            return self.project(features.appearance)
        centres, sizes = relative_boxes(features)
        return self.of_class(features.labels) + self.of_box(
            torch.cat([8 * centres - 4, sizes.log()], 1)
        )
