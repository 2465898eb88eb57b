"""The scores on test sets that are drawn from the real one, image by image, with replacement."""

import numpy as np
from numpy.typing import NDArray

from hoibench.evaluation.matches import Matches
from hoibench.evaluation.precision import average_precision
from hoibench.evaluation.ranking import Indices

RESAMPLES = 1000
WEIGHTS_AT_ONCE = 2**24


def resample(
    settings: dict[str, Matches], image_count: int, resamples: int = RESAMPLES
) -> dict[str, list[float]]:
    """Metric → its value in each resample. The draws are fixed, so any two results are paired."""
    random = np.random.RandomState(0)  # NumPy promises this stream for good
    values: dict[str, list[float]] = {}
    step = max(1, WEIGHTS_AT_ONCE // image_count)
    for start in range(0, resamples, step):
        copies = np.empty((image_count, min(step, resamples - start)), np.float32)
        for column in copies.T:
            column[:] = np.bincount(
                random.randint(image_count, size=image_count), None, image_count
            )
        for setting, matches in settings.items():
            real = matches.precisions[:, None]
            drawn = real + _widening(matches)[:, None] * (
                weighted_precisions(matches, copies) - real
            )
            for subset, means in matches.means(drawn).items():
                if means:
                    values.setdefault(f"{setting}.{subset}", []).extend(means)
    return values


def _widening(matches: Matches) -> NDArray[np.float64]:
    """(C,) by how much resamples understate the spread of a class that only n images show.

    Their variance lacks Bessel's n / (n − 1), and a share e⁻ⁿ of them has lost the class.
    """
    classes, _ = np.unique([matches.truth.classes, matches.truth.images], axis=1)
    n = np.bincount(classes, minlength=len(matches.totals)).clip(min=1)
    return np.sqrt(n / np.maximum(n - 1, 0.5) / -np.expm1(-n))


def weighted_precisions(matches: Matches, copies: NDArray[np.float32]) -> NDArray[np.float64]:
    """(C, S) AP in S test sets that hold `copies` (I, S) of each image.

    Matching is within an image, so it need not be redone. A class that has no pair left keeps its
    real AP, so that every mean is over the same classes.
    """
    from scipy.sparse import csr_array

    def sum_runs(images: Indices, ends: Indices) -> NDArray[np.float32]:
        """(runs, S) the copies of the `images` from each end to the next."""
        parts = np.ones(len(images), np.float32), images, np.append(0, ends)
        return csr_array(parts, (len(ends), len(copies))) @ copies

    truth, ranked_images = matches.truth, matches.rows.images[matches.order]
    class_ends = np.bincount(truth.classes, minlength=len(matches.totals)).cumsum()
    totals = sum_runs(truth.images[np.argsort(truth.classes)], class_ends).astype(float)
    precisions = np.repeat(matches.precisions[:, None], copies.shape[1], axis=1)
    for index, start, hits in matches.by_class():
        if len(hits):
            found = copies[ranked_images[hits]].cumsum(0, float)
            seen = sum_runs(ranked_images[start : hits[-1] + 1], hits - start + 1).cumsum(0, float)
            values = average_precision(found, seen, totals[index], matches.steps)
            np.copyto(precisions[index], values, where=totals[index] > 0)
    return precisions
