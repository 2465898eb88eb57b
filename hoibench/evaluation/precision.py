"""Average precision."""

import numpy as np
from numpy.typing import NDArray

RecallSteps = tuple[float, ...] | None  # None for the area under all points

# Written out, since a recall of exactly 3/10 misses its step in the public code and must here.
MATLAB_STEPS = (0, 0.1, 0.2, 0.30000000000000004, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1)
NUMPY_STEPS = (*MATLAB_STEPS[:6], 0.6000000000000001, 0.7000000000000001, *MATLAB_STEPS[8:])


def average_precision(
    found: NDArray[np.number],
    seen: NDArray[np.number],
    total: NDArray[np.number],
    steps: RecallSteps,
) -> NDArray[np.float64]:
    """(S,) AP in percent of one class in S test sets, each of which has `total` (S,) true pairs.

    Precision peaks at hits, so only they need an entry: at each, `found` (T, S) counts the hits so
    far and `seen` (T, S) the predictions.
    """
    precision = np.concatenate([found / np.maximum(seen, 1), np.zeros((1, len(total)))])
    best_from_here = np.maximum.accumulate(precision[::-1])[::-1]
    recall = found / np.maximum(total, 1)
    if steps is None:
        return 100 * (np.diff(recall, axis=0, prepend=0) * best_from_here[:-1]).sum(0)
    first_reaching = (recall < np.array(steps)[:, None, None]).sum(1)
    return 100 * best_from_here[first_reaching, np.arange(len(total))].sum(0) / len(steps)
