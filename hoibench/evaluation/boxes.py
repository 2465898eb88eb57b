"""Overlaps. Boxes are columns here: (4, n) for single boxes, (8, n) for pairs."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from hoibench.evaluation.ranking import Indices, narrow, run_starts

Floats = NDArray[np.floating]
Overlap = Callable[[Floats, Floats], Floats]

MIN_OVERLAP = 0.5
ROWS_AT_ONCE = 2**14  # so that the arithmetic stays in the processor's cache


def iou(a: Floats, b: Floats, extra: int = 0, thinnest: float = 0) -> Floats:
    """`extra` is added to every side. An intersection no wider than `thinnest` counts as none."""
    sides = np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), a[2:] - a[:2], b[2:] - b[:2]
    common, a_sides, b_sides = [side + extra for side in sides] if extra else sides
    shared = common[0] * common[1]
    union = a_sides[0] * a_sides[1] + b_sides[0] * b_sides[1] - shared
    meet = np.minimum(common[0], common[1]) > thinnest  # false for NaN too
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(meet, shared / union, 0)


def pair_overlap(a: Floats, b: Floats, thinnest: float = 0) -> Floats:
    return np.minimum(iou(a[:4], b[:4], 0, thinnest), iou(a[4:], b[4:], 0, thinnest))


def best_overlaps(
    keys: Indices, boxes: Floats, true_keys: Indices, true_boxes: Floats, overlap: Overlap
) -> tuple[Indices, Indices, Floats]:
    """The rows that share their key with any true row; for each, the one that it overlaps most,
    the first on a tie; and that overlap. Boxes are (R, 4 or 8).
    """
    by_key = np.argsort(true_keys, kind="stable")
    listed, firsts, counts = np.unique(true_keys[by_key], return_index=True, return_counts=True)
    truth = np.ascontiguousarray(true_boxes[by_key].T)
    rows, group = _find(keys, listed)
    best, most = np.zeros(len(rows), np.int64), np.full(len(rows), -1, truth.dtype)
    # With the rows that have most candidates first, those with a k-th one are always a prefix.
    crowded_first = np.argsort(narrow(counts.max(initial=0) - counts)[group], kind="stable")
    rows, group = rows[crowded_first], group[crowded_first]
    for start in range(0, len(rows), ROWS_AT_ONCE):
        part = slice(start, start + ROWS_AT_ONCE)
        own = np.stack([column[rows[part]] for column in boxes.T], dtype=truth.dtype)
        first, count = firsts[group[part]], counts[group[part]]
        for k, active in enumerate(np.searchsorted(-count, -np.arange(count[0])).tolist()):
            candidates = first[:active] + k
            found = overlap(own[:, :active], truth.take(candidates, axis=1))
            np.copyto(best[part][:active], candidates, where=found > most[part][:active])
            np.maximum(most[part][:active], found, out=most[part][:active])
    return rows, by_key[best], most


def _find(keys: Indices, listed: Indices) -> tuple[Indices, Indices]:
    """The rows whose key is among the sorted `listed`, and where it is."""
    # Most are not. A table of the low bits rules those out several times faster than np.isin.
    low_bits = 2 ** min(len(keys).bit_length() + 1, 26) - 1
    possible = np.zeros(low_bits + 1, bool)
    possible[listed & low_bits] = True
    rows = np.flatnonzero(possible.take(keys & np.int64(low_bits)))
    places = np.searchsorted(listed, keys[rows])
    found = listed.take(places, mode="clip") == keys[rows]
    return rows[found], places[found]


def is_matched(
    keys: Indices, boxes: Floats, true_keys: Indices, true_boxes: Floats, overlap: Overlap
) -> NDArray[np.bool_]:
    """(R,) whether the row overlaps enough with any true row of its key."""
    near, _, overlaps = best_overlaps(keys, boxes, true_keys, true_boxes, overlap)
    matched = np.zeros(len(keys), bool)
    matched[near] = overlaps >= MIN_OVERLAP
    return matched


def suppress(groups: Indices, boxes: Floats, overlap: Overlap, threshold: float) -> Indices:
    """Greedy NMS of (R, 4 or 8) boxes, sorted by group and best first. Returns the kept rows."""
    kept, remaining = np.zeros(len(groups), bool), np.arange(len(groups))
    while len(remaining):
        leaders = remaining[run_starts(groups[remaining])]
        kept[leaders] = True
        remaining, leaders = remaining[remaining != leaders], leaders[remaining != leaders]
        remaining = remaining[overlap(boxes[remaining].T, boxes[leaders].T) <= threshold]
    return np.flatnonzero(kept)
