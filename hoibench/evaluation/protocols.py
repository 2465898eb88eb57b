"""Which protocols can score which annotations."""

from dataclasses import replace

import numpy as np

from hoibench.errors import UserError, suggest
from hoibench.evaluation.hico_det import CDN, OFFICIAL, POCKET, QPIC, TripletProtocol
from hoibench.evaluation.matches import Matches
from hoibench.evaluation.v_coco import VCocoProtocol
from hoibench.structures.annotations import Annotations
from hoibench.structures.results import Scores

Protocol = TripletProtocol | VCocoProtocol

PROTOCOLS: dict[str, dict[str, Protocol]] = {
    "triplets": {"official": OFFICIAL, "pocket": POCKET, "qpic": QPIC, "cdn": CDN},
    "v-coco": {"official": VCocoProtocol()},
    "v-coco pairs": {"pocket": replace(POCKET, by_verb=True)},  # what PViC prints in training
}


def find_protocol(name: str, annotations: Annotations) -> Protocol:
    available = PROTOCOLS[annotations.task]
    if protocol := available.get(name.lower()):
        return protocol
    if annotations.task == "v-coco pairs":
        raise UserError(
            "instances_vcoco_<split>.json lacks the people and roles that V-COCO's official score "
            "needs. Use vcoco_<split>.json with COCO's instances, or ask for the protocol "
            "'pocket', whose score compares with no paper's."
        )
    raise UserError(f"This dataset has no protocol '{name}'. {suggest(name, available)}")


def scores_of(settings: dict[str, Matches]) -> Scores:
    return {name: matches.scores() for name, matches in settings.items()}


def explain_gaps(settings: dict[str, Matches], annotations: Annotations) -> list[str]:
    """What the scores leave out on these annotations, and why."""
    notes = []
    for matches in settings.values():
        classes = np.count_nonzero(next(iter(matches.subsets.values())))
        if (present := np.count_nonzero(matches.totals)) < classes:
            notes.append(
                f"Means cover the {present} of {classes} classes that have a pair in the scored "
                "split."
            )
    if annotations.task == "v-coco pairs":
        notes.append("This is not V-COCO's official score, and it compares with no paper's.")
    if annotations.task == "triplets" and "rare" not in annotations.subsets:
        notes.append("Rare and Non-Rare need the training annotations or a 'rare' list.")
    if annotations.task == "triplets" and annotations.known_objects is None:
        notes.append(
            "Known Object is not scored: it needs the image labels of HICO-DET's anno.mat, which "
            "do not follow from the boxes."
        )
    return list(dict.fromkeys(notes))
