"""The protocols for triplets, as settings of one matcher. docs/protocols.md compares them."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from hoibench.evaluation.boxes import (
    MIN_OVERLAP,
    Floats,
    best_overlaps,
    iou,
    pair_overlap,
    suppress,
)
from hoibench.evaluation.matches import Matches
from hoibench.evaluation.precision import MATLAB_STEPS, NUMPY_STEPS, RecallSteps
from hoibench.evaluation.ranking import Indices, rank, run_starts
from hoibench.structures.annotations import Annotations
from hoibench.structures.predictions import Predictions, Triplets


@dataclass(frozen=True)
class TripletProtocol:
    steps: RecallSteps = MATLAB_STEPS
    half_is_enough: bool = True  # an overlap of exactly 0.5 matches
    scores_empty_images: bool = True
    # Continuous predictions are taken for pixels counted from 1, which moves x1 and y1 by −1.
    misreads_boxes: bool = False
    rows_per_image: int | None = None
    nms: float | None = None
    by_verb: bool = False  # a class is a verb, whatever the object

    headline = "default.full"

    def match(self, rows: Predictions, annotations: Annotations) -> dict[str, Matches]:
        truth, vocabulary = annotations.triplets, annotations.vocabulary
        count = len(vocabulary.verbs if self.by_verb else vocabulary.classes)
        if self.by_verb:
            rows = replace(rows, classes=vocabulary.class_verbs[rows.classes])
            truth = replace(truth, classes=vocabulary.class_verbs[truth.classes])
        rows = self._admit(rows, truth, count)

        keys = _keys(rows, count)
        with ThreadPoolExecutor(1) as pool:  # NumPy releases the interpreter's lock in both
            ranking = pool.submit(rank, rows.classes, rows.scores, rows.images)
            claims = self._claims(rows, keys, truth, _keys(truth, count))
        order = ranking.result()
        subsets = {"full": np.ones(count, bool), **annotations.subsets}
        names = dict(enumerate(vocabulary.verbs)) if self.by_verb else None
        default = Matches(rows, truth, order, claims, subsets, self.steps, names)
        if annotations.known_objects is None:
            return {"default": default}
        known = annotations.known_objects.take(vocabulary.class_objects, axis=1).take(keys)
        return {"default": default, "known_object": default.among(known)}

    def _claims(
        self, rows: Triplets, keys: Indices, truth: Triplets, true_keys: Indices
    ) -> Indices:
        overlap = partial(pair_overlap, thinnest=int(self.misreads_boxes))
        near, pairs, overlaps = best_overlaps(keys, rows.boxes, true_keys, truth.boxes, overlap)
        enough = overlaps >= MIN_OVERLAP if self.half_is_enough else overlaps > MIN_OVERLAP
        claims = np.full(len(rows), -1, np.int32)
        claims[near[enough]] = pairs[enough]
        return claims

    def _admit(self, rows: Predictions, truth: Triplets, class_count: int) -> Predictions:
        """The rows that reach the matcher, with their boxes as it reads them."""
        if self.rows_per_image:
            order = rank(rows.images, rows.scores, rows.images)
            places = np.arange(len(order)) - run_starts(rows.images[order])
            rows = rows.select(order[places < self.rows_per_image])
        if not self.scores_empty_images:
            rows = rows.select(np.isin(rows.images, truth.images))
        if self.misreads_boxes:
            rows = replace(rows, boxes=rows.boxes - np.array([1, 1, 0, 0] * 2))
        if self.nms:
            keys = _keys(rows, class_count)
            order = np.argsort(keys, kind="stable")  # the cap has left each image best first
            kept = suppress(keys[order], rows.boxes[order], _cdn_overlap, self.nms)
            rows = rows.select(order[kept])
        return rows


def _keys(triplets: Triplets, class_count: int) -> Indices:
    keys = triplets.images * np.int64(class_count)
    keys += triplets.classes
    return keys


def _cdn_overlap(a: Floats, b: Floats) -> Floats:
    return iou(a[:4], b[:4]) * np.sqrt(iou(a[4:], b[4:]))


OFFICIAL = TripletProtocol()
POCKET = TripletProtocol(half_is_enough=False, scores_empty_images=False)
QPIC = TripletProtocol(
    NUMPY_STEPS, scores_empty_images=False, misreads_boxes=True, rows_per_image=100
)
CDN = replace(QPIC, nms=0.7)
