"""Class names, and the one place that knows their spellings."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

SPELLINGS = {
    "aeroplane": "airplane",
    "cellphone": "cell phone",
    "diningtable": "dining table",
    "doughnut": "donut",
    "hair dryer": "hair drier",
    "motorbike": "motorcycle",
    "pottedplant": "potted plant",
    "sofa": "couch",
    "tvmonitor": "tv",
}

# COCO's categories in the order of their ids; a dash stands for an id that is not used.
COCO_BY_ID = (  # noqa: SIM905
    "- person bicycle car motorcycle airplane bus train truck boat traffic_light fire_hydrant - "
    "stop_sign parking_meter bench bird cat dog horse sheep cow elephant bear zebra giraffe - "
    "backpack umbrella - - handbag tie suitcase frisbee skis snowboard sports_ball kite "
    "baseball_bat baseball_glove skateboard surfboard tennis_racket bottle - wine_glass cup fork "
    "knife spoon bowl banana apple sandwich orange broccoli carrot hot_dog pizza donut cake chair "
    "couch potted_plant bed - dining_table - - toilet - tv laptop mouse remote keyboard "
    "cell_phone microwave oven toaster sink refrigerator - book clock vase scissors teddy_bear "
    "hair_drier toothbrush"
).split()
COCO_OBJECTS = tuple(name for name in COCO_BY_ID if name != "-")

NO_OBJECT = "no_object"  # the object of an action that has none in the picture


def canonical(name: str) -> str:
    """The form in which two spellings of a class are equal: 'Dining_Table' → 'dining table'."""
    words = re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFC", name)).strip().casefold()
    return SPELLINGS.get(words, words)


@dataclass(frozen=True)
class Vocabulary:
    objects: tuple[str, ...]  # O names
    verbs: tuple[str, ...]  # K names
    classes: tuple[tuple[int, int], ...]  # C interactions as (object, verb)
    person_name: str = "person"
    unseen: tuple[int, ...] = ()  # the classes that training must not see, not even as negatives

    @classmethod
    def of(
        cls,
        classes: Sequence[tuple[str, str]],
        objects: Sequence[str],
        verbs: Sequence[str],
        person_name: str = "person",
    ) -> Self:
        """From each class's object and verb by name."""
        object_of, verb_of = ({name: n for n, name in enumerate(own)} for own in (objects, verbs))
        numbered = tuple((object_of[obj], verb_of[verb]) for obj, verb in classes)
        return cls(tuple(objects), tuple(verbs), numbered, person_name)

    @cached_property
    def class_names(self) -> list[tuple[str, str]]:
        return [(self.objects[obj], self.verbs[verb]) for obj, verb in self.classes]

    @property
    def absent(self) -> int | None:
        """The index of NO_OBJECT, in a dataset that has actions without an object."""
        return self.object_index.get(canonical(NO_OBJECT))

    @cached_property
    def object_index(self) -> dict[str, int]:
        """Canonical name → index."""
        return {canonical(name): index for index, name in enumerate(self.objects)}

    @cached_property
    def verb_index(self) -> dict[str, int]:
        """Canonical name → index."""
        return {canonical(name): index for index, name in enumerate(self.verbs)}

    @property
    def person(self) -> int:
        return self.object_index[canonical(self.person_name)]

    @cached_property
    def class_objects(self) -> NDArray[np.int64]:
        return np.array([obj for obj, _ in self.classes], np.int64)

    @cached_property
    def class_verbs(self) -> NDArray[np.int64]:
        return np.array([verb for _, verb in self.classes], np.int64)

    @cached_property
    def class_table(self) -> NDArray[np.int64]:
        """(O, K) class of each object and verb, or -1 where they make none."""
        table = np.full((len(self.objects), len(self.verbs)), -1, np.int64)
        table[self.class_objects, self.class_verbs] = np.arange(len(self.classes))
        return table

    @cached_property
    def trained_verbs(self) -> NDArray[np.bool_]:
        """(O, K) whether the object and verb make a class that is trained."""
        return (self.class_table >= 0) & ~np.isin(self.class_table, self.unseen)

    def find_object(self, name: str) -> int:
        """A detector's class among the objects, or -1. Its "person" is whoever acts here."""
        return self.object_index.get(
            canonical(name), self.person if canonical(name) == "person" else -1
        )

    def find_class(self, object_name: str, verb_name: str) -> int:
        """The class with these names in any known spelling, or -1."""
        obj = self.object_index.get(canonical(object_name))
        verb = self.verb_index.get(canonical(verb_name))
        return -1 if obj is None or verb is None else int(self.class_table[obj, verb])
