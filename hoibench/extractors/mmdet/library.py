"""Loading MMDetection, and building its models."""

import warnings
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch

from hoibench.errors import UserError
from hoibench.extractors.mmdet import operators
from hoibench.extractors.mmdet.configs import config_file, require_mmdet
from hoibench.extractors.networks import freeze, same_random_weights
from hoibench.extractors.options import MmdetModel
from hoibench.files import reading
from hoibench.weights import load_weights


@cache
def load_mmdet() -> None:
    require_mmdet()
    try:
        import cv2  # noqa: F401
    except ImportError as error:
        raise UserError(
            f"MMDetection cannot load OpenCV ({error}). Run: apt-get install libgl1 libglib2.0-0"
        ) from error
    if find_spec("mmcv._ext") is None:
        operators.install()
    from mmdet.utils import register_all_modules
    from mmengine.logging import MMLogger

    MMLogger.get_instance("hoibench", log_level="ERROR")  # it would list every weight
    register_all_modules()
    warnings.filterwarnings("ignore", "torch.meshgrid: in an upcoming release")
    warnings.filterwarnings("ignore", category=FutureWarning, module="mmdet|mmcv|mmengine")


def read_config(config: str | Path) -> Any:
    """A config whose model will download nothing."""
    load_mmdet()
    from mmengine import Config

    path = config_file(config)
    with reading(path, Exception):  # it is the user's own code
        loaded = Config.fromfile(path)
        for part in parts_of(loaded.model):
            if "Pretrained" in str(part.get("init_cfg")):
                part["init_cfg"] = None
    return loaded


def parts_of(config: Any) -> Iterator[Any]:
    """Every mapping within a config, itself included."""
    if isinstance(config, dict):
        yield config
    if isinstance(config, dict | list | tuple):
        for value in config.values() if isinstance(config, dict) else config:
            yield from parts_of(value)


def build_model(config: Any) -> Any:
    """With the same random weights each time."""
    from mmdet.registry import MODELS
    from mmengine.model import revert_sync_batchnorm

    with same_random_weights():
        return revert_sync_batchnorm(MODELS.build(config.model))


def frozen_model(source: MmdetModel, path: Path | None, device: torch.device) -> Any:
    """With the weights that were read from `path`, or else MMDetection's own starting ones."""
    model = build_model(source.config)
    if source.weights and path:
        load_weights(model, source.weights, path)
    else:
        with same_random_weights():
            model.init_weights()
    freeze(model, device)
    return model


def describe(width: int, height: int) -> list[Any]:
    """What a transformer wants to know about one image without padding."""
    from mmdet.structures import DetDataSample

    shape = {"img_shape": (height, width), "batch_input_shape": (height, width)}
    return [DetDataSample(metainfo=shape)]
