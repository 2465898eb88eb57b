"""Ground truth. Boxes are continuous x1, y1, x2, y2 pixels with the origin at 0."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from hoibench.structures.vocabulary import Vocabulary

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True, eq=False)
class ImageLabels:
    name: str
    size: tuple[int, int]  # width, height
    boxes: NDArray[np.float64]  # (N, 4); an instance may be listed more than once
    objects: NDArray[np.int64]  # (N,) object of each box
    pairs: NDArray[np.int64]  # (G, 2) human and object, as indices into `boxes`
    classes: NDArray[np.int64]  # (G,) interaction of each pair


@dataclass(frozen=True, eq=False)
class Annotations:
    vocabulary: Vocabulary
    images: Sequence[ImageLabels]
    # Named (C,) masks of classes, such as "rare", each of which gets a mean of its own.
    subsets: dict[str, NDArray[np.bool_]] = field(default_factory=dict)
    # (I, O) whether the image is known to show the object; only HICO-DET's anno.mat has it.
    known_objects: NDArray[np.bool_] | None = None

    def class_counts(self) -> NDArray[np.int64]:
        classes = np.concatenate([image.classes for image in self.images])
        return np.bincount(classes, minlength=len(self.vocabulary.classes))

    def select(self, indices: NDArray[np.int64]) -> Annotations:
        known = None if self.known_objects is None else self.known_objects[indices]
        return replace(self, images=[self.images[i] for i in indices], known_objects=known)

    def digest(self) -> str:
        """A hash of the classes and labels, however their file was saved."""
        content = hashlib.sha256(repr(self.vocabulary).encode())
        for image in self.images:
            content.update(repr((image.name, image.size, len(image.boxes))).encode())
            for array in (image.boxes, image.objects, image.pairs, image.classes):
                content.update(array.tobytes())
        return content.hexdigest()[:20]


@dataclass(frozen=True, eq=False)
class Split:
    name: str
    annotations: Annotations
    # The folder that holds the images, or a function that makes an image from its name.
    images: Path | Callable[[str], Image] | None


@dataclass(frozen=True, eq=False)
class View:
    """One image as the extractors see it: augmented or resized, with its labels moved along."""

    labels: ImageLabels
    pixels: Image | None  # RGB, of labels.size; None where nothing reads it
    stored_size: tuple[int, int]  # width and height before any change
