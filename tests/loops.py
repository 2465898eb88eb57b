"""The protocols as obvious loops, and small random cases to compare them on."""

from collections import Counter

import numpy as np
from hypothesis import strategies as st

from hoibench.data.annotation_files.pairs import from_pairs
from hoibench.structures.predictions import Predictions
from hoibench.structures.vocabulary import Vocabulary

VOCABULARY = Vocabulary(("person", "a", "b"), ("x", "y"), ((1, 0), (1, 1), (2, 0)))
IMAGES = 3

# So few boxes and scores make ties, duplicates and overlaps of exactly one half common.
boxes = st.sampled_from([(0, 0, 8, 8), (0, 0, 8, 4), (1, 0, 9, 8), (1, 1, 9, 9), (20, 20, 21, 21)])
scores = st.sampled_from([0.0, 0.25, 0.5, 1.0])
_triplet = st.integers(0, IMAGES - 1), boxes, boxes, st.integers(0, 2)
truths = st.lists(st.tuples(*_triplet), min_size=1, max_size=12).map(sorted)
guesses = st.lists(st.tuples(*_triplet, scores), max_size=30)


def as_annotations(truth, images=IMAGES, vocabulary=VOCABULARY):
    counts = Counter(pair[0] for pair in truth)
    return from_pairs(
        vocabulary,
        [f"{image}.jpg" for image in range(images)],
        [None] * images,
        [counts[image] for image in range(images)],
        [pair[1] + pair[2] for pair in truth],
        [pair[3] for pair in truth],
    )


def as_predictions(rows):
    return Predictions(
        np.array([row[0] for row in rows], int),
        np.array([row[1] + row[2] for row in rows], float).reshape(-1, 8),
        np.array([row[3] for row in rows], int),
        np.array([row[4] for row in rows], float),
    )


def iou(a, b, plus=0, before_plus=False):
    sides = [min(a[k + 2], b[k + 2]) - max(a[k], b[k]) for k in (0, 1)]
    if not all(side + (0 if before_plus else plus) > 0 for side in sides):
        return 0
    shared = (sides[0] + plus) * (sides[1] + plus)
    areas = sum((x2 - x1 + plus) * (y2 - y1 + plus) for x1, y1, x2, y2 in (a, b))
    return shared / (areas - shared)


def precision_of(hits, total, steps):
    points = [(sum(hits[:n]) / total, sum(hits[:n]) / n) for n in range(1, len(hits) + 1)]
    steps = steps or [n / total for n in range(1, total + 1)]
    return 100 * np.mean([max([p for r, p in points if r >= step], default=0) for step in steps])


def triplet_precisions(truth, rows, protocol, cap=100):
    one_stage = protocol in ("qpic", "cdn")
    rows = sorted(rows, key=lambda row: (-row[4], row[0]))
    if protocol != "official":
        rows = [row for row in rows if row[0] in {pair[0] for pair in truth}]
    if one_stage:
        rows = [row for n, row in enumerate(rows) if sum(r[0] == row[0] for r in rows[:n]) < cap]
    if protocol == "cdn":
        kept = []
        for row in rows:
            rivals = [other for other in kept if (other[0], other[3]) == (row[0], row[3])]
            if all(iou(row[1], r[1], 1) * iou(row[2], r[2], 1) ** 0.5 <= 0.7 for r in rivals):
                kept.append(row)
        rows = kept

    def overlap(guess, true):
        if one_stage:  # against pixels counted from 1
            return iou(guess, (true[0] + 1, true[1] + 1, *true[2:]), 1, before_plus=True)
        return iou(guess, true)

    steps = (
        list(np.arange(0, 1.1, 0.1))
        if one_stage
        else [0, 0.1, 0.2, 0.1 * 3, *np.arange(4, 11) / 10]
    )
    precisions = []
    for hoi in range(len(VOCABULARY.classes)):
        taken, hits = set(), []
        for image, human, obj, *_ in (row for row in rows if row[3] == hoi):
            overlaps = [
                min(overlap(human, pair[1]), overlap(obj, pair[2]))
                * ((pair[0], pair[3]) == (image, hoi))
                for pair in truth
            ]
            best = overlaps.index(max(overlaps))
            enough = overlaps[best] > 0.5 if protocol == "pocket" else overlaps[best] >= 0.5
            hits.append(enough and best not in taken)
            taken |= {best} if enough else set()
        total = sum(pair[3] == hoi for pair in truth)
        precisions.append(precision_of(hits, total, steps) if total else None)
    return precisions


def role_precision(people, rows, setting):
    """`people` are (image, box, annotated, acts, role box or None), with pixels counted from 0."""
    taken, hits = set(), []
    for image, human, role, _ in sorted(rows, key=lambda row: (-row[3], row[0])):
        here = [n for n, person in enumerate(people) if person[0] == image]
        nearest = max(here, key=lambda n: iou(people[n][1], human, 1))
        _, box, annotated, acts, true_role = people[nearest]
        if not annotated:
            continue
        if setting == "agent" or true_role is None:
            role_fits = setting != "scenario_1" or not any(role) or all(np.isnan(role))
        else:
            role_fits = not any(np.isnan(role)) and iou(true_role, role, 1) >= 0.5
        hits.append(acts and iou(box, human, 1) >= 0.5 and role_fits and nearest not in taken)
        taken |= {nearest} if hits[-1] else set()
    total = sum(annotated and acts for _, _, annotated, acts, _ in people)
    return precision_of(hits, total, None) if total else None
