"""Reading other people's weights, without executing anything from the file."""

import pickle
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.modules.utils import consume_prefix_in_state_dict_if_present
from torch.serialization import get_unsafe_globals_in_checkpoint, safe_globals

from hoibench.errors import UserError
from hoibench.files import reading

Weights = dict[str, Tensor]
WEIGHT_KEYS = ("state_dict", "model_state_dict", "model")


class _Inert:
    """Takes the place of whatever else a checkpoint pickles, such as its training's history."""

    def __init__(self, *arguments: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        pass


def read_checkpoint(path: Path) -> tuple[Weights, dict[str, Any]]:
    """The weights, and the `meta` that MMDetection saves beside them."""
    with reading(path, Exception):  # a damaged pickle can raise anything
        if path.suffix == ".safetensors":
            return load_file(path), {}
        others = get_unsafe_globals_in_checkpoint(path) if zipfile.is_zipfile(path) else []
        try:
            with safe_globals([(_Inert, name) for name in others]):
                content = torch.load(path, map_location="cpu", weights_only=True)
        except pickle.UnpicklingError:  # torch's own message recommends running the file
            raise UserError(
                f"{path}: not a checkpoint, or one that only running it would open."
            ) from None
    outer = content if isinstance(content, dict) else {}
    # A training checkpoint holds the weights beside the optimiser's state.
    weights = next((outer[key] for key in WEIGHT_KEYS if key in outer), content)
    if not (isinstance(weights, dict) and weights and all(map(torch.is_tensor, weights.values()))):
        raise UserError(f"{path}: holds no weights in a layout that hoibench knows.")
    consume_prefix_in_state_dict_if_present(weights, "module.")
    return weights, outer["meta"] if isinstance(outer.get("meta"), dict) else {}


def read_weights(path: Path) -> Weights:
    return read_checkpoint(path)[0]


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
