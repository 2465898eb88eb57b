"""Triplets as flat lists, resolved against one split's images and classes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Triplets:
    images: NDArray[np.integer]  # (R,) index into Annotations.images
    boxes: NDArray[np.floating]  # (R, 8) the human's, then the object's, in stored pixels
    classes: NDArray[np.integer]  # (R,) index into Vocabulary.classes

    def __len__(self) -> int:
        return len(self.images)

    def select(self, rows: NDArray[np.integer] | NDArray[np.bool_]) -> Self:
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        # Transposed, so that each edge of the boxes stays contiguous.
        return replace(
            self, **{name: one.T.take(rows, axis=-1).T for name, one in vars(self).items()}
        )


@dataclass(frozen=True, eq=False)
class Predictions(Triplets):
    scores: NDArray[np.floating]  # (R,)
