"""What follows from a training split: the rare classes, and the validation part."""

from dataclasses import replace

import numpy as np

from hoibench.components import Dataset
from hoibench.structures.annotations import Annotations, Split

RARE_BELOW = 10  # training pairs


def with_rare(annotations: Annotations, train: Annotations) -> Annotations:
    """Add the Rare and Non-Rare subsets, unless the annotations list their own."""
    rare = annotations.subsets.get("rare", train.class_counts() < RARE_BELOW)
    return replace(annotations, subsets={"rare": rare, "non_rare": ~rare} | annotations.subsets)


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
    for split in (train, scored):
        if not split.annotations.class_counts().any():
            raise dataset.mistake("name", f"The {split.name} split has no annotated pair.")
    return train, replace(scored, annotations=with_rare(scored.annotations, whole.annotations))
