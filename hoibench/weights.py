"""Reading other people's weights, without executing anything from the file."""

import pickle
import re
from collections.abc import Iterable
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from hoibench.errors import UserError
from hoibench.files import reading

Weights = dict[str, Tensor]


def read_weights(path: Path) -> Weights:
    with reading(path, SafetensorError, pickle.UnpicklingError, RuntimeError, EOFError):
        if path.suffix == ".safetensors":
            return load_file(path)
        content = torch.load(path, map_location="cpu", weights_only=True)
    if isinstance(content, dict):  # a training checkpoint holds them beside the optimiser's state
        content = content.get("model_state_dict") or content.get("model") or content
    if not isinstance(content, dict) or not all(map(torch.is_tensor, content.values())):
        raise UserError(f"{path}: holds no weights in a layout that hoibench knows.")
    return content


def renamed(weights: Weights, renames: Iterable[tuple[str, str]]) -> Weights:
    """With each regular expression replaced in turn in every name."""
    for pattern, replacement in renames:
        weights = {re.sub(pattern, replacement, key): value for key, value in weights.items()}
    return weights


def load_weights(network: nn.Module, weights: Weights, source: Path) -> None:
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        cause = " ".join(str(error).split())
        raise UserError(f"{source}: the weights do not fit the network. {cause:.400}") from None
