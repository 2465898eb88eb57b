"""Rows by name → predictions on one split, with every doubtful row refused or counted."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hoibench.data.prediction_files.rows import Names, Rows
from hoibench.data.v_coco import facts as v_coco
from hoibench.errors import UserError, suggest
from hoibench.structures.annotations import Annotations
from hoibench.structures.predictions import Predictions
from hoibench.structures.vocabulary import Vocabulary, canonical

NORMALISED_BELOW = 2.5  # boxes may reach a little past 1, and some readers add 1
V_COCO_VERBS = {canonical(verb): index for index, verb in enumerate(v_coco.VERBS)} | {
    action: v_coco.VERBS.index(f"{action}_agent")
    for action, roles in v_coco.ROLES.items()
    if not roles
}

Notes = list[str]


def resolve(rows: Rows, annotations: Annotations) -> tuple[Predictions, Notes]:
    if annotations.task != "triplets":
        return _resolve_v_coco(rows, annotations)
    names = [image.name for image in annotations.images]
    return resolve_triplets(rows, names, annotations.vocabulary)


def check_numbers(rows: Rows, v_coco_rules: bool) -> None:
    """On V-COCO, NaN is a way to give no score and no object."""
    is_bad = np.isinf if v_coco_rules else lambda values: ~np.isfinite(values)
    rows.refuse(is_bad(rows.scores), "the score is empty or not finite.")
    for who, (x1, y1, x2, y2) in zip(("human", "object"), np.split(rows.boxes.T, 2), strict=True):
        bad = is_bad if who == "object" else lambda values: ~np.isfinite(values)
        rows.refuse(
            bad(x1) | bad(y1) | bad(x2) | bad(y2), f"the {who}'s box is empty or not finite."
        )
        rows.refuse(
            (x2 < x1) | (y2 < y1), f"the {who}'s box is inverted. Boxes are x1, y1, x2, y2."
        )
    if len(rows.boxes) and rows.boxes[:, 2:4].max() < NORMALISED_BELOW:
        raise UserError(f"{rows.source}: the boxes lie between 0 and 1. They must be in pixels.")


def resolve_triplets(
    rows: Rows, image_names: Sequence[str], vocabulary: Vocabulary
) -> tuple[Predictions, Notes]:
    if has_roles(rows.verbs.names) and not has_roles(vocabulary.verbs):
        raise UserError(f"{rows.source}: these are predictions for V-COCO.")
    check_numbers(rows, v_coco_rules=False)
    images = rows.images.numbered(_image_finder(image_names))
    _refuse_other_split(rows, images < 0)
    objects = _known(rows, rows.objects, "object", vocabulary.object_index)
    classes = vocabulary.class_table[
        objects, _known(rows, rows.verbs, "verb", vocabulary.verb_index)
    ]
    predictions = Predictions(images, rows.boxes, classes, rows.scores)
    notes = _note(classes < 0, rows, "the dataset has no class of their verb and object")
    return (predictions.select(classes >= 0) if notes else predictions), notes


def has_roles(verbs: Sequence[str]) -> bool:
    """Whether these are V-COCO's verbs."""
    return any(canonical(verb).endswith((" agent", " obj", " instr")) for verb in verbs)


def v_coco_rows(rows: Rows, with_agents: bool = True) -> tuple[Rows, Notes]:
    """Checked, and with `verbs` numbered as V-COCO's VERBS."""
    check_numbers(rows, v_coco_rules=True)
    verbs = _known(rows, rows.verbs, "verb", V_COCO_VERBS)
    rows = replace(rows, verbs=Names(verbs, v_coco.VERBS))
    rows.refuse(
        rows.images.numbered(v_coco.image_id) < 0,
        lambda row: f"'{rows.images[row]}' does not end in a COCO image id.",
    )
    if not (with_agents and len(verbs)) or (verbs >= len(v_coco.ROLE_VERBS)).any():
        return rows, []
    agents = np.array([v_coco.VERBS.index(v_coco.agent_verb(verb)) for verb in v_coco.ROLE_VERBS])
    twice = rows.select(np.tile(np.arange(len(verbs)), 2))
    twice = replace(twice, verbs=Names(np.concatenate([verbs, agents[verbs]]), v_coco.VERBS))
    return twice, ["No row has an <action>_agent verb, so each role's score is its agent's too."]


def _resolve_v_coco(rows: Rows, annotations: Annotations) -> tuple[Predictions, Notes]:
    vocabulary = annotations.vocabulary
    rows, notes = v_coco_rows(rows, with_agents=annotations.task == "v-coco")
    index_of = {
        v_coco.image_id(image.name): index for index, image in enumerate(annotations.images)
    }
    images = rows.images.numbered(lambda name: index_of.get(v_coco.image_id(name), -1))
    if (images < 0).all():
        _refuse_other_split(rows, images < 0)
    # No V-COCO protocol compares objects, so any class of the verb will do.
    class_of = {verb: index for index, (_, verb) in enumerate(vocabulary.class_names)}
    classes = rows.verbs.numbered(lambda verb: class_of.get(verb, -1))
    predictions = Predictions(images, rows.boxes, classes, rows.scores)
    dropped = np.zeros(len(images), bool)
    for faulty, cause in [
        (images < 0, "their images are not in this split"),
        (np.isnan(rows.scores), "their score is NaN"),
        (classes < 0, "these annotations lack their verb"),
    ]:
        notes += _note(faulty & ~dropped, rows, cause)
        dropped |= faulty
    return (predictions.select(~dropped) if dropped.any() else predictions), notes


def _image_finder(names: Sequence[str]) -> Callable[[str], int]:
    """Finds an image by its name, less any folders before it that the annotations do not have."""
    index_of = {name: index for index, name in enumerate(names)}

    def find(name: str) -> int:
        parts = name.strip().replace("\\", "/").split("/")
        endings = ("/".join(parts[start:]) for start in range(len(parts)))
        return next((index_of[ending] for ending in (name, *endings) if ending in index_of), -1)

    return find


def _refuse_other_split(rows: Rows, unknown: NDArray[np.bool_]) -> None:
    rows.refuse(
        unknown,
        lambda row: f"the annotations have no image '{rows.images[row]}'. Is this the right split?",
    )


def _known(rows: Rows, column: Names, what: str, index: dict[str, int]) -> NDArray[np.int32]:
    found = column.numbered(lambda name: index.get(canonical(name), -1))
    rows.refuse(
        found < 0,
        lambda row: f"the dataset has no {what} '{column[row]}'. {suggest(column[row], index)}",
    )
    return found


def _note(dropped: NDArray[np.bool_], rows: Rows, cause: str) -> Notes:
    if not dropped.any():
        return []
    first = int(dropped.argmax())
    example = f"{rows.verbs[first]} {rows.objects[first]}".strip()
    return [
        f"{np.count_nonzero(dropped):,} rows are left out: {cause}. "
        f"The first is '{example}' in image {rows.images[first]}."
    ]
