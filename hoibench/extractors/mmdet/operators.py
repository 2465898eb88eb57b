"""Stand-ins for mmcv's compiled operators, which do not build against current torch."""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import torchvision
from torch import Tensor
from torch.nn.functional import one_hot

from hoibench.errors import UserError


class _Operators(ModuleType):
    """`mmcv._ext`, which MMDetection imports even for models that use none of it."""

    @staticmethod
    def nms(boxes: Tensor, scores: Tensor, iou_threshold: float, offset: int) -> Tensor:
        widened = boxes + boxes.new_tensor([0, 0, offset, offset])
        return torchvision.ops.nms(widened, scores, iou_threshold)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)

        def missing(*args: Any, **kwargs: Any) -> None:
            raise UserError(f"This detector needs the operator '{name}' of a compiled mmcv.")

        return missing


def install() -> None:
    operators = sys.modules["mmcv._ext"] = _Operators("mmcv._ext")
    operators.__spec__ = ModuleSpec("mmcv._ext", None)
    from mmdet.models.losses import focal_loss

    def roi_align(
        maps: Tensor, rois: Tensor, size: Any, scale: float, ratio: int, mode: str, aligned: bool
    ) -> Tensor:
        if mode != "avg":
            return operators.roi_align_forward()
        return torchvision.ops.roi_align(maps, rois, size, scale, ratio, aligned)

    def focal(logits: Tensor, labels: Tensor, *arguments: Any, **options: Any) -> Tensor:
        targets = one_hot(labels, logits.shape[1] + 1)[:, :-1]
        return focal_loss.py_sigmoid_focal_loss(logits, targets, *arguments, **options)

    vars(sys.modules["mmcv.ops.roi_align"])["roi_align"] = roi_align
    # These two have plain torch forms, which mmcv and MMDetection use only on the CPU.
    vars(sys.modules["mmcv.ops.multi_scale_deform_attn"])["IS_CUDA_AVAILABLE"] = False
    focal_loss.sigmoid_focal_loss = focal
