"""PViC's sine embeddings of boxes and of positions on the feature map."""

import math

import torch
from torch import Tensor, nn

from hoibench.models.layers.spatial import centres_and_sizes
from hoibench.structures.features import Features

TEMPERATURE = 20


def embed_points(points: Tensor, width: int) -> Tensor:
    """(…, 2) x and y between 0 and 1 → (…, 2, width / 2), y first."""
    steps = torch.arange(0, width // 2, 2, device=points.device) / (width // 2)
    angles = 2 * math.pi * points.flip(-1)[..., None] / TEMPERATURE**steps
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(-2)


def relative_boxes(features: Features) -> tuple[Tensor, Tensor]:
    centres, sizes = centres_and_sizes(features.boxes)
    image_size = features.sizes[features.image]
    return centres / image_size, sizes / image_size


def embed_boxes(features: Features, width: int) -> Tensor:
    """(N, 2 · width) centre and size of each box."""
    return torch.cat([embed_points(x, width).flatten(1) for x in relative_boxes(features)], 1)


class CentreEmbedding(nn.Module):
    """A box's centre, scaled so that a small box attends sharply and a large one broadly."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.reference_size = nn.Sequential(
            nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 2), nn.Sigmoid()
        )

    def forward(self, features: Features, instances: Tensor) -> Tensor:
        """(N, width) → (N, width)"""
        centres, sizes = relative_boxes(features)
        sharpness = (self.reference_size(instances) / sizes).flip(-1)
        return (embed_points(centres, instances.shape[1]) * sharpness[..., None]).flatten(1)
