"""Putting predictions in order."""

import itertools

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.integer]


def rank(groups: Indices, scores: NDArray[np.floating], images: Indices) -> Indices:
    """(R,) row order: by group, then falling score; ties by image order, then row order."""
    narrow = groups.astype(np.min_scalar_type(groups.max(initial=0)))  # NumPy radix-sorts these
    order = np.argsort(narrow, kind="stable")
    falling = -scores[order]
    bounds = np.append(0, np.bincount(narrow).cumsum())
    for start, end in itertools.pairwise(np.unique(bounds).tolist()):
        # The unstable sort is several times faster, so ties are put right afterwards.
        within = falling[start:end].argsort()
        rows, values = order[start:end][within], falling[start:end][within]
        if (same := values[1:] == values[:-1]).any():
            tied = np.append(same, False) | np.append(False, same)
            rows[tied] = rows[tied][np.lexsort((rows[tied], images[rows[tied]], values[tied]))]
        order[start:end] = rows
    return order


def run_starts(keys: Indices) -> Indices:
    """(R,) for each of the sorted keys, the position of the first that equals it."""
    is_first = np.append(True, keys[1:] != keys[:-1])[: len(keys)]
    return np.maximum.accumulate(np.where(is_first, np.arange(len(keys)), 0))
