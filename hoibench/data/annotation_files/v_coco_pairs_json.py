"""V-COCO as fredzzhang/vcoco has it: 24 classes, only pairs with an object, continuous boxes."""

from dataclasses import replace
from typing import Any

from pydantic import BaseModel, NonNegativeInt

from hoibench.data.annotation_files.pairs import Box, from_pairs
from hoibench.data.v_coco.facts import ROLE_VERBS
from hoibench.structures.annotations import Annotations
from hoibench.structures.vocabulary import COCO_OBJECTS, Vocabulary


class _Image(BaseModel):
    file_name: str
    boxes_h: list[Box]
    boxes_o: list[Box]
    actions: list[NonNegativeInt]
    objects: list[NonNegativeInt]


class _File(BaseModel):
    annotations: list[_Image]
    classes: list[str]
    objects: list[str]
    action_to_object: list[list[NonNegativeInt]]


def parse(document: Any, vocabulary: Vocabulary | None) -> Annotations:
    file = _File.model_validate(document)
    verbs = dict(enumerate(name.replace(" ", "_") for name in file.classes))
    objects = dict(enumerate(name.replace(" ", "_") for name in file.objects))
    if not set(verbs.values()) <= set(ROLE_VERBS):
        raise ValueError("its 'classes' are not V-COCO's")
    boxes, names = [], []
    try:
        for image in file.annotations:
            columns = image.boxes_h, image.boxes_o, image.objects, image.actions
            if not len(columns[0]) == len(columns[1]) == len(columns[2]) == len(columns[3]):
                raise ValueError(f"{image.file_name}: its lists differ in length")
            for human_box, object_box, obj, verb in zip(*columns, strict=True):
                boxes.append(human_box + object_box)
                names.append((objects[obj], verbs[verb]))
        seen = [(objects[o], verbs[v]) for v, row in enumerate(file.action_to_object) for o in row]
    except KeyError as error:
        raise ValueError(f"it names the object or action {error}, which it does not list") from None
    vocabulary = vocabulary or Vocabulary.of(
        sorted({*seen, *names}), COCO_OBJECTS, [*verbs.values()]
    )
    # Only the verb is scored, so a pair with an object that training never saw may take any class.
    of_verb = {verb: index for index, (_, verb) in enumerate(vocabulary.class_names)}
    of_names = {key: index for index, key in enumerate(vocabulary.class_names)}
    if unknown := {verb for _, verb in names} - of_verb.keys():
        raise ValueError(f"the training file has no pair of '{min(unknown)}'")
    classes = [of_names.get(key, of_verb[key[1]]) for key in names]
    files = [image.file_name for image in file.annotations]
    counts = [len(image.actions) for image in file.annotations]
    annotations = from_pairs(vocabulary, files, [None] * len(files), counts, boxes, classes)
    return replace(annotations, task="v-coco pairs")
