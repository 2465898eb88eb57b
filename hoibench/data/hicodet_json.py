"""The JSON layout of fredzzhang/hicodet, whose boxes count whole pixels from 1."""

from collections import Counter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, FiniteFloat, NonNegativeInt, PositiveInt, ValidationError

from hoibench.errors import UserError
from hoibench.files import read_text
from hoibench.structures.annotations import Annotations, ImageLabels
from hoibench.structures.vocabulary import Vocabulary, canonical

MAX_FILE_MB = 1024

Box = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]


class _Pairs(BaseModel):
    boxes_h: list[Box]
    boxes_o: list[Box]
    object: list[NonNegativeInt]
    verb: list[NonNegativeInt]
    hoi: list[NonNegativeInt] | None = None


class _File(BaseModel):
    filenames: list[str]
    size: list[tuple[PositiveInt, PositiveInt]]
    annotation: list[_Pairs]
    objects: list[str]
    verbs: list[str]
    correspondence: list[tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt]]
    rare: list[NonNegativeInt] | None = None


def read_hicodet(path: Path, vocabulary: Vocabulary | None = None) -> Annotations:
    """Read a file. Given another file's vocabulary, number the classes as that one does."""
    text = read_text(path, MAX_FILE_MB)
    try:
        file = _File.model_validate_json(text)
        own = _vocabulary(file)
        vocabulary = vocabulary or own
        renumber = _match_classes(own, vocabulary)
        images = _images(file, own, vocabulary, renumber)
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in first["loc"])
        cause = f"{place.lstrip('.')}: {first['msg']}" if place else first["msg"]
        raise UserError(f"{path}: not in the hicodet JSON layout: {cause}.") from None
    except ValueError as error:
        raise UserError(f"{path}: {error}.") from None
    if file.rare is None:
        return Annotations(vocabulary, images)
    rare = np.isin(np.arange(len(vocabulary.classes)), renumber[file.rare])
    return Annotations(vocabulary, images, {"rare": rare, "non_rare": ~rare})


def _vocabulary(file: _File) -> Vocabulary:
    rows = sorted(file.correspondence)
    if not rows or [row[0] for row in rows] != list(range(len(rows))):
        raise ValueError("'correspondence' must number its classes 0, 1, 2, … without gaps")
    for hoi, obj, verb in rows:
        if obj >= len(file.objects) or verb >= len(file.verbs):
            raise ValueError(f"class {hoi} of 'correspondence' names no listed object and verb")
    if any(index >= len(rows) for index in file.rare or ()):
        raise ValueError("'rare' names a class that 'correspondence' does not have")
    classes = tuple((obj, verb) for _, obj, verb in rows)
    _require_distinct("objects", [canonical(name) for name in file.objects])
    _require_distinct("verbs", [canonical(name) for name in file.verbs])
    _require_distinct("correspondence", [f"{file.verbs[v]} {file.objects[o]}" for o, v in classes])
    vocabulary = Vocabulary(tuple(file.objects), tuple(file.verbs), classes)
    if "person" not in vocabulary.object_index:
        raise ValueError("'objects' has no 'person'")
    return vocabulary


def _require_distinct(key: str, names: list[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"'{key}' lists '{name}' more than once")


def _match_classes(own: Vocabulary, wanted: Vocabulary) -> NDArray[np.int64]:
    """(C,) the wanted index of each of the file's own classes."""
    names = [(own.objects[obj], own.verbs[verb]) for obj, verb in own.classes]
    indices = [wanted.find_class(obj, verb) for obj, verb in names]
    if -1 in indices:
        obj, verb = names[indices.index(-1)]
        raise ValueError(f"the class '{verb} {obj}' is not among the training file's classes")
    return np.array(indices)


def _images(
    file: _File, own: Vocabulary, wanted: Vocabulary, renumber: NDArray[np.int64]
) -> list[ImageLabels]:
    if not 0 < len(file.filenames) == len(file.size) == len(file.annotation):
        raise ValueError("'filenames', 'size' and 'annotation' must be equally long and not empty")
    _require_distinct("filenames", file.filenames)
    class_of = {key: index for index, key in enumerate(own.classes)}
    images = []
    for name, size, pairs in zip(file.filenames, file.size, file.annotation, strict=True):
        count = len(pairs.verb)
        if not count == len(pairs.object) == len(pairs.boxes_h) == len(pairs.boxes_o):
            raise ValueError(f"{name}: boxes_h, boxes_o, object and verb differ in length")
        hoi = [class_of.get(key, -1) for key in zip(pairs.object, pairs.verb, strict=True)]
        if -1 in hoi or (pairs.hoi is not None and pairs.hoi != hoi):
            raise ValueError(f"{name}: its object, verb and hoi do not agree with 'correspondence'")
        corners = [(x1 - 1, y1 - 1, x2, y2) for x1, y1, x2, y2 in pairs.boxes_h + pairs.boxes_o]
        if any(x2 < x1 or y2 < y1 for x1, y1, x2, y2 in corners):
            raise ValueError(f"{name}: a box is inverted. Boxes are x1, y1, x2, y2")
        classes = renumber[hoi]
        objects = np.concatenate([np.full(count, wanted.person), wanted.class_objects[classes]])
        indices = np.arange(2 * count).reshape(2, count).T
        boxes = np.array(corners, np.float64).reshape(-1, 4)
        images.append(ImageLabels(name, size, boxes, objects, indices, classes))
    return images
