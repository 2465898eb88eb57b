"""DETR with a ResNet-50."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from hoibench.components import Detector
from hoibench.options import Needs
from hoibench.resources import HubFile, Resource, fetch

if TYPE_CHECKING:
    from torch import device

    from hoibench.structures.features import DetectorNetwork
    from hoibench.structures.vocabulary import Vocabulary

COCO_WEIGHTS = HubFile("facebook/detr-resnet-50", "model.safetensors")


class Detr(Detector):
    """MMDetection's DETR-R50 with the COCO weights of facebook/detr-resnet-50."""

    weights: Path | None = None
    """A file in the layout of that repository's model.safetensors, to use in its place."""
    trained_on: str = "unknown data"
    """What those `weights` were trained on, for the report. Name COCO train2017 if it is a part."""

    test_time = frozenset({"trained_on"})

    def unused(self, needs: Needs) -> set[str]:
        return set() if self.weights else {"trained_on"}

    def provenance(self) -> str:
        return self.trained_on if self.weights else "COCO train2017"

    def resources(self, needs: Needs) -> Iterator[tuple[str, Resource]]:
        yield "weights", self.weights or COCO_WEIGHTS

    def build(self, vocabulary: Vocabulary, device: device) -> DetectorNetwork:
        from hoibench.extractors.detr.network import DetrNetwork

        return DetrNetwork(fetch(self.weights or COCO_WEIGHTS), vocabulary, device)

    def caveat(self) -> str:
        if self.weights:
            return f"The detector's weights are {self.weights.name}, trained on {self.trained_on}."
        return "The detector has COCO weights (facebook/detr-resnet-50), not fine-tuned ones."
