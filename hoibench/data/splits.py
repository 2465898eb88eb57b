"""What follows from a training split: the rare classes, the validation part, the seen part."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hoibench.components import Dataset
from hoibench.data.images import read_size
from hoibench.errors import UserError
from hoibench.structures.annotations import Annotations, Split


@dataclass(frozen=True)
class Splits:
    train: Split
    scored: Split
    calibration: Split  # where a pruner's threshold is fixed: validation if any, else `train`


def load_splits(dataset: Dataset) -> Splits:
    whole, scored = map(with_sizes, dataset.load())
    train, held_out = hold_out(dataset, whole)
    if dataset.score_on == "validation":
        scored = held_out
    train = _seen_part(train)
    for split in (train, scored):
        if not any(len(image.pairs) for image in split.annotations.images):
            raise dataset.mistake("name", f"The {split.name} split has no annotated pair.")
    scored = replace(scored, annotations=scored.annotations.with_rare(whole.annotations))
    return Splits(train, scored, _seen_part(held_out) if dataset.validation else train)


def hold_out(dataset: Dataset, whole: Split) -> tuple[Split, Split]:
    """The training and the validation part. Without `validation`, both are the whole."""
    if not dataset.validation:
        return whole, whole
    count = len(whole.annotations.images)
    held = round(dataset.validation * count)
    if not 0 < held < count:
        raise dataset.mistake("validation", f"'validation' takes {held} of {count} images.")
    # RandomState, because NumPy promises its stream for good and the split must never move.
    order = np.random.RandomState(dataset.validation_seed).permutation(count)
    held_out, train = (
        replace(whole, annotations=whole.annotations.select(np.sort(part)))
        for part in np.split(order, [held])
    )
    return train, replace(held_out, name="validation")


def with_sizes(split: Split, skip_unreadable: bool = False) -> Split:
    """Take missing sizes from the images, so that rows with and without pixels agree on them."""
    folder, images = split.images, list(split.annotations.images)
    if not images or images[0].size or not (isinstance(folder, Path) and folder.is_dir()):
        return split
    for index, image in enumerate(images):
        with suppress(*[UserError] * skip_unreadable):
            images[index] = replace(image, size=read_size(folder / image.name, split.upright))
    return replace(split, annotations=replace(split.annotations, images=images))


def _seen_part(split: Split) -> Split:
    """As in GEN-VLKT, two boxes with any unseen class lose their other labels, and an image with
    no other pair goes. The unseen labels stay, only so that training can pass over those pairs.
    """
    unseen, images = split.annotations.subsets.get("unseen"), []
    if unseen is None:
        return split
    for image in split.annotations.images:
        barred, boxes = unseen[image.classes], image.boxes[image.pairs].reshape(-1, 1, 8)
        kept = ~(boxes == boxes[barred, 0]).all(2).any(1)
        if kept.any():
            images.append(image.with_pairs(kept | barred, np.ones(len(image.boxes), bool)))
    vocabulary = replace(split.annotations.vocabulary, unseen=tuple(unseen.nonzero()[0].tolist()))
    return replace(split, annotations=Annotations(vocabulary, images))
