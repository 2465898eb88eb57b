"""DETR."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from hoibench.extractors.options import MmdetModel, PretrainedDetector
from hoibench.resources import HubFile, Resource

if TYPE_CHECKING:
    from torch import device

    from hoibench.structures.features import DetectorNetwork
    from hoibench.structures.vocabulary import Vocabulary

COCO_WEIGHTS = HubFile("facebook/detr-resnet-50", "model.safetensors")


class Detr(PretrainedDetector):
    """MMDetection's DETR, with the hub's COCO weights or those of DETR, UPT or PViC."""

    in_checkpoints = True

    backbone: Literal["resnet50", "resnet101", "resnet101-dc5"] = "resnet50"
    """The larger ones need `weights`."""

    def published(self) -> Resource | None:
        return COCO_WEIGHTS if self.backbone == "resnet50" else None

    def as_mmdet(self) -> MmdetModel | None:
        from hoibench.extractors.detr.network import read_model

        return None if "dc5" in self.backbone else read_model(self.backbone, self.weights_file())

    def build(self, vocabulary: Vocabulary, device: device) -> DetectorNetwork:
        from hoibench.extractors.detr.network import DetrNetwork

        return DetrNetwork(self.backbone, self.weights_file(), vocabulary, device)
