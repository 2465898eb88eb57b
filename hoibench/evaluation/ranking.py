"""Putting predictions in order."""

import itertools

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.integer]


def narrow(values: Indices) -> Indices:
    """In the smallest type that holds them. Up to 16 bits, NumPy's stable sort is a radix sort."""
    return values.astype(np.min_scalar_type(values.max(initial=0)))


def rank(groups: Indices, scores: NDArray[np.floating], images: Indices) -> Indices:
    """(R,) row order: by group, then falling score; ties by image order, then row order."""
    groups = narrow(groups)
    order = np.argsort(groups, kind="stable")
    falling = -scores.take(order)
    listed = np.arange(int(groups.max(initial=0)) + 1, dtype=groups.dtype)
    bounds = np.append(0, np.searchsorted(groups, listed, "right", sorter=order))
    for start, end in itertools.pairwise(np.unique(bounds).tolist()):
        # The unstable sort is several times faster, so ties are put right afterwards.
        within = falling[start:end].argsort()
        rows, values = order[start:end].take(within), falling[start:end].take(within)
        if (same := values[1:] == values[:-1]).any():
            tied = np.append(same, False) | np.append(False, same)
            rows[tied] = rows[tied][np.lexsort((rows[tied], images[rows[tied]], values[tied]))]
        order[start:end] = rows
    return order


def run_starts(keys: Indices) -> Indices:
    """(R,) for each of the sorted keys, the position of the first that equals it."""
    is_first = np.append(True, keys[1:] != keys[:-1])[: len(keys)]
    return np.maximum.accumulate(np.where(is_first, np.arange(len(keys)), 0))
