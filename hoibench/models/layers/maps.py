"""Reading the backbone's map, whose padding must not show in any result."""

import torch
from torch import Tensor
from torchvision.ops import roi_align

from hoibench.structures.features import Features


def map_grid(features: Features) -> tuple[Tensor, Tensor]:
    """(B, h, w, 2) each cell's x and y, up to 1 within its image; (B, h, w) false on padding."""
    maps, sizes = features.feature_map, features.map_sizes
    assert maps is not None and sizes is not None
    columns, rows = (torch.arange(1, n + 1, device=maps.device) for n in maps.shape[:-3:-1])
    points = torch.stack(torch.meshgrid(columns, rows, indexing="xy"), -1) / sizes[:, None, None]
    return points, (points <= 1).all(-1)


def map_mean(features: Features) -> Tensor:
    """(B, channels)"""
    assert features.feature_map is not None and features.map_sizes is not None
    return features.feature_map.sum((2, 3)) / features.map_sizes.prod(1, keepdim=True)


def pool_boxes(features: Features, boxes: Tensor, image: Tensor) -> Tensor:
    """(R, 4) boxes in the pixels of their (R,) images → (R, channels)"""
    assert features.feature_map is not None and features.map_sizes is not None
    cells = features.map_sizes[image].repeat(1, 2)
    on_map = (
        (boxes * cells / features.sizes[image].repeat(1, 2)).clamp(min=0.5).minimum(cells - 0.5)
    )
    rois = torch.cat([image[:, None], on_map], 1)
    return roi_align(features.feature_map, rois, 1, sampling_ratio=2, aligned=True).flatten(1)
