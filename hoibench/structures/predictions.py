"""Scored triplets, resolved against one split's images and classes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Predictions:
    images: NDArray[np.integer]  # (R,) index into Annotations.images
    boxes: NDArray[np.floating]  # (R, 8) the human's, then the object's, in stored pixels
    classes: NDArray[np.integer]  # (R,) index into Vocabulary.classes
    scores: NDArray[np.floating]  # (R,)
    without_class: int = 0  # further rows, whose verb and object make no class of the dataset
