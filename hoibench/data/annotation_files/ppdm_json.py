"""PPDM's and QPIC's JSON of HICO-DET: test_hico.json and trainval_hico.json."""

from typing import Any

import numpy as np
from pydantic import BaseModel, NonNegativeInt, TypeAdapter

from hoibench.data.annotation_files.pairs import FROM_PIXEL_0, FROM_PIXEL_1, Box, from_pairs
from hoibench.data.hico_det.facts import TEST_IMAGES, TEST_IMAGES_WITH_PAIRS, VOCABULARY
from hoibench.structures.annotations import Annotations
from hoibench.structures.vocabulary import COCO_BY_ID


class _Instance(BaseModel):
    bbox: Box
    category_id: int


class _Pair(BaseModel):
    subject_id: NonNegativeInt
    object_id: NonNegativeInt
    category_id: int  # the verb, from 1


class _Image(BaseModel):
    file_name: str
    annotations: list[_Instance]
    hoi_annotation: list[_Pair]


def parse(document: Any) -> Annotations:
    if str(document[0].get("file_name")).startswith("COCO_"):
        raise ValueError("QPIC's V-COCO files cannot give its scores; use V-COCO's own files")
    images = _with_empty_test_images(TypeAdapter(list[_Image]).validate_python(document))
    class_of = {
        (1, COCO_BY_ID.index(VOCABULARY.objects[obj]), verb + 1): index
        for index, (obj, verb) in enumerate(VOCABULARY.classes)
    }
    boxes, classes = [], []
    for image in images:
        for pair in image.hoi_annotation:
            if max(pair.subject_id, pair.object_id) >= len(image.annotations):
                raise ValueError(f"{image.file_name}: a pair names a box that is not listed")
            human, obj = image.annotations[pair.subject_id], image.annotations[pair.object_id]
            key = (human.category_id, obj.category_id, pair.category_id)
            if key not in class_of:
                raise ValueError(f"{image.file_name}: HICO-DET has no subject, object, verb {key}")
            boxes.append(human.bbox + obj.bbox)
            classes.append(class_of[key])
    names = [image.file_name for image in images]
    counts = [len(image.hoi_annotation) for image in images]
    # Nothing in the files says so, but the test file counts pixels from 1 and the other from 0.
    is_test = np.repeat(["HICO_test" in name for name in names], counts)
    shift = np.where(is_test[:, None], FROM_PIXEL_1, FROM_PIXEL_0)
    continuous = np.reshape(boxes, (-1, 8)) + shift
    return from_pairs(VOCABULARY, names, [None] * len(names), counts, continuous, classes)


def _with_empty_test_images(images: list[_Image]) -> list[_Image]:
    """test_hico.json omits the images without pairs, on which the official code counts errors."""
    listed = {image.file_name: image for image in images}
    if not len(listed.keys() & TEST_IMAGES) == len(images) == TEST_IMAGES_WITH_PAIRS:
        return images
    return [
        listed.get(name) or _Image(file_name=name, annotations=[], hoi_annotation=[])
        for name in TEST_IMAGES
    ]
