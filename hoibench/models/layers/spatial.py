"""The geometry of a pair of boxes."""

import torch
from torch import Tensor, nn

from hoibench.structures.features import Features

EPSILON = 1e-10
ENCODING_WIDTH = 36


def centres_and_sizes(boxes: Tensor) -> tuple[Tensor, Tensor]:
    """(…, 2) each. A side counts as at least one pixel, so that it is safe to divide by."""
    return (boxes[..., :2] + boxes[..., 2:]) / 2, (boxes[..., 2:] - boxes[..., :2]).clamp(min=1)


def encode_geometry(human: Tensor, obj: Tensor, image_size: Tensor) -> Tensor:
    """Two (P, 4) boxes and (P, 2) image sizes → (P, 36): 18 terms and their logarithms."""
    (human_centre, human_size), (object_centre, object_size) = map(centres_and_sizes, (human, obj))
    sizes = torch.stack([human_size, object_size], 1)  # (P, 2 boxes, 2 axes)
    areas = sizes.prod(2)
    overlap = torch.minimum(human[:, 2:], obj[:, 2:]) - torch.maximum(human[:, :2], obj[:, :2])
    shared = overlap.clamp(min=0).prod(1, keepdim=True)
    offset = (object_centre - human_centre) / human_size
    terms = torch.cat(
        [
            human_centre / image_size,
            object_centre / image_size,
            human_size / image_size,
            object_size / image_size,
            areas / image_size.prod(1, keepdim=True),
            areas[:, 1:] / areas[:, :1],
            sizes[..., 0] / sizes[..., 1],
            shared / (areas.sum(1, keepdim=True) - shared),
            torch.stack([offset, -offset], 2).clamp(min=0).flatten(1),  # right, left, below, above
        ],
        1,
    )
    return torch.cat([terms, (terms + EPSILON).log()], 1)


class SpatialFeatures(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.mlp = nn.Sequential(
            nn.Linear(ENCODING_WIDTH, 128),
            nn.ReLU(),
            nn.Linear(128, 256),
            nn.ReLU(),
            nn.Linear(256, width),
            nn.ReLU(),
        )

    def forward(self, features: Features, pairs: Tensor) -> Tensor:
        """(P, 2) instances → (P, width)"""
        human, obj = pairs.T
        image_size = features.sizes[features.image[human]]
        return self.mlp(encode_geometry(features.boxes[human], features.boxes[obj], image_size))
