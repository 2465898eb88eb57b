"""torchvision's Faster R-CNN, the detector of IR-GNN's paper."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hoibench.components import Detector
from hoibench.extractors.torchvision_weights import TorchvisionWeights
from hoibench.resources import TorchFile

if TYPE_CHECKING:
    from torch import device

    from hoibench.structures.features import DetectorNetwork
    from hoibench.structures.vocabulary import Vocabulary


class FasterRcnn(TorchvisionWeights, Detector):
    """torchvision's Faster R-CNN R50-FPN with its COCO weights."""

    published = TorchFile(
        "https://download.pytorch.org/models/fasterrcnn_resnet50_fpn_coco-258fb6c6.pth"
    )

    def build(self, vocabulary: Vocabulary, device: device) -> DetectorNetwork:
        from hoibench.extractors.faster_rcnn.network import FasterRcnnNetwork

        return FasterRcnnNetwork(self.weights_file(), vocabulary, device)

    def provenance(self) -> str:
        return "nothing" if self.untrained else "COCO train2017"
