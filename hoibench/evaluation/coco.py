"""Boxes in COCO's format, for pycocotools and for training a detector."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hoibench.data.hico_det.facts import classes_of
from hoibench.evaluation.boxes import MIN_OVERLAP, Floats, iou, suppress
from hoibench.structures.annotations import Annotations, ImageLabels

SAME_BOX = 0.9  # two riders of one motorcycle overlap less


@dataclass(frozen=True)
class Boxes:
    """One image's detections."""

    boxes: Floats  # (N, 4) in stored pixels
    scores: NDArray[np.number]  # (N,)
    objects: NDArray[np.integer]  # (N,)


def as_coco(
    annotations: Annotations, classes: Sequence[str], detections: Sequence[Boxes] | None = None
) -> dict[str, Any]:
    """The annotated boxes, or else `detections`. Images and `classes` are numbered from 1."""
    category_of = {annotations.vocabulary.find_object(name): n for n, name in enumerate(classes, 1)}
    last = "iscrowd" if detections is None else "score"
    # HICO-DET's annotators drew an instance anew for each pair, so its copies lie further apart.
    is_hico_det = classes_of("rare", annotations.vocabulary) is not None
    same = MIN_OVERLAP if is_hico_det else SAME_BOX
    listed = detections or (_instances(image, same) for image in annotations.images)
    records = [
        {
            "image_id": image,
            "category_id": category_of[label],
            "bbox": [x1, y1, x2 - x1, y2 - y1],
            "area": (x2 - x1) * (y2 - y1),
            last: value,
        }
        for image, one in enumerate(listed, 1)
        for (x1, y1, x2, y2), value, label in zip(
            one.boxes.tolist(), one.scores.tolist(), one.objects.tolist(), strict=True
        )
        if label in category_of
    ]
    return {
        "info": {},
        "images": [
            {"id": number, "file_name": one.name}
            | dict(zip(("width", "height"), one.size or (), strict=False))
            for number, one in enumerate(annotations.images, 1)
        ],
        "categories": [{"id": number, "name": name} for number, name in enumerate(classes, 1)],
        "annotations": [one | {"id": number} for number, one in enumerate(records, 1)],
    }


def _instances(image: ImageLabels, same: float) -> Boxes:
    """The annotated boxes, with a crowd flag in place of the score."""
    if image.crowd is not None:
        return Boxes(image.boxes, image.crowd.astype(int), image.objects)
    # A file of pairs lists an instance once for each pair that it is in.
    order = np.argsort(image.objects, kind="stable")
    kept = order[suppress(image.objects[order], image.boxes[order], iou, same)]
    return Boxes(image.boxes[kept], np.zeros(len(kept), int), image.objects[kept])
