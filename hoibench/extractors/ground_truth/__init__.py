"""The annotated boxes in place of a detector."""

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


class GroundTruth(Detector):
    """The annotated boxes, each with score 1, and appearance pooled from a frozen backbone."""

    backbone: Literal["none", "resnet18", "resnet50"] = "resnet50"
    """An ImageNet network from timm; `none` gives neither appearance nor a feature map."""
    weights: Path | None = None
    """A file with the backbone's weights in timm's layout, to use in place of the hub's."""

    def needs(self) -> Needs:
        return Needs.NOTHING if self.backbone == "none" else Needs.PIXELS

    def unused(self, needs: Needs) -> set[str]:
        unused = {"score_threshold", "human_threshold", "min_instances"}  # every score is 1
        return unused | {"weights"} if self.backbone == "none" else unused

    def resources(self, needs: Needs) -> Iterator[tuple[str, Resource]]:
        if self.backbone != "none":
            yield "weights", self._weights()

    def build(self, vocabulary: Vocabulary, device: device) -> DetectorNetwork:
        from hoibench.extractors.ground_truth.network import AnnotatedBoxes, PooledBoxes

        if self.backbone == "none":
            return AnnotatedBoxes(device)
        return PooledBoxes(self.backbone, fetch(self._weights()), device)

    def provenance(self) -> str:
        return ""

    def caveat(self) -> str:
        return "The boxes are the annotated ones, so scores do not compare with published results."

    def _weights(self) -> Resource:
        return self.weights or HubFile(f"timm/{self.backbone}.a1_in1k", "model.safetensors")
