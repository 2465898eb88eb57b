"""Poses, detected or stored → keypoints for the selected instances."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torchvision.models.detection import KeypointRCNN
from torchvision.ops import box_iou

from hoibench.extractors.torchvision_rcnn import build_rcnn, detect
from hoibench.structures.annotations import View
from hoibench.structures.features import Features

JOINTS = 17
MIRRORED = [0, *(joint + 1 if joint % 2 else joint - 1 for joint in range(1, JOINTS))]
MOST_POSES = 30
MIN_OVERLAP = 0.5


def assign_poses(boxes: Tensor, poses: Tensor, image: Features) -> Tensor:
    """Each human, best first, takes the unused (17, 3) pose whose box it overlaps most."""
    keypoints = image.boxes.new_zeros(len(image.boxes), JOINTS, 3)
    overlaps = box_iou(image.boxes[image.humans], boxes).nan_to_num().cpu()
    for human, row in zip(image.humans.tolist(), overlaps, strict=True):
        if len(row) and row.max() > MIN_OVERLAP:
            keypoints[human] = poses[chosen := int(row.argmax())]
            overlaps[:, chosen] = 0
    return keypoints


class DetectedPoses:
    def __init__(self, weights: Path | None, device: torch.device) -> None:
        self.device = device
        self.model = build_rcnn(
            lambda backbone: KeypointRCNN(backbone, 2, box_detections_per_img=MOST_POSES),
            weights,
            device,
        )

    def __call__(self, view: View, image: Features) -> Tensor:
        found, _ = detect(self.model, view, self.device)
        return assign_poses(found["boxes"], found["keypoints"], image)


class StoredPoses:
    """Moves annotated poses along with the augmentation."""

    def __init__(self, people_in: Callable[[str], Sequence[tuple[Any, Any]]]) -> None:
        """`people_in(name)` gives each person's box and joints in the stored image's pixels."""
        self.people_in = people_in

    def __call__(self, view: View, image: Features) -> Tensor:
        people, new = self.people_in(view.labels.name), image.boxes.new_tensor
        scale, shift, size = new(view.scale), new(view.shift), new(view.size)
        boxes = new(view.place([box for box, _ in people]))
        joints = new([pose for _, pose in people]).view(-1, JOINTS, 3)
        points = joints[..., :2] * scale + shift
        visible = ((joints[..., 2:] > 0) & (points >= 0) & (points <= size)).all(2, keepdim=True)
        poses = torch.cat([points * visible, visible], 2)
        return assign_poses(boxes, poses[:, MIRRORED] if view.scale[0] < 0 else poses, image)
