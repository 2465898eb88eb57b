"""V-COCO's official protocol: a prediction goes to the nearest person, whatever they do."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from hoibench.data.v_coco.facts import AGENT_VERBS, OFTEN_LEFT_OUT, ROLE_VERBS, VERBS
from hoibench.evaluation.boxes import MIN_OVERLAP, Floats, best_overlaps, iou
from hoibench.evaluation.matches import Matches
from hoibench.evaluation.ranking import Indices, rank
from hoibench.structures.annotations import Annotations
from hoibench.structures.predictions import Predictions, Triplets

# The script holds true boxes as float32 pixels from 0, and takes predicted ones as they come.
pixel_iou = partial(iou, extra=1)


def as_pixels(boxes: Floats) -> Floats:
    return (boxes - np.tile([0, 0, 1, 1], boxes.shape[1] // 4)).astype(np.float32)


def is_no_object(boxes: Floats) -> NDArray[np.bool_]:
    """(R,) for (R, 8): whether the object is four zeros or four NaNs."""
    return (boxes[:, 4:] == 0).all(1) | np.isnan(boxes[:, 4:]).all(1)


class VCocoProtocol:
    headline = "scenario_1.mean_24"

    def match(self, rows: Predictions, annotations: Annotations) -> dict[str, Matches]:
        verb_of, truth = annotations.vocabulary.class_verbs, annotations.triplets
        rows = replace(rows, classes=verb_of[rows.classes])
        truth = Triplets(truth.images, as_pixels(truth.boxes), verb_of[truth.classes])
        counted, claims = _claim_by_person(rows, truth, annotations)

        claimants = np.flatnonzero(claims >= 0)
        predicted, true = rows.boxes[claimants].astype(np.float32), truth.boxes[claims[claimants]]
        fits = pixel_iou(predicted[:, 4:].T, true[:, 4:].T) >= MIN_OVERLAP
        unseen = np.isnan(true[:, 4])  # the role has no box in the picture
        order = rank(rows.classes, rows.scores, rows.images)
        order = order[counted[order]]

        def setting(passes: NDArray[np.bool_], verbs: tuple[str, ...]) -> Matches:
            passed = claims.copy()
            passed[claimants[~passes]] = -1
            members = np.isin(VERBS, verbs)
            subsets = {f"mean_{len(verbs)}": members}
            if OFTEN_LEFT_OUT in verbs:
                subsets["mean_24"] = members & np.not_equal(VERBS, OFTEN_LEFT_OUT)
            names = {VERBS.index(verb): verb.removesuffix("_agent") for verb in verbs}
            return Matches(rows, truth, order, passed, subsets, None, names)

        return {
            "agent": setting(unseen, AGENT_VERBS),
            "scenario_1": setting(fits | unseen & is_no_object(predicted), ROLE_VERBS),
            "scenario_2": setting(fits | unseen, ROLE_VERBS),
        }


def _claim_by_person(
    rows: Predictions, truth: Triplets, annotations: Annotations
) -> tuple[NDArray[np.bool_], Indices]:
    """(R,) whether the nearest person is annotated, and their pair of the row's verb or -1."""
    images = annotations.images
    box_counts = [len(image.boxes) for image in images]
    box_images = np.repeat(np.arange(len(images)), box_counts)
    objects = np.concatenate([image.objects for image in images])
    people = np.flatnonzero(objects == annotations.vocabulary.person)
    boxes = as_pixels(np.concatenate([image.boxes for image in images]))
    annotated = np.concatenate([image.annotated for image in images])
    first_box = np.cumsum(box_counts) - box_counts
    humans = first_box[truth.images] + np.concatenate([image.pairs[:, 0] for image in images])
    pair_of = np.full((len(boxes), len(VERBS)), -1, np.int32)
    pair_of[humans, truth.classes] = np.arange(len(truth))

    # Neighbouring rows mostly share their person's box, which then needs matching only once.
    is_new = np.ones(len(rows), bool)
    is_new[1:] = np.any([one[1:] != one[:-1] for one in (rows.images, *rows.boxes.T[:4])], axis=0)
    new = np.flatnonzero(is_new)
    near, person, overlaps = best_overlaps(
        rows.images[new], rows.boxes[new, :4], box_images[people], boxes[people], pixel_iou
    )
    counted, nearest = np.ones(len(new), bool), np.full(len(new), -1, np.int32)
    counted[near] = annotated[people[person]]
    nearest[near] = np.where(overlaps >= MIN_OVERLAP, people[person], -1)
    repeats = np.diff(new, append=len(rows))
    nearest = nearest.repeat(repeats)
    return counted.repeat(repeats), np.where(nearest >= 0, pair_of[nearest, rows.classes], -1)
