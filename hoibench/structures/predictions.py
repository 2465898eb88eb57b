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
        return replace(self, **{name: column[rows] for name, column in vars(self).items()})


@dataclass(frozen=True, eq=False)
class Predictions(Triplets):
    scores: NDArray[np.floating]  # (R,)
