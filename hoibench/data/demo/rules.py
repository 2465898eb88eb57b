"""The demo's verbs and what causes each."""

import numpy as np

from hoibench.data.demo.scenes import SIDE, THING_ODDS, Person, Scene, Thing
from hoibench.structures.annotations import Annotations, ImageLabels
from hoibench.structures.vocabulary import Vocabulary

CAUSES = {
    "geometry": ("carry", "ride"),
    "scene": ("sell", "guard"),
    "class": ("throw", "catch"),
    "company": ("share", "keep"),
    "pose": ("wave_at", "point_at"),
}
VERBS = tuple(verb for verbs in CAUSES.values() for verb in verbs)
OBJECTS = ("person", *THING_ODDS, "dog")
VOCABULARY = Vocabulary(
    OBJECTS,
    VERBS,
    tuple((OBJECTS.index(name), verb) for name in THING_ODDS for verb in range(len(VERBS))),
)


def verbs_of(scene: Scene, person: Person, thing: Thing) -> list[str]:
    if thing.name == "dog":
        return []
    match place := person.place_of(thing):
        case "overhead":
            return ["carry"]
        case "underfoot":
            return ["ride"]
        case "high" | "low":
            # AP is per object class, so the class must change what the geometry means to matter.
            thrown_high = thing.name in ("kite", "sports_ball")
            return ["throw" if thrown_high == (place == "high") else "catch"]
        case "level":
            has_dog = any(other.name == "dog" for other in scene.things)
            return [
                "sell" if scene.backdrop in ("beach", "meadow") else "guard",
                "share" if has_dog else "keep",
            ]
    return ["wave_at"] * person.arms_up + ["point_at"] * (person.points_at == thing)


def annotate(scenes: dict[str, Scene]) -> Annotations:
    class_verbs = np.array(VERBS)[VOCABULARY.class_verbs]
    subsets = {cause: np.isin(class_verbs, verbs) for cause, verbs in CAUSES.items()}
    return Annotations(VOCABULARY, [_labels(*named) for named in scenes.items()], subsets)


def _labels(name: str, scene: Scene) -> ImageLabels:
    triplets = [
        (human, obj, VOCABULARY.find_class(thing.name, verb))
        for human, person in enumerate(scene.people)
        for obj, thing in enumerate(scene.things, len(scene.people))
        for verb in verbs_of(scene, person, thing)
    ]
    table = np.array(triplets, np.int64).reshape(-1, 3)
    boxes = np.array([one.box for one in scene.people] + [one.box for one in scene.things])
    names = ["person"] * len(scene.people) + [thing.name for thing in scene.things]
    objects = np.array([OBJECTS.index(one) for one in names])
    # Quarter pixels keep the labels the same whatever a platform's arithmetic rounds to.
    return ImageLabels(
        name, (SIDE, SIDE), (boxes * 4).round() / 4, objects, table[:, :2], table[:, 2]
    )
