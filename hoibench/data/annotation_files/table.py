"""Annotations as a table with the predictions' columns, less the score."""

from collections import Counter
from pathlib import Path

import numpy as np

from hoibench.data.annotation_files.pairs import from_pairs
from hoibench.data.prediction_files import table
from hoibench.data.prediction_files.checks import check_numbers
from hoibench.data.prediction_files.rows import Names
from hoibench.structures.annotations import Annotations
from hoibench.structures.vocabulary import Vocabulary, canonical


def read(path: Path, is_parquet: bool, person: str) -> Annotations:
    """A row with nothing but an image's name lists an image without pairs."""
    listed = (table.read_parquet if is_parquet else table.read_csv)(path, scored=False)
    spelled = [name.strip().replace("\\", "/") for name in listed.images.names]
    listed.refuse(np.equal(spelled, "")[listed.images.codes], "the image has no name.")
    bare = np.isnan(listed.boxes).all(1) & _is_blank(listed.objects) & _is_blank(listed.verbs)
    rows = listed.select(np.flatnonzero(~bare))
    check_numbers(rows, v_coco_rules=False)
    rows.refuse(_is_blank(rows.objects) | _is_blank(rows.verbs), "the object or the verb is empty.")
    if not len(rows.scores):
        raise ValueError("it has no pair")

    # In an order that does not depend on the rows'.
    names = sorted({spelled[code] for code in np.unique(listed.images.codes)})
    pairs = [
        (canonical(rows.objects[n]), canonical(rows.verbs[n])) for n in range(len(rows.scores))
    ]
    classes = sorted(set(pairs))
    objects = sorted({canonical(person), *(obj for obj, _ in classes)})
    vocabulary = Vocabulary.of(classes, objects, sorted({verb for _, verb in classes}), person)
    image_of, class_of = ({key: n for n, key in enumerate(keys)} for keys in (names, classes))
    images = [image_of[spelled[code]] for code in rows.images.codes]
    order, counts = np.argsort(images, kind="stable"), Counter(images)
    return from_pairs(
        vocabulary,
        names,
        [None] * len(names),
        [counts[index] for index in range(len(names))],
        rows.boxes[order],
        np.array([class_of[pair] for pair in pairs])[order],
    )


def _is_blank(column: Names) -> np.ndarray:
    return column.numbered(lambda name: len(name.strip())) == 0
