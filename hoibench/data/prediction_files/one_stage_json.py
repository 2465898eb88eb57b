"""PPDM's JSON of predictions, and the results.json that CDN and GEN-VLKT derive from it."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from hoibench.data.annotation_files.pairs import FROM_PIXEL_0
from hoibench.data.hico_det.facts import CLASSES, VOCABULARY
from hoibench.data.prediction_files.checks import Notes, resolve_triplets
from hoibench.data.prediction_files.rows import Names, Rows
from hoibench.files import parsing, read_bytes
from hoibench.structures.vocabulary import COCO_BY_ID, COCO_OBJECTS

MAX_FILE_MB = 2048


def read(path: Path) -> Rows:
    with parsing(path):
        document = json.loads(read_bytes(path, MAX_FILE_MB))
        if isinstance(document, str):
            return _rows(path, _parse_repr(document), is_ppdm=False)
        if not isinstance(document, list):
            raise ValueError("neither PPDM's JSON nor the results.json of CDN or GEN-VLKT")
        return _rows(path, document, is_ppdm=True)


def write_ppdm(path: Path, rows: Rows) -> Notes:
    listed = [name for name in dict.fromkeys(rows.images.names) if name]
    predictions, notes = resolve_triplets(rows, listed, VOCABULARY)
    predictions = predictions.select(np.argsort(predictions.images, kind="stable"))
    bounds = np.searchsorted(predictions.images, np.arange(len(listed) + 1))
    categories = [
        (COCO_BY_ID.index(obj), VOCABULARY.verbs.index(verb) + 1) for obj, verb in CLASSES
    ]
    with path.open("w", encoding="utf-8") as file:
        file.write("[")
        for index, name in enumerate(listed):
            own = predictions.select(np.arange(bounds[index], bounds[index + 1]))
            columns = (own.boxes - FROM_PIXEL_0).tolist(), own.classes.tolist(), own.scores.tolist()
            instances: dict[tuple[float, ...], int] = {}
            pairs = [
                {
                    "subject_id": instances.setdefault((1, *box[:4]), len(instances)),
                    "object_id": instances.setdefault(
                        (categories[hoi][0], *box[4:]), len(instances)
                    ),
                    "category_id": categories[hoi][1],
                    "score": score,
                }
                for box, hoi, score in zip(*columns, strict=True)
            ]
            image = {
                "file_name": re.split(r"[/\\]", name.strip())[-1],
                "predictions": [{"bbox": box, "category_id": label} for label, *box in instances],
                "hoi_prediction": pairs,
            }
            file.write(("," if index else "") + json.dumps(image))
        file.write("]")
    return notes


def _parse_repr(text: str) -> Any:
    """The 'preds' of a dict's repr. Rewritten as JSON, it needs no Python to read."""
    start, end = "{'preds': ", ", 'gts': "
    if not text.startswith(start) or end not in text:
        raise ValueError("a JSON string, but not the results.json of CDN or GEN-VLKT")
    text = text[len(start) : text.rindex(end)]
    for kind in ("float16", "float32", "float64", "int32", "int64", "str_"):  # from NumPy 2 on
        text = text.replace(f"np.{kind}(", "")
    for python, as_json in {")": "", "'": '"', " nan": " NaN", " inf": " Infinity"}.items():
        text = text.replace(python, as_json)
    return json.loads(text)


def _rows(path: Path, images: list[Any], is_ppdm: bool) -> Rows:
    # PPDM has COCO's ids and verbs from 1. CDN counts both from 0. GEN-VLKT has only the class.
    objects = dict(enumerate(COCO_BY_ID if is_ppdm else COCO_OBJECTS))
    verbs = dict(enumerate(VOCABULARY.verbs, int(is_ppdm)))
    classes = dict(enumerate(CLASSES))
    names: list[str] = []
    boxes, scores, counts = [np.zeros((0, 8))], [np.zeros(0)], []
    codes: list[int] = []
    code_of: dict[tuple[str, str], int] = {}
    for image in images:
        try:
            instances, pairs = dict(enumerate(image["predictions"])), image["hoi_prediction"]
            ends = [(instances[one["subject_id"]], instances[one["object_id"]]) for one in pairs]
            for pair, (human, obj) in zip(pairs, ends, strict=True):
                if not is_ppdm and "category_id" not in obj:
                    key = classes[pair["category_id"]]
                elif objects[human["category_id"]] == "person":
                    key = objects[obj["category_id"]], verbs[pair["category_id"]]
                else:
                    raise ValueError("a pair's subject is not a person")
                codes.append(code_of.setdefault(key, len(code_of)))
            corners = np.array([[human["bbox"], obj["bbox"]] for human, obj in ends], float)
            boxes.append(corners.reshape(len(pairs), 8) + FROM_PIXEL_0 * is_ppdm)
            scores.append(np.array([pair["score"] for pair in pairs], float).reshape(len(pairs)))
            names.append(str(image["file_name" if is_ppdm else "filename"]))
            counts.append(len(pairs))
        except KeyError as error:
            raise ValueError(f"image {len(names) + 1}: no key, box or category {error}") from None
        except (TypeError, ValueError) as error:
            raise ValueError(f"image {len(names) + 1}: {error}") from None
    object_names, verb_names = ([key[part] for key in code_of] for part in (0, 1))
    return Rows(
        path,
        Names(np.repeat(np.arange(len(names)), counts), names),
        np.concatenate(boxes),
        Names(np.array(codes, int), object_names),
        Names(np.array(codes, int), verb_names),
        np.concatenate(scores),
    )
