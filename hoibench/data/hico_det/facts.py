"""HICO-DET's classes, test images and zero-shot splits, for files that only give numbers."""

import tomllib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hoibench.structures.vocabulary import Vocabulary

_FACTS = tomllib.loads(Path(__file__).with_name("facts.toml").read_text("utf-8"))
_MARKED = [(obj, verb) for obj, verbs in _FACTS["classes"].items() for verb in verbs.split()]
_GAPS = set(map(int, _FACTS["test_image_gaps"].split()))

CLASSES = [(obj, verb.rstrip("*")) for obj, verb in _MARKED]  # object and verb, in official order
VOCABULARY = Vocabulary.of(CLASSES, sorted(_FACTS["classes"]), sorted({v for _, v in CLASSES}))
TEST_IMAGES = [
    f"HICO_test2015_{number:08d}.jpg"
    for number in range(1, _FACTS["last_test_image"] + 1)
    if number not in _GAPS
]
TEST_IMAGES_WITH_PAIRS = 9546


def classes_of(subset: str, vocabulary: Vocabulary) -> NDArray[np.bool_] | None:
    """(C,) the rare classes or a split's unseen ones; None if the classes are not HICO-DET's."""
    official = np.array([vocabulary.find_class(*names) for names in CLASSES])
    if len(vocabulary.classes) != len(CLASSES) or -1 in official:
        return None
    if subset == "rare":
        members = [verb.endswith("*") for _, verb in _MARKED]
    else:
        listed = _FACTS["unseen"][subset].split()
        members = [
            {"unseen_object": obj, "unseen_verb": verb}.get(subset, str(index)) in listed
            for index, (obj, verb) in enumerate(CLASSES)
        ]
    return np.isin(np.arange(len(CLASSES)), official[members])
