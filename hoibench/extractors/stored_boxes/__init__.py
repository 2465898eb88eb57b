"""Boxes that no network has to find: the annotated ones, or detections from a file."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from hoibench.components import Dataset, Detector
from hoibench.options import Needs
from hoibench.resources import HubFile, Resource, fetch

if TYPE_CHECKING:
    from torch import device

    from hoibench.data.detection_files import StoredDetections
    from hoibench.structures.annotations import Split, View
    from hoibench.structures.features import Detections, DetectorNetwork
    from hoibench.structures.vocabulary import Vocabulary


class StoredBoxes(Detector):
    backbone: Literal["none", "resnet18", "resnet50"] = "resnet50"
    """An ImageNet network from timm; `none` gives neither appearance nor a feature map."""
    weights: Path | None = None
    """A file with the backbone's weights in timm's layout, to use in place of the hub's."""

    def needs(self) -> Needs:
        return Needs.NOTHING if self.backbone == "none" else Needs.PIXELS

    def unused(self, needs: Needs) -> set[str]:
        return {"weights"} if self.backbone == "none" else set()

    def resources(self, needs: Needs) -> Iterator[tuple[str, Resource]]:
        if self.backbone != "none":
            yield "weights", self._weights()

    def around(self, boxes: Callable[[View], Detections], device: device) -> DetectorNetwork:
        """The network that gives these boxes their appearance."""
        from hoibench.extractors.stored_boxes.network import PooledBoxes

        weights = None if self.backbone == "none" else fetch(self._weights())
        return PooledBoxes(boxes, self.backbone, weights, device)

    def _weights(self) -> Resource:
        return self.weights or HubFile(f"timm/{self.backbone}.a1_in1k", "model.safetensors")


class GroundTruth(StoredBoxes):
    """The annotated boxes, each with score 1, and appearance pooled from a frozen backbone."""

    def unused(self, needs: Needs) -> set[str]:
        # Every score is 1.
        return super().unused(needs) | {"score_threshold", "human_threshold", "min_instances"}

    def build(self, vocabulary: Vocabulary, device: device) -> DetectorNetwork:
        from hoibench.extractors.stored_boxes.network import annotated_boxes

        return self.around(annotated_boxes, device)

    def provenance(self) -> str:
        return ""

    def caveat(self) -> str:
        return "The boxes are the annotated ones, so scores do not compare with published results."


class DetectionFile(StoredBoxes):
    """Detections from a file, with appearance pooled from a frozen backbone."""

    test_time = frozenset({"trained_on"})

    path: Path
    """A COCO results file, or a folder with one JSON file for each image as SCG has them."""
    coco: Path | None = None
    """The COCO annotations that give a results file's image and category ids their names."""
    labels: Literal["coco-id", "alphabetical", "coco-from-0", "coco-from-1"] | None = None
    """How COCO's classes are numbered. By default coco-id in a file, alphabetical in a folder."""
    trained_on: str = "unknown data"
    """What its detector was trained on, for the report. Name COCO train2017 if it is a part."""

    def resources(self, needs: Needs) -> Iterator[tuple[str, Resource]]:
        yield "path", self.path
        yield from [("coco", self.coco)] if self.coco else []
        yield from super().resources(needs)

    def check(self, dataset: Dataset, splits: Sequence[Split]) -> None:
        from hoibench.extractors.stored_boxes.numbering import check_classes

        stored = self._read()
        stored.check(splits)
        for split in () if self.coco else splits:
            check_classes(stored, split.annotations)

    def build(self, vocabulary: Vocabulary, device: device) -> DetectorNetwork:
        from hoibench.extractors.stored_boxes.network import FileBoxes

        return self.around(FileBoxes(self._read(), vocabulary), device)

    def provenance(self) -> str:
        return self.trained_on

    def describe(self) -> str:
        return f"the boxes of {self.path.name} (trained on {self.trained_on})"

    def _read(self) -> StoredDetections:
        from hoibench.data.detection_files import StoredDetections

        return StoredDetections(self.path, self.coco, self.labels)
