"""Freezing and feeding networks."""

from collections.abc import Sequence

import torch
from PIL.Image import Image
from torch import Tensor, nn
from torchvision.transforms.v2.functional import normalize, pil_to_tensor

from hoibench.errors import UserError
from hoibench.structures.vocabulary import NO_OBJECT, Vocabulary, canonical

IMAGENET_MEAN, IMAGENET_STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


def freeze(network: nn.Module, device: torch.device) -> None:
    network.requires_grad_(False).eval().to(device)


def labels_of_rows(names: Sequence[str], vocabulary: Vocabulary, device: torch.device) -> Tensor:
    """For each of a detector's classes, the vocabulary's object or -1."""
    known = [canonical(name) for name in names]
    in_use = {obj for obj, _ in vocabulary.class_names} - {NO_OBJECT}
    if unknown := sorted(name for name in in_use if canonical(name) not in known):
        raise UserError(f"The detector cannot find these objects: {', '.join(unknown)}.")
    return torch.tensor([vocabulary.object_index.get(name, -1) for name in known], device=device)


def to_input(
    image: Image | None,
    device: torch.device,
    mean: list[float] = IMAGENET_MEAN,
    std: list[float] = IMAGENET_STD,
) -> Tensor:
    """→ (1, 3, height, width), normalised."""
    assert image is not None, "a component that reads pixels must say so in needs()"
    return normalize(pil_to_tensor(image).to(device)[None] / 255, mean, std)
