"""How good the boxes are, before any head sees them."""

import io
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any

import numpy as np

from hoibench.evaluation.boxes import MIN_OVERLAP, iou
from hoibench.evaluation.coco import Boxes, as_coco
from hoibench.structures.annotations import NO_BOX, Annotations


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

    def indexed(found: Sequence[Boxes] | None) -> Any:
        coco = COCO()
        coco.dataset = as_coco(annotations, annotations.vocabulary.objects, found)
        coco.createIndex()
        return coco

    with redirect_stdout(io.StringIO()):  # pycocotools prints its progress
        evaluation = COCOeval(indexed(None), indexed(detections), "bbox")
        evaluation.params.areaRng, evaluation.params.maxDets = [[0, np.inf]], [100]
        evaluation.evaluate()
        evaluation.accumulate()
    precision = 100 * np.ma.masked_less(evaluation.eval["precision"], 0)  # IoU thresholds first
    return {"box_map": float(precision.mean()), "box_ap50": float(precision[0].mean())}
