"""Annotated boxes as detections."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import timm
import torch
from torchvision.ops import roi_align

from hoibench.extractors.networks import freeze, to_input
from hoibench.structures.annotations import View
from hoibench.structures.features import Detections
from hoibench.weights import load_weights, read_weights

STRIDE = 32


class AnnotatedBoxes:
    appearance_width = 0
    map_channels = 0

    def __init__(self, device: torch.device) -> None:
        self.device = device

    def __call__(self, view: View) -> Detections:
        boxes = torch.tensor(view.labels.boxes, dtype=torch.float32, device=self.device)
        labels = torch.tensor(view.labels.objects, device=self.device)
        return Detections(boxes, boxes.new_ones(len(boxes)), labels)


class PooledBoxes(AnnotatedBoxes):
    def __init__(self, name: str, weights: Path, device: torch.device) -> None:
        super().__init__(device)
        self.backbone: Any = timm.create_model(name)
        load_weights(self.backbone, read_weights(weights), weights)
        freeze(self.backbone, device)
        self.appearance_width = self.map_channels = self.backbone.num_features

    def __call__(self, view: View) -> Detections:
        found = super().__call__(view)
        maps = self.backbone.forward_features(to_input(view.pixels, self.device))
        pooled = roi_align(maps, [found.boxes], 3, 1 / STRIDE, sampling_ratio=2, aligned=True)
        return replace(found, appearance=pooled.mean((2, 3)), feature_map=maps[0])
