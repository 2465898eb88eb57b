"""What the readers of annotations share. They raise ValueError, and the caller names the file."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from pydantic import FiniteFloat

from hoibench.structures.annotations import Annotations, ImageLabels
from hoibench.structures.vocabulary import Vocabulary

Box = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
Size = tuple[int, int]

# Added to a pair's eight numbers, these make them continuous.
FROM_PIXEL_1 = np.array([-1, -1, 0, 0] * 2)
FROM_PIXEL_0 = np.array([0, 0, 1, 1] * 2)


def from_pairs(
    vocabulary: Vocabulary,
    names: Sequence[str],
    sizes: Sequence[Size | None],
    counts: Sequence[int],
    boxes: ArrayLike,
    classes: ArrayLike,
) -> Annotations:
    """Each image's number of pairs, then (G, 8) continuous boxes and (G,) classes of all."""
    if not names:
        raise ValueError("it lists no image")
    require_distinct("the list of images", names)
    instances, classes = np.asarray(boxes, float).reshape(-1, 4), np.asarray(classes, np.int64)
    ends = np.cumsum(counts)
    if (bad := ~(instances[:, 2:] >= instances[:, :2]).all(1)).any():
        name = names[int(np.searchsorted(ends, bad.argmax() // 2, side="right"))]
        raise ValueError(f"{name}: a box is inverted. Boxes are x1, y1, x2, y2")
    if len(instances) and instances.max() <= 2:
        raise ValueError("the boxes lie between 0 and 1. They must be in pixels")
    objects = np.stack(
        [np.full(len(classes), vocabulary.person), vocabulary.class_objects[classes]]
    )
    objects, pairs = objects.T.ravel(), np.arange(2 * max(counts)).reshape(-1, 2)
    images = []
    for name, size, count, end in zip(names, sizes, counts, ends.tolist(), strict=True):
        own = slice(2 * (end - count), 2 * end)
        labels = instances[own], objects[own], pairs[:count], classes[end - count : end]
        images.append(ImageLabels(name, size, *labels))
    return Annotations(vocabulary, images)


def require_distinct(what: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{what} has '{name}' more than once")


def renumbered(annotations: Annotations, wanted: Vocabulary | None) -> Annotations:
    """The same labels under another vocabulary's numbers."""
    own = annotations.vocabulary
    if wanted is None or wanted == own:
        return annotations
    classes = np.array([wanted.find_class(*names) for names in own.class_names])
    if -1 in classes:
        obj, verb = own.class_names[classes.argmin()]
        raise ValueError(f"the class '{verb} {obj}' is not among the training file's classes")
    objects = np.full(len(own.objects), wanted.person)
    objects[own.class_objects] = wanted.class_objects[classes]
    return Annotations(
        wanted,
        [
            replace(image, objects=objects[image.objects], classes=classes[image.classes])
            for image in annotations.images
        ],
        {
            name: np.isin(np.arange(len(wanted.classes)), classes[members])
            for name, members in annotations.subsets.items()
        },
    )
