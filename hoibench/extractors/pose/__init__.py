"""Where keypoints come from."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hoibench.components import Dataset, Pose
from hoibench.extractors.options import Pretrained
from hoibench.options import Needs
from hoibench.resources import TORCHVISION, TorchFile

if TYPE_CHECKING:
    from torch import Tensor, device

    from hoibench.structures.annotations import Split, View
    from hoibench.structures.features import Features


class KeypointRcnn(Pretrained, Pose):
    """torchvision's Keypoint R-CNN R50-FPN with its COCO weights."""

    def published(self) -> TorchFile:
        return TorchFile(f"{TORCHVISION}/keypointrcnn_resnet50_fpn_coco-fc266e95.pth")

    def build(self, device: device) -> Callable[[View, Features], Tensor]:
        from hoibench.extractors.pose.sources import DetectedPoses

        return DetectedPoses(self.weights_file(), device)


class _Stored(Pose):
    def needs(self) -> Needs:
        return Needs.NOTHING


class PoseFile(_Stored):
    """Keypoints from a file in COCO's format. People and images that it lacks have none."""

    path: Path
    """A file like person_keypoints_train2014.json, for the training and the test images."""

    def check(self, dataset: Dataset, splits: Sequence[Split]) -> None:
        import numpy as np

        from hoibench.data.keypoints_json import read_keypoints
        from hoibench.evaluation.boxes import MIN_OVERLAP, iou

        listed = read_keypoints(self.path)
        for split in splits:
            shared = [image for image in split.annotations.images if listed.get(image.name)]
            if not shared:
                raise self.mistake("path", f"{self.path} has no image of the {split.name} split.")
            overlaps = (
                iou(image.boxes.T, np.reshape(box, (4, 1)))
                for image in shared
                for box, _ in listed[image.name]
            )
            if not any((one > MIN_OVERLAP).any() for one in overlaps):
                raise self.mistake(
                    "path", f"No bbox of {self.path} fits a person of the {split.name} split."
                )

    def build(self, device: device) -> Callable[[View, Features], Tensor]:
        from hoibench.data.keypoints_json import read_keypoints
        from hoibench.extractors.pose.sources import StoredPoses

        listed = read_keypoints(self.path)
        return StoredPoses(lambda name: listed.get(name, []))


class DemoPose(_Stored):
    """The joints of the demo dataset's stick figures. The default on that dataset."""

    def check(self, dataset: Dataset, splits: Sequence[Split]) -> None:
        if dataset.name != "demo":
            raise self.mistake("name", "Only the demo dataset has the pose 'demo'.")

    def build(self, device: device) -> Callable[[View, Features], Tensor]:
        from hoibench.data.demo.scenes import compose
        from hoibench.extractors.pose.sources import StoredPoses

        return StoredPoses(
            lambda name: [
                (one.box, [(*xy, 1) for xy in one.joints]) for one in compose(name).people
            ]
        )


class NoPose(_Stored):
    """Nobody has keypoints."""

    def build(self, device: device) -> Callable[[View, Features], Tensor]:
        from hoibench.extractors.pose.sources import StoredPoses

        return StoredPoses(lambda name: [])

    def caveat(self) -> str:
        return "Some rows would read keypoints, and were given none."
