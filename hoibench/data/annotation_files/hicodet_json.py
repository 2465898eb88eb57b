"""The JSON layout of fredzzhang/hicodet, whose boxes count whole pixels from 1."""

from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import BaseModel, NonNegativeInt, PositiveInt

from hoibench.data.annotation_files.pairs import (
    FROM_PIXEL_1,
    Box,
    Size,
    from_pairs,
    require_distinct,
)
from hoibench.structures.annotations import Annotations
from hoibench.structures.vocabulary import Vocabulary, canonical


class _Pairs(BaseModel):
    boxes_h: list[Box]
    boxes_o: list[Box]
    object: list[NonNegativeInt]
    verb: list[NonNegativeInt]
    hoi: list[NonNegativeInt] | None = None


class _File(BaseModel):
    filenames: list[str]
    size: list[tuple[PositiveInt, PositiveInt]] | None = None
    annotation: list[_Pairs]
    objects: list[str]
    verbs: list[str]
    correspondence: list[tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt]]
    rare: list[NonNegativeInt] | None = None


def parse(document: Any, person: str) -> Annotations:
    file = _File.model_validate(document)
    vocabulary = _vocabulary(file, person)
    unknown: list[Size | None] = [None] * len(file.filenames)
    sizes = file.size or unknown
    if not len(file.filenames) == len(sizes) == len(file.annotation):
        raise ValueError("'filenames', 'size' and 'annotation' must be equally long")
    class_of = {key: index for index, key in enumerate(vocabulary.classes)}
    boxes, classes = [], []
    for name, pairs in zip(file.filenames, file.annotation, strict=True):
        if not len(pairs.verb) == len(pairs.object) == len(pairs.boxes_h) == len(pairs.boxes_o):
            raise ValueError(f"{name}: boxes_h, boxes_o, object and verb differ in length")
        hoi = [class_of.get(key, -1) for key in zip(pairs.object, pairs.verb, strict=True)]
        if -1 in hoi or (pairs.hoi is not None and pairs.hoi != hoi):
            raise ValueError(f"{name}: its object, verb and hoi do not agree with 'correspondence'")
        boxes += [human + obj for human, obj in zip(pairs.boxes_h, pairs.boxes_o, strict=True)]
        classes += hoi
    counts = [len(pairs.verb) for pairs in file.annotation]
    continuous = np.reshape(boxes, (-1, 8)) + FROM_PIXEL_1
    annotations = from_pairs(vocabulary, file.filenames, sizes, counts, continuous, classes)
    if file.rare is None:
        return annotations
    rare = np.isin(np.arange(len(vocabulary.classes)), file.rare)
    return replace(annotations, subsets={"rare": rare, "non_rare": ~rare})


def _vocabulary(file: _File, person: str) -> Vocabulary:
    rows = sorted(file.correspondence)
    if not rows or [row[0] for row in rows] != list(range(len(rows))):
        raise ValueError("'correspondence' must number its classes 0, 1, 2, … without gaps")
    for hoi, obj, verb in rows:
        if obj >= len(file.objects) or verb >= len(file.verbs):
            raise ValueError(f"class {hoi} of 'correspondence' names no listed object and verb")
    if any(index >= len(rows) for index in file.rare or ()):
        raise ValueError("'rare' names a class that 'correspondence' does not have")
    classes = tuple((obj, verb) for _, obj, verb in rows)
    require_distinct("'objects'", map(canonical, file.objects))
    require_distinct("'verbs'", map(canonical, file.verbs))
    require_distinct("'correspondence'", (f"{file.verbs[v]} {file.objects[o]}" for o, v in classes))
    vocabulary = Vocabulary(tuple(file.objects), tuple(file.verbs), classes, person)
    if canonical(person) not in vocabulary.object_index:
        raise ValueError(f"'objects' has no '{person}'. Name yours with the option 'person'")
    return vocabulary
