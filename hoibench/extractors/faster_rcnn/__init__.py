"""torchvision's Faster R-CNN, the detector of IR-GNN's paper."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hoibench.extractors.options import PretrainedDetector
from hoibench.resources import TORCHVISION, TorchFile

if TYPE_CHECKING:
    from torch import device

    from hoibench.structures.features import DetectorNetwork
    from hoibench.structures.vocabulary import Vocabulary


class FasterRcnn(PretrainedDetector):
    """torchvision's Faster R-CNN R50-FPN with its COCO weights."""

    def published(self) -> TorchFile:
        return TorchFile(f"{TORCHVISION}/fasterrcnn_resnet50_fpn_coco-258fb6c6.pth")

    def build(self, vocabulary: Vocabulary, device: device) -> DetectorNetwork:
        from hoibench.extractors.faster_rcnn.network import FasterRcnnNetwork

        return FasterRcnnNetwork(self.weights_file(), vocabulary, device)
