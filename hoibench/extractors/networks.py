"""Loading and feeding frozen networks."""

import pickle
from pathlib import Path

import torch
from PIL.Image import Image
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torchvision.transforms.v2.functional import normalize, pil_to_tensor

from hoibench.errors import UserError
from hoibench.files import reading

IMAGENET_MEAN, IMAGENET_STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


def read_weights(path: Path) -> dict[str, Tensor]:
    with reading(path, SafetensorError, pickle.UnpicklingError, RuntimeError, EOFError):
        if path.suffix == ".safetensors":
            return load_file(path)
        return torch.load(path, map_location="cpu", weights_only=True)


def load_weights(network: nn.Module, weights: dict[str, Tensor], source: Path) -> None:
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        cause = " ".join(str(error).split())
        raise UserError(f"{source}: the weights do not fit the network. {cause:.400}") from None


def freeze(network: nn.Module, device: torch.device) -> None:
    network.requires_grad_(False).eval().to(device)


def to_input(
    image: Image | None,
    device: torch.device,
    mean: list[float] = IMAGENET_MEAN,
    std: list[float] = IMAGENET_STD,
) -> Tensor:
    """→ (1, 3, height, width), normalised."""
    assert image is not None, "a component that reads pixels must say so in needs()"
    return normalize(pil_to_tensor(image).to(device)[None] / 255, mean, std)
