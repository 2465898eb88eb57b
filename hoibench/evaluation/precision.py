"""Average precision from ranked hits."""

import numpy as np
from numpy.typing import NDArray

# MATLAB's 0:0.1:1. A recall of exactly 3/10 misses its step there, and so it must here.
RECALL_STEPS = np.array([0, 0.1, 0.2, 0.30000000000000004, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1])


def average_precisions(
    classes: NDArray[np.integer], hits: NDArray[np.bool_], pair_counts: NDArray[np.int64]
) -> NDArray[np.float64]:
    """(C,) 11-point AP in percent, NaN for a class without pairs. The rows are ranked by class."""
    bounds = np.searchsorted(classes, np.arange(len(pair_counts) + 1))
    precisions = np.full(len(pair_counts), np.nan)
    for index in np.flatnonzero(pair_counts):
        # Precision peaks at hits, so the misses between them need no entry.
        ranks = np.flatnonzero(hits[bounds[index] : bounds[index + 1]]) + 1
        found = np.arange(1, len(ranks) + 1)
        best_from_here = np.maximum.accumulate((found / ranks)[::-1])[::-1]
        first_reaching = np.searchsorted(found / pair_counts[index], RECALL_STEPS)
        precisions[index] = 100 * np.append(best_from_here, 0)[first_reaching].mean()
    return precisions
