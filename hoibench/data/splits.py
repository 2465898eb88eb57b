"""What follows from a training split: the rare classes, the validation part, the seen part."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hoibench.components import Dataset
from hoibench.structures.annotations import Annotations, Split


def load_splits(dataset: Dataset) -> tuple[Split, Split]:
    """The split to train on and the split to score."""
    whole, scored = dataset.load()
    train = whole
    if dataset.validation:
        count = len(whole.annotations.images)
        held = round(dataset.validation * count)
        if not 0 < held < count:
            raise dataset.mistake("validation", f"'validation' takes {held} of {count} images.")
        # RandomState, because NumPy promises its stream for good and the split must never move.
        order = np.random.RandomState(0).permutation(count)
        train = replace(whole, annotations=whole.annotations.select(np.sort(order[held:])))
        if dataset.score_on == "validation":
            held_out = whole.annotations.select(np.sort(order[:held]))
            scored = Split("validation", held_out, whole.images)
    if (unseen := train.annotations.subsets.get("unseen")) is not None:
        train = replace(train, annotations=_without(unseen, train.annotations))
    for split in (train, scored):
        if not any(len(image.pairs) for image in split.annotations.images):
            raise dataset.mistake("name", f"The {split.name} split has no annotated pair.")
    return train, replace(scored, annotations=scored.annotations.with_rare(whole.annotations))


def _without(unseen: NDArray[np.bool_], train: Annotations) -> Annotations:
    """As in GEN-VLKT, two boxes with any unseen class lose all labels, and empty images go."""
    images = []
    for image in train.images:
        if (barred := unseen[image.classes]).any():
            boxes = image.boxes[image.pairs].reshape(-1, 1, 8)
            kept = ~(boxes == boxes[barred, 0]).all(2).any(1)
            image = image.with_pairs(kept, np.isin(np.arange(len(image.boxes)), image.pairs[kept]))
        if len(image.pairs):
            images.append(image)
    return Annotations(
        replace(train.vocabulary, unseen=tuple(unseen.nonzero()[0].tolist())), images
    )
