"""DETR."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal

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

    backbone: Literal["resnet50", "resnet101", "resnet101-dc5"] = "resnet50"
    """The larger ones need `weights`."""
    weights: Path | None = None
    """A file in the layout of that repository, of DETR's own code, or of UPT or PViC."""
    trained_on: str = "unknown data"
    """What those `weights` were trained on, for the report. Name COCO train2017 if it is a part."""

    test_time = frozenset({"trained_on"})

    def unused(self, needs: Needs) -> set[str]:
        return set() if self.weights else {"trained_on"}

    def provenance(self) -> str:
        return self.trained_on if self.weights else "COCO train2017"

    def resources(self, needs: Needs) -> Iterator[tuple[str, Resource]]:
        if self.backbone != "resnet50" and not self.weights:
            raise self.mistake("weights", f"DETR with a {self.backbone} needs 'weights'.")
        yield "weights", self.weights or COCO_WEIGHTS

    def build(self, vocabulary: Vocabulary, device: device) -> DetectorNetwork:
        from hoibench.extractors.detr.network import DetrNetwork

        return DetrNetwork(self.backbone, fetch(self.weights or COCO_WEIGHTS), vocabulary, device)

    def caveat(self) -> str:
        if self.weights:
            return f"The detector's weights are {self.weights.name}, trained on {self.trained_on}."
        return "The detector has COCO weights (facebook/detr-resnet-50), not fine-tuned ones."
