"""Building MMDetection's models, with or without mmcv's compiled operators."""

import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from hoibench.errors import UserError


class _NoOperators(ModuleType):
    """Stands in for `mmcv._ext`, which MMDetection imports even for models that use none of it."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)

        def missing(*args: Any, **kwargs: Any) -> None:
            raise UserError(f"This detector needs mmcv's compiled operator '{name}'.")

        return missing


def build_detector(config_name: str, changes: dict[str, Any]) -> Any:
    """The model of one of MMDetection's own configs, without weights."""
    if not all(map(find_spec, ("mmdet", "mmcv", "mmengine"))):
        raise UserError(
            "This detector needs MMDetection. In hoibench's folder, run: pip install '.[mmdet]'"
        )
    try:
        if find_spec("mmcv._ext") is None:
            operators = sys.modules["mmcv._ext"] = _NoOperators("mmcv._ext")
            operators.__spec__ = ModuleSpec("mmcv._ext", None)
        import mmdet
        from mmdet.registry import MODELS
        from mmdet.utils import register_all_modules
        from mmengine import Config

        register_all_modules()
    except ImportError as error:
        if "libGL" not in str(error) and "libgthread" not in str(error):
            raise
        raise UserError(
            f"MMDetection cannot load OpenCV ({error}). Run: apt-get install libgl1 libglib2.0-0"
        ) from error
    config = Config.fromfile(Path(mmdet.__file__).parent / ".mim" / "configs" / config_name)
    config.merge_from_dict(changes)
    return MODELS.build(config.model)
