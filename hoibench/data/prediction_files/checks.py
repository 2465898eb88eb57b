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
FAR_OUTSIDE = 1.2  # times the image's size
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
        # On V-COCO, four zeros and UPT's box of 0.1 mean "no object".
        tiny, given = np.maximum(x2, y2) < NORMALISED_BELOW, np.maximum(x2, y2) > 0.11
        if 2 * np.count_nonzero(tiny & given) > np.count_nonzero(given):
            raise UserError(
                f"{rows.source}: the boxes lie between 0 and 1. They must be in pixels."
            )


def doubts(rows: Predictions, annotations: Annotations) -> Notes:
    """What is scored as it stands, but is more likely a slip than meant."""
    notes = []
    sizes = np.array([image.size or (np.inf, np.inf) for image in annotations.images], np.float32)
    limits = FAR_OUTSIDE * sizes.T.take(rows.images, axis=1)
    outside = np.count_nonzero((rows.boxes[:, 2] > limits[0]) | (rows.boxes[:, 3] > limits[1]))
    if outside > len(rows) / 100:
        notes.append(f"{outside:,} rows reach far outside their image. Are they in resized pixels?")
    # A row's numbers, mixed into one, are equal only for copies. UPT's score-0 rows are copies.
    mixed = rows.scores + np.pi * rows.images + np.e * rows.classes
    for edge, factor in zip(rows.boxes.T, np.sqrt([2, 3, 5, 7, 11, 13, 17, 19]), strict=True):
        mixed += factor * np.fmax(edge, -1e6)  # fmax, because a missing object is NaN
    mixed = np.sort(mixed[rows.scores != 0])
    if (copies := np.count_nonzero(mixed[1:] == mixed[:-1])) > len(mixed) / 100:
        notes.append(
            f"{copies:,} rows repeat another one, and count as errors. Were shards joined twice?"
        )
    if annotations.task == "v-coco":
        empty = np.isnan(rows.boxes[:, 4:]).sum(1)
        if partly := np.count_nonzero((empty > 0) & (empty < 4)):
            notes.append(f"{partly:,} object boxes are partly empty, and match nothing.")
        scored = {
            *annotations.vocabulary.class_verbs[np.bincount(rows.classes).nonzero()[0]].tolist()
        }
        if silent := [verb for index, verb in enumerate(v_coco.VERBS) if index not in scored]:
            notes.append(f"{len(silent)} verbs have no row and score 0, such as {silent[0]}.")
    return notes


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
    agent_of = np.array([v_coco.VERBS.index(v_coco.agent_verb(verb)) for verb in v_coco.VERBS])
    lacks_agent = (np.bincount(verbs, minlength=len(agent_of)) == 0)[agent_of]
    copied = np.flatnonzero(lacks_agent[verbs] & with_agents)
    if not len(copied):
        return rows, []
    both = rows.select(np.concatenate([np.arange(len(verbs)), copied]))
    both = replace(both, verbs=Names(np.append(verbs, agent_of[verbs[copied]]), v_coco.VERBS))
    return both, ["Where an action has no <action>_agent row, its roles' scores stand for those."]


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
    case_matters = len({name.casefold() for name in names}) < len(index_of)
    index_of = index_of if case_matters else {name.casefold(): n for name, n in index_of.items()}

    def find(name: str) -> int:
        name = name if case_matters else name.casefold()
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
