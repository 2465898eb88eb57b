"""What follows from a training split: the rare classes, the validation part, the seen part."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hoibench.components import Dataset
from hoibench.data.views import open_image
from hoibench.structures.annotations import Annotations, Split


@dataclass(frozen=True)
class Splits:
    train: Split
    scored: Split
    calibration: Split  # where a pruner's threshold is fixed: validation if any, else `train`


def load_splits(dataset: Dataset) -> Splits:
    whole, scored = map(_with_sizes, dataset.load())
    train = held_out = whole
    if dataset.validation:
        count = len(whole.annotations.images)
        held = round(dataset.validation * count)
        if not 0 < held < count:
            raise dataset.mistake("validation", f"'validation' takes {held} of {count} images.")
        # RandomState, because NumPy promises its stream for good and the split must never move.
        order = np.random.RandomState(0).permutation(count)
        train = replace(whole, annotations=whole.annotations.select(np.sort(order[held:])))
        held_out = Split(
            "validation", whole.annotations.select(np.sort(order[:held])), whole.images
        )
    if dataset.score_on == "validation":
        scored = held_out
    train = _seen_part(train)
    for split in (train, scored):
        if not any(len(image.pairs) for image in split.annotations.images):
            raise dataset.mistake("name", f"The {split.name} split has no annotated pair.")
    scored = replace(scored, annotations=scored.annotations.with_rare(whole.annotations))
    return Splits(train, scored, _seen_part(held_out) if dataset.validation else train)


def _with_sizes(split: Split) -> Split:
    """Take missing sizes from the images, so that rows with and without pixels agree on them."""
    folder, images = split.images, split.annotations.images
    if images[0].size or not (isinstance(folder, Path) and folder.is_dir()):
        return split
    sized = []
    for image in images:
        with open_image(folder / image.name) as file:
            sized.append(replace(image, size=file.size))
    return replace(split, annotations=replace(split.annotations, images=sized))


def _seen_part(split: Split) -> Split:
    """As in GEN-VLKT, two boxes with any unseen class lose all labels, and empty images go."""
    unseen, images = split.annotations.subsets.get("unseen"), []
    if unseen is None:
        return split
    for image in split.annotations.images:
        if (barred := unseen[image.classes]).any():
            boxes = image.boxes[image.pairs].reshape(-1, 1, 8)
            kept = ~(boxes == boxes[barred, 0]).all(2).any(1)
            image = image.with_pairs(kept, np.isin(np.arange(len(image.boxes)), image.pairs[kept]))
        if len(image.pairs):
            images.append(image)
    vocabulary = replace(split.annotations.vocabulary, unseen=tuple(unseen.nonzero()[0].tolist()))
    return replace(split, annotations=Annotations(vocabulary, images))
