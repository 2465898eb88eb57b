"""The two-box picture that iCAN, DRG and TIN read a pair's geometry from."""

import torch
from torch import Tensor, nn

from hoibench.structures.features import Features


def pixel_centres(features: Features, size: int) -> tuple[Tensor, Tensor]:
    """The square around each pair: (P, 2, size) x and y of its pixels, and (P,) their side."""
    boxes = features.boxes[features.pairs]  # (P, 2, 4)
    low, high = boxes[..., :2].amin(1), boxes[..., 2:].amax(1)
    pixel = (high - low).amax(1).clamp(min=1) / size
    steps = torch.arange(size, device=boxes.device) - (size - 1) / 2
    return ((low + high) / 2)[..., None] + pixel[:, None, None] * steps, pixel


def box_masks(features: Features, size: int) -> Tensor:
    """(P, 2, size, size) the pixels that the human's and the object's box touch."""
    centres, pixel = pixel_centres(features, size)
    boxes, half = features.boxes[features.pairs][..., None], pixel[:, None, None, None] / 2
    inside = (centres[:, None] > boxes[:, :, :2] - half) & (
        centres[:, None] < boxes[:, :, 2:] + half
    )
    return (inside[:, :, 1, :, None] & inside[:, :, 0, None, :]).float()


class PatternNet(nn.Sequential):
    """Two unpadded 5×5 convolutions, each pooled: (P, channels[0], size, size) → (P, width)."""

    def __init__(self, channels: tuple[int, int, int], size: int, relu: bool = True) -> None:
        layers: list[nn.Module] = []
        for before, after in (channels[:2], channels[1:]):
            layers += [
                nn.Conv2d(before, after, 5),
                nn.MaxPool2d(2),
                nn.ReLU() if relu else nn.Identity(),
            ]
            size = (size - 4) // 2
        super().__init__(*layers, nn.Flatten())
        self.width = channels[2] * size**2

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.contiguous(memory_format=torch.channels_last))


class BoxPattern(nn.Module):
    def __init__(self, width: int, size: int, relu: bool = True) -> None:
        """At a `width` of 1024 and a `size` of 64, this gives iCAN's 5,408 numbers."""
        super().__init__()
        self.size, self.net = size, PatternNet((2, width // 16, width // 32), size, relu)
        self.width = self.net.width

    def forward(self, features: Features) -> Tensor:
        return self.net(box_masks(features, self.size))
