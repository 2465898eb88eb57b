"""Which kinds of error cost how much mAP, after Diag-HOI (Zhu et al., 2023)."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hoibench.evaluation.boxes import MIN_OVERLAP, iou, is_matched, pair_overlap
from hoibench.evaluation.matches import Matches
from hoibench.evaluation.ranking import Indices, rank
from hoibench.evaluation.v_coco import is_no_object
from hoibench.structures.annotations import Annotations
from hoibench.structures.predictions import Triplets

KINDS = ("duplicate", "human_box", "object_box", "both_boxes", "wrong_pairing", "wrong_verb")
DUPLICATE, HUMAN_BOX, OBJECT_BOX, BOTH_BOXES, WRONG_PAIRING, WRONG_VERB = range(len(KINDS))
NO_ERROR = -1
MOST_OBJECTS = 1_000_003
NOWHERE = (-2e6, -2e6, -1e6, -1e6)  # a box for "no object", which only another such box matches


@dataclass(frozen=True)
class _Pairs:
    """Triplets with continuous boxes, and with objects in place of classes."""

    images: Indices
    boxes: NDArray[np.floating]
    objects: Indices

    @classmethod
    def of(cls, triplets: Triplets, annotations: Annotations) -> "_Pairs":
        if annotations.task == "triplets":
            objects = annotations.vocabulary.class_objects[triplets.classes]
            return cls(triplets.images, triplets.boxes, objects)
        boxes = triplets.boxes + np.array([0, 0, 1, 1] * 2, "f4") * (annotations.task == "v-coco")
        boxes[is_no_object(triplets.boxes), 4:] = NOWHERE
        return cls(triplets.images, boxes, np.zeros(len(boxes), int))  # V-COCO compares no labels


def diagnose(matches: Matches, annotations: Annotations, subset: str) -> dict[str, Any]:
    """Each kind's count, and its gain over the very classes of the score itself."""
    matches = matches.among(matches.subsets[subset][matches.rows.classes])
    rows, truth = (_Pairs.of(one, annotations) for one in (matches.rows, matches.truth))
    person = annotations.vocabulary.person if annotations.task == "triplets" else 1
    kinds, human_found = _sort_errors(matches, rows, truth, person)
    scored = matches.subsets[subset][matches.truth.classes]
    hit_rows = matches.order[matches.hits]
    hit_of = np.full(len(scored), -1)
    hit_of[matches.claims[hit_rows]] = hit_rows
    repair_of = _assign_repairs(matches, rows, truth, kinds, human_found, hit_of, scored)
    score = matches.means(matches.precisions)[subset]

    def gain(mended: Matches) -> float:
        # A class that has lost its last pair keeps its AP, so the mean stays over the same classes.
        precisions = np.where(np.isnan(mended.precisions), matches.precisions, mended.precisions)
        return matches.means(precisions)[subset] - score

    errors = {
        name: {
            "count": int(np.count_nonzero(kinds == kind)),
            "gain": gain(_mend(matches, kinds == kind, repair_of, hit_of)),
        }
        for kind, name in enumerate(KINDS)
    }
    missed = scored & (hit_of < 0) & (repair_of < 0)
    new_index = np.append(np.cumsum(~missed) - 1, -1)
    fewer = replace(matches, truth=matches.truth.select(~missed), claims=new_index[matches.claims])
    errors["missed"] = {"count": int(missed.sum()), "gain": gain(fewer)}
    covered = is_matched(_keys(truth), truth.boxes, _keys(rows), rows.boxes, pair_overlap)
    return {
        "score": score,
        "true_pairs": int(scored.sum()),
        "true_positives": len(hit_rows),
        "pairs_covered": 100 * float(covered[scored].mean()),
        "errors": errors,
    }


def _keys(pairs: _Pairs, objects: Indices | int | None = None) -> Indices:
    return pairs.images * np.int64(MOST_OBJECTS) + (pairs.objects if objects is None else objects)


def _sort_errors(
    matches: Matches, rows: _Pairs, truth: _Pairs, person: int
) -> tuple[Indices, NDArray[np.bool_]]:
    """(R,) each row's kind, and whether its human is an annotated person."""
    true_keys = np.concatenate([_keys(truth, person), _keys(truth)])
    true_boxes = np.concatenate([truth.boxes[:, :4], truth.boxes[:, 4:]])
    human = is_matched(_keys(rows, person), rows.boxes[:, :4], true_keys, true_boxes, iou)
    obj = is_matched(_keys(rows), rows.boxes[:, 4:], true_keys, true_boxes, iou)
    pair = is_matched(_keys(rows), rows.boxes, _keys(truth), truth.boxes, pair_overlap)
    sorted_into = np.select(
        [matches.claims >= 0, pair, human & obj, human, obj],
        [DUPLICATE, WRONG_VERB, WRONG_PAIRING, OBJECT_BOX, HUMAN_BOX],
        BOTH_BOXES,
    )
    kinds = np.full(len(sorted_into), NO_ERROR)
    wrong = np.delete(matches.order, matches.hits)
    kinds[wrong] = sorted_into[wrong]
    return kinds, human


def _assign_repairs(
    matches: Matches,
    rows: _Pairs,
    truth: _Pairs,
    kinds: Indices,
    human_found: NDArray[np.bool_],
    hit_of: Indices,
    scored: NDArray[np.bool_],
) -> Indices:
    """(G,) for each pair, the best wrong row that shares a box with it and outscores its hit."""
    scores = matches.rows.scores
    mendable = np.flatnonzero(np.isin(kinds, [HUMAN_BOX, OBJECT_BOX, WRONG_PAIRING, WRONG_VERB]))
    mendable = mendable[rank(rows.images[mendable], scores[mendable], rows.images[mendable])]
    to_beat = np.append(scores, -np.inf)[hit_of]
    mendable_images = rows.images[mendable]
    repair_of, pairs = np.full(len(hit_of), -1), np.flatnonzero(scored)
    images, starts = np.unique(truth.images[pairs], return_index=True)
    bounds = np.searchsorted(mendable_images, [images, images + 1]).T
    for own, (first, end) in zip(np.split(pairs, starts[1:]), bounds, strict=True):
        near = mendable[first:end]
        a, b = truth.boxes[own].T[:, :, None], rows.boxes[near].T[:, None]
        same_object = (iou(a[4:], b[4:]) >= MIN_OVERLAP) & (
            truth.objects[own, None] == rows.objects[near]
        )
        fits = np.where(human_found[near], iou(a[:4], b[:4]) >= MIN_OVERLAP, same_object)
        fits &= scores[near] > to_beat[own, None]
        for pair, candidates in zip(own, fits, strict=True):
            if candidates.any():
                chosen = candidates.argmax()
                repair_of[pair] = near[chosen]
                fits[:, chosen] = False
    return repair_of


def _mend(
    matches: Matches, wrong: NDArray[np.bool_], repair_of: Indices, hit_of: Indices
) -> Matches:
    """The `wrong` rows become the hits of the pairs they are assigned to, or else disappear."""
    pairs = np.flatnonzero(np.append(wrong, False)[repair_of])
    repaired, outscored = repair_of[pairs], hit_of[pairs]
    classes, claims = matches.rows.classes.copy(), matches.claims.copy()
    classes[repaired], claims[repaired] = matches.truth.classes[pairs], pairs
    counted = np.zeros(len(wrong), bool)
    counted[matches.order] = ~wrong[matches.order]
    counted[repaired], counted[outscored[outscored >= 0]] = True, False
    rows = replace(matches.rows, classes=classes)
    order = rank(classes, rows.scores, rows.images)
    return replace(matches, rows=rows, order=order, claims=claims).among(counted)
