"""How good the boxes are, before any head sees them."""

import io
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hoibench.evaluation.boxes import MIN_OVERLAP, Floats, iou, suppress
from hoibench.structures.annotations import NO_BOX, Annotations, ImageLabels


@dataclass(frozen=True)
class Boxes:
    """One image's detections."""

    boxes: Floats  # (N, 4) in stored pixels
    scores: Floats  # (N,)
    objects: NDArray[np.integer]  # (N,)


def pairs_covered(proposals: Sequence[Boxes], annotations: Annotations) -> float:
    """The percentage of the true pairs with an object that are among the candidate pairs."""
    covered = []
    for found, image in zip(proposals, annotations.images, strict=True):
        close = iou(image.boxes.T[:, :, None], found.boxes.T[:, None]) >= MIN_OVERLAP
        labelled = close & (image.objects[:, None] == found.objects)
        humans, objects = image.pairs[image.pairs[:, 1] != NO_BOX].T
        # V-COCO's protocols do not compare the object's label.
        human, obj = (
            labelled[humans],
            (labelled if annotations.task == "triplets" else close)[objects],
        )
        covered.append(human.sum(1) * obj.sum(1) > (human & obj).sum(1))  # two different boxes
    flat = np.concatenate(covered)
    return 100 * float(flat.mean()) if len(flat) else 0.0


def box_precision(detections: Sequence[Boxes], annotations: Annotations) -> dict[str, float]:
    """COCO's mAP over IoU 0.5 to 0.95, and its AP at 0.5, against the annotated boxes."""
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    def as_coco(per_image: Sequence[Boxes], last: str) -> Any:
        records = [
            {
                "image_id": image,
                "category_id": label,
                "bbox": [x1, y1, x2 - x1, y2 - y1],
                "area": (x2 - x1) * (y2 - y1),
                last: value,
            }
            for image, one in enumerate(per_image)
            for (x1, y1, x2, y2), value, label in zip(
                one.boxes.tolist(), one.scores.tolist(), one.objects.tolist(), strict=True
            )
        ]
        coco = COCO()
        coco.dataset = {
            "images": [{"id": image} for image in range(len(per_image))],
            "categories": [{"id": label} for label in range(len(annotations.vocabulary.objects))],
            "annotations": [one | {"id": number} for number, one in enumerate(records, 1)],
        }
        coco.createIndex()
        return coco

    with redirect_stdout(io.StringIO()):  # pycocotools prints its progress
        truth = as_coco([*map(_instances, annotations.images)], "iscrowd")
        evaluation = COCOeval(truth, as_coco(detections, "score"), "bbox")
        evaluation.params.areaRng, evaluation.params.maxDets = [[0, np.inf]], [100]
        evaluation.evaluate()
        evaluation.accumulate()
    precision = 100 * np.ma.masked_less(evaluation.eval["precision"], 0)  # IoU thresholds first
    return {"box_map": float(precision.mean()), "box_ap50": float(precision[0].mean())}


def _instances(image: ImageLabels) -> Boxes:
    """The annotated boxes, with a crowd flag in place of the score."""
    if image.crowd is not None:
        return Boxes(image.boxes, image.crowd.astype(int), image.objects)
    # A file of pairs draws an instance anew for each pair that it is in.
    order = np.argsort(image.objects, kind="stable")
    kept = order[suppress(image.objects[order], image.boxes[order], iou, MIN_OVERLAP)]
    return Boxes(image.boxes[kept], np.zeros(len(kept)), image.objects[kept])
