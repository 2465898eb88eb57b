"""What every protocol arrives at: ranked predictions, each with the true pair that it claims."""

import itertools
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hoibench.evaluation.precision import RecallSteps, average_precision
from hoibench.evaluation.ranking import Indices
from hoibench.structures.predictions import Predictions, Triplets


@dataclass(frozen=True, eq=False)
class Matches:
    """One setting, such as Default. Boxes and classes are the protocol's own."""

    rows: Predictions
    truth: Triplets
    order: Indices  # the rows that count: by class, best first
    claims: Indices  # (R,) for each row, the pair that it matches well enough, or -1
    subsets: dict[str, NDArray[np.bool_]]  # name → (C,) the classes of that mean
    steps: RecallSteps
    class_names: dict[int, str] | None = None  # where the output names the classes that it shows

    def among(self, counted: NDArray[np.bool_]) -> Self:
        """With only the (R,) `counted` rows."""
        return replace(self, order=self.order.compress(counted.take(self.order)))

    @cached_property
    def totals(self) -> Indices:
        """(C,) true pairs of each class; 0 for a class that is in no mean."""
        scored = np.any([*self.subsets.values()], axis=0)
        return scored * np.bincount(self.truth.classes, minlength=len(scored))

    @cached_property
    def hits(self) -> Indices:
        """The true positives, as rising positions in `order`: each pair's first claim."""
        claimants = np.flatnonzero((self.claims >= 0).take(self.order))
        first = np.full(len(self.truth), len(self.order))
        np.minimum.at(first, self.claims[self.order[claimants]], claimants)
        return np.sort(first[first < len(self.order)])

    def by_class(self) -> Iterator[tuple[int, int, Indices]]:
        """Each class that has a true pair, its first position in `order`, and its hits."""
        classes = range(len(self.totals) + 1)
        starts = [bisect_left(self.order, one, key=self.rows.classes.item) for one in classes]
        for index, (first, end) in enumerate(
            itertools.pairwise(np.searchsorted(self.hits, starts))
        ):
            if self.totals[index]:
                yield index, starts[index], self.hits[first:end]

    @cached_property
    def precisions(self) -> NDArray[np.float64]:
        """(C,) AP, NaN for a class without a true pair."""
        precisions = np.full(len(self.totals), np.nan)
        for index, start, hits in self.by_class():
            found, seen = np.arange(1, len(hits) + 1)[:, None], hits[:, None] - (start - 1)
            (precisions[index],) = average_precision(found, seen, self.totals[[index]], self.steps)
        return precisions

    def means(self, precisions: NDArray[np.float64]) -> dict[str, Any]:
        """Each subset's mean of (C, …) over its classes with a true pair; None if it has none."""
        chosen = {name: members & (self.totals > 0) for name, members in self.subsets.items()}
        return {
            name: precisions[members].mean(0).tolist() if members.any() else None
            for name, members in chosen.items()
        }

    def scores(self) -> dict[str, Any]:
        values = [None if np.isnan(value) else value for value in self.precisions.tolist()]
        named = {name: values[index] for index, name in (self.class_names or {}).items()}
        return self.means(self.precisions) | {"per_class": named or values}
