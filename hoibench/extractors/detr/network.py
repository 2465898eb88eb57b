"""Running MMDetection's DETR, and keeping the features that its own inference drops."""

from pathlib import Path
from typing import Any

import torch
from torchvision.ops import box_convert

from hoibench.extractors.detr.layouts import read_detr
from hoibench.extractors.mmdetection import build_detector
from hoibench.extractors.networks import freeze, labels_of_rows, to_input
from hoibench.structures.annotations import View
from hoibench.structures.features import Detections
from hoibench.structures.vocabulary import (
    COCO_BY_ID,
    COCO_OBJECTS,
    Vocabulary,
)
from hoibench.weights import load_weights

CONFIG = "detr/detr_r50_8xb2-150e_coco.py"


class DetrNetwork:
    appearance_width = 256
    map_channels = 2048

    def __init__(
        self, backbone: str, path: Path, vocabulary: Vocabulary, device: torch.device
    ) -> None:
        weights = read_detr(path)
        rows = len(weights.get("bbox_head.fc_cls.bias", ()))
        # Fine-tuned checkpoints have dropped the rows of COCO's unused ids.
        names = COCO_OBJECTS if rows == len(COCO_OBJECTS) + 1 else COCO_BY_ID
        self.label_of_row = labels_of_rows(names, vocabulary, device)
        self.device = device
        changes = {
            "bbox_head.num_classes": len(names),
            "backbone.depth": 50 if "50" in backbone else 101,
        }
        self.model = build_detector(CONFIG, {f"model.{key}": changes[key] for key in changes})
        if backbone.endswith("dc5"):
            _dilate(self.model.backbone.layer4)
        load_weights(self.model, weights, path)
        freeze(self.model, device)

    def __call__(self, view: View) -> Detections:
        from mmdet.structures import DetDataSample

        width, height = view.size
        shape = {"img_shape": (height, width), "batch_input_shape": (height, width)}
        maps = self.model.backbone(to_input(view.pixels, self.device))
        decoded = self.model.forward_transformer(
            self.model.neck(maps), [DetDataSample(metainfo=shape)]
        )
        queries = decoded["hidden_states"][-1:]  # (1, 1, 100, D) of the last layer
        logits, boxes = (output[0, 0] for output in self.model.bbox_head(queries))
        scores, rows = logits.softmax(-1)[:, :-1].max(-1)  # the last row is "no object"
        boxes = box_convert(boxes, "cxcywh", "xyxy") * boxes.new_tensor([width, height] * 2)
        labels = self.label_of_row[rows]
        kept = labels >= 0
        return Detections(boxes[kept], scores[kept], labels[kept], queries[0, 0, kept], maps[-1][0])


def _dilate(stage: Any) -> None:
    """Trade the stage's stride for dilation. As in torchvision, its first block is not dilated."""
    first, *others = stage
    first.conv2.stride = first.downsample[0].stride = (1, 1)
    for block in others:
        block.conv2.dilation = block.conv2.padding = (2, 2)
