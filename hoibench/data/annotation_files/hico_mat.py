"""HICO-DET's official files: anno_bbox.mat with the pairs, and anno.mat with image labels."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hoibench.data import matlab
from hoibench.data.annotation_files.pairs import FROM_PIXEL_1, Size, from_pairs
from hoibench.errors import UserError
from hoibench.files import read_bytes
from hoibench.structures.annotations import Annotations
from hoibench.structures.vocabulary import Vocabulary, canonical

MAX_FILE_MB = 256


def read_boxes(path: Path, content: bytes, split: str) -> Annotations:
    names, counts, boxes, classes = [], [], [], []
    sizes: list[Size] = []
    with matlab.variables(path, content, f"bbox_{split}", "list_action") as (images, actions):
        listed = _classes(actions)
        for image in images.ravel():
            visible = [hoi for hoi in image["hoi"].ravel() if not hoi["invis"].item()]
            pairs = [(int(hoi["id"].item()) - 1, pair) for hoi in visible for pair in _pairs(hoi)]
            names.append(str(image["filename"].item()))
            size = image["size"].ravel()[0]
            sizes.append((int(size["width"].item()), int(size["height"].item())))
            counts.append(len(pairs))
            classes += [hoi for hoi, _ in pairs]
            boxes += [pair for _, pair in pairs]
    if not all(0 <= hoi < len(listed) for hoi in classes):
        raise ValueError("a class id is not in 'list_action'")
    objects, verbs = (sorted(set(column)) for column in zip(*listed, strict=True))
    continuous = np.reshape(boxes, (-1, 8)) + FROM_PIXEL_1
    vocabulary = Vocabulary.of(listed, objects, verbs)
    return from_pairs(vocabulary, names, sizes, counts, continuous, classes)


def read_known_objects(path: Path, annotations: Annotations) -> NDArray[np.bool_]:
    """(I, O) whether the image is labelled with any interaction of the object."""
    split = "train" if "train" in annotations.images[0].name else "test"
    wanted = "list_action", f"list_{split}", f"anno_{split}"
    with matlab.variables(path, read_bytes(path, MAX_FILE_MB), *wanted) as (actions, names, labels):
        objects = [canonical(obj) for obj, _ in _classes(actions)]
        column_of = {str(name.item()): column for column, name in enumerate(names.ravel())}
    try:
        columns = [column_of[image.name] for image in annotations.images]
        rows = [annotations.vocabulary.object_index[name] for name in objects]
    except KeyError as error:
        raise UserError(f"{path}: it and the annotations do not both have {error}.") from None
    image, hoi = np.nonzero((labels.T == 1)[columns])
    known = np.zeros((len(columns), len(annotations.vocabulary.objects)), bool)
    known[image, np.array(rows)[hoi]] = True
    return known


def _classes(actions: Any) -> list[tuple[str, str]]:
    return [(str(one["nname"].item()), str(one["vname"].item())) for one in actions.ravel()]


def _pairs(hoi: Any) -> list[list[float]]:
    # By name, since the fields are stored in the order x1, x2, y1, y2.
    humans, objects = (
        {
            number: [float(box[edge].item()) for edge in ("x1", "y1", "x2", "y2")]
            for number, box in enumerate(hoi[field].ravel(), 1)
        }
        for field in ("bboxhuman", "bboxobject")
    )
    links = hoi["connection"].reshape(-1, 2).tolist()
    if not all(human in humans and obj in objects for human, obj in links):
        raise ValueError("a connection names a box that is not listed")
    return [humans[human] + objects[obj] for human, obj in links]
