"""Which predictions are true positives. R predictions, G annotated pairs."""

import numpy as np
from numpy.typing import NDArray

from hoibench.structures.annotations import Annotations
from hoibench.structures.predictions import Predictions

MIN_OVERLAP = 0.5
CANDIDATES_AT_ONCE = 2**20  # bounds the memory on crowded images


def rank(predictions: Predictions) -> NDArray[np.int64]:
    """(R,) row order: by class, then falling score; ties by image order, then row order."""
    order = np.argsort(predictions.images, kind="stable")
    order = order[np.argsort(-predictions.scores[order], kind="stable")]
    classes = predictions.classes[order]
    narrow = classes.astype(np.min_scalar_type(classes.max(initial=0)))  # NumPy radix-sorts these
    return order[np.argsort(narrow, kind="stable")]


def true_positives(
    predictions: Predictions, order: NDArray[np.int64], annotations: Annotations
) -> NDArray[np.bool_]:
    """(R,) hits, in `order`. A pair goes to the first prediction that overlaps it best."""
    claims = _best_pairs(predictions, annotations)[order]
    claimants = np.flatnonzero(claims >= 0)
    _, first = np.unique(claims[claimants], return_index=True)
    hits = np.zeros(len(order), bool)
    hits[claimants[first]] = True
    return hits


def _best_pairs(predictions: Predictions, annotations: Annotations) -> NDArray[np.int64]:
    """(R,) the pair of the same image and class that each row overlaps most; -1 if too little."""
    class_count = len(annotations.vocabulary.classes)
    images = annotations.images
    pair_keys = np.concatenate([i * class_count + image.classes for i, image in enumerate(images)])
    by_key = np.argsort(pair_keys, kind="stable")
    pair_keys = pair_keys[by_key]
    pair_boxes = np.concatenate([one.boxes[one.pairs].reshape(-1, 8) for one in images])[by_key]

    keys = predictions.images.astype(np.int64) * class_count + predictions.classes
    first_pair = np.searchsorted(pair_keys, keys)
    candidates = np.searchsorted(pair_keys, keys, side="right") - first_pair
    best = np.full(len(keys), -1)
    # Rows with equally many candidates make a rectangle, whose argmax is the first on a tie.
    rows_with_any = np.flatnonzero(candidates)
    counts = candidates[rows_with_any]
    for count in np.unique(counts):
        alike = rows_with_any[counts == count]
        for rows in np.array_split(alike, 1 + len(alike) * count // CANDIDATES_AT_ONCE):
            truth = pair_boxes[first_pair[rows, None] + np.arange(count)]  # (rows, count, 8)
            boxes = predictions.boxes[rows, None].astype(np.float64)
            overlap = np.minimum(
                _iou(boxes[..., :4], truth[..., :4]), _iou(boxes[..., 4:], truth[..., 4:])
            )
            enough = overlap.max(1) >= MIN_OVERLAP
            best[rows[enough]] = (first_pair[rows] + overlap.argmax(1))[enough]
    return best


def _iou(a: NDArray[np.float64], b: NDArray[np.float64]) -> NDArray[np.float64]:
    width = np.minimum(a[..., 2], b[..., 2]) - np.maximum(a[..., 0], b[..., 0])
    height = np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    shared = width.clip(0) * height.clip(0)
    areas = [(box[..., 2] - box[..., 0]) * (box[..., 3] - box[..., 1]) for box in (a, b)]
    union = areas[0] + areas[1] - shared
    return np.divide(shared, union, out=np.zeros_like(shared), where=shared > 0)
