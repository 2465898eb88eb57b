"""What torchvision's Faster R-CNN and Keypoint R-CNN have in common."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torchvision.models.detection._utils import overwrite_eps
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone

from hoibench.extractors.networks import freeze, same_random_weights, to_input
from hoibench.structures.annotations import View
from hoibench.weights import load_weights, read_weights


def build_rcnn(make: Callable[[Any], Any], weights: Path | None, device: torch.device) -> Any:
    """The model that `make` puts on a ResNet-50 with an FPN. Without `weights` it is untrained."""
    with same_random_weights():
        model = make(resnet_fpn_backbone(backbone_name="resnet50", weights=None))
    if weights:
        load_weights(model, read_weights(weights), weights)
        overwrite_eps(model, 0.0)  # as torchvision does for its COCO_V1 weights
    else:
        for name, buffer in model.named_buffers():
            if name.endswith("bn3.weight"):  # or else the random residuals grow without bound
                buffer.zero_()
    freeze(model, device)
    return model


def detect(model: Any, view: View, device: torch.device) -> tuple[dict[str, Any], dict[str, Any]]:
    """The model's detections in the view's own pixels, and its feature maps."""
    model.transform.min_size, model.transform.max_size = (min(view.size),), max(view.size)
    images, _ = model.transform([to_input(view.pixels, device, [0, 0, 0], [1, 1, 1])[0]])
    maps = model.backbone(images.tensors)
    (found,), _ = model.roi_heads(maps, model.rpn(images, maps)[0], images.image_sizes)
    return found, maps
