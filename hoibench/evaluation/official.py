"""The official HICO-DET protocol, which also scores custom datasets."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hoibench.evaluation.matching import rank, true_positives
from hoibench.evaluation.precision import average_precisions
from hoibench.structures.annotations import Annotations
from hoibench.structures.predictions import Predictions
from hoibench.structures.results import Scores

PROTOCOL = "official"


def score(predictions: Predictions, annotations: Annotations) -> Scores:
    """Default, and Known Object where the annotations say which objects each image shows."""
    order = rank(predictions)
    hits = true_positives(predictions, order, annotations)
    classes, counts = predictions.classes[order], annotations.class_counts()
    scores = {"default": _means(average_precisions(classes, hits, counts), annotations)}
    if annotations.known_objects is not None:
        objects = annotations.vocabulary.class_objects[classes]
        known = annotations.known_objects[predictions.images[order], objects]
        precisions = average_precisions(classes[known], hits[known], counts)
        scores["known_object"] = _means(precisions, annotations)
    return scores


def explain_gaps(annotations: Annotations) -> list[str]:
    """What `score` has to leave out on these annotations, and why."""
    notes = []
    counts = annotations.class_counts()
    if not counts.all():
        notes.append(
            f"Means cover the {np.count_nonzero(counts)} of {len(counts)} classes that have a pair "
            "in the scored split."
        )
    if "rare" not in annotations.subsets:
        notes.append("Rare and Non-Rare need the training annotations or a 'rare' list.")
    if annotations.known_objects is None:
        notes.append("Known Object is not scored: it needs HICO-DET's anno.mat.")
    return notes


def _means(precisions: NDArray[np.float64], annotations: Annotations) -> dict[str, Any]:
    defined = ~np.isnan(precisions)
    means: dict[str, Any] = {}
    for name, members in {"full": defined, **annotations.subsets}.items():
        chosen = precisions[members & defined]
        means[name] = float(chosen.mean()) if len(chosen) else None
    means["per_class"] = [None if np.isnan(value) else value for value in precisions.tolist()]
    return means
