"""Telling from the annotations that a detections file numbers its classes in another way."""

import numpy as np

from hoibench.data.detection_files import SAMPLED_IMAGES, StoredDetections
from hoibench.errors import UserError
from hoibench.evaluation.boxes import MIN_OVERLAP, iou
from hoibench.structures.annotations import Annotations

FEWEST_FOUND = 5
LEAST_AGREEMENT = 0.2


def check_classes(stored: StoredDetections, annotations: Annotations) -> None:
    """Any detector gives most of the annotated boxes that it finds their own class."""
    vocabulary = annotations.vocabulary
    label_of_row = np.array([vocabulary.find_object(name) for name in stored.classes])
    agreed: dict[bool, list[bool]] = {True: [], False: []}  # for people, and for other objects
    for image in annotations.images[:SAMPLED_IMAGES]:
        boxes, _, rows = stored.of(image.name)
        near = iou(image.boxes.T[:, :, None], boxes.T[:, None]) >= MIN_OVERLAP  # (true, found)
        for label, own in zip(image.objects.tolist(), near, strict=True):
            if own.any():
                agreed[label == vocabulary.person].append(label in label_of_row[rows[own]])
    for verdicts in agreed.values():
        if len(verdicts) >= FEWEST_FOUND and np.mean(verdicts) < LEAST_AGREEMENT:
            raise UserError(
                f"{stored.path}: of {len(verdicts):,} annotated boxes that it finds, it gives "
                f"{sum(verdicts)} their class. Name its numbering by 'labels' or 'coco'."
            )
