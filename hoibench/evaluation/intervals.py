"""Is a difference real? Intervals over test images and seeds, and marks among many rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

RISK = 0.05
K = TypeVar("K")


@dataclass(frozen=True)
class Score:
    value: float
    resampled: Sequence[float]  # from bootstrap.resample


@dataclass(frozen=True)
class Difference:
    value: float
    seeds: int
    image_error: float  # standard errors
    seed_error: float

    @classmethod
    def between(cls, baseline: Sequence[Score], other: Sequence[Score]) -> "Difference":
        """`other` less `baseline`. Both list the same seeds, scored on the same images."""
        pairs = list(zip(baseline, other, strict=True))
        by_seed = np.array([b.value - a.value for a, b in pairs])
        by_resample = np.mean([np.subtract(b.resampled, a.resampled) for a, b in pairs], axis=0)
        seed_error = by_seed.std(ddof=1) / math.sqrt(len(pairs)) if len(pairs) > 1 else 0
        return cls(
            float(by_seed.mean()), len(pairs), float(by_resample.std(ddof=1)), float(seed_error)
        )

    @property
    def covers(self) -> str:
        return "test images and seeds" if self.seeds > 1 else "test images only"

    def margin(self, risk: float = RISK) -> float:
        """Half the interval's width, by Banerjee's rule: each error gets its own quantile.

        Welch's rule would be too narrow whenever three seeds happen to agree.
        """
        from scipy.special import ndtri, stdtrit

        level = 1 - risk / 2
        seeds = stdtrit(self.seeds - 1, level) * self.seed_error if self.seeds > 1 else 0
        return math.hypot(ndtri(level) * self.image_error, seeds)

    def interval(self) -> tuple[float, float]:
        return self.value - self.margin(), self.value + self.margin()


def significant(differences: Mapping[K, Difference]) -> set[K]:
    """Holm's method, so that the chance of any false mark is RISK. One seed earns no mark."""
    undecided = {key: one for key, one in differences.items() if one.seeds > 1}
    marked: set[K] = set()
    while found := {
        key for key, one in undecided.items() if abs(one.value) > one.margin(RISK / len(undecided))
    }:
        marked |= found
        undecided = {key: one for key, one in undecided.items() if key not in found}
    return marked
