"""`hoibench eval`: scores for anyone's predictions. Imports no torch."""

from pathlib import Path
from typing import Any

import numpy as np

from hoibench.components import Dataset
from hoibench.data import hico_det
from hoibench.data.hicodet_json import read_hicodet
from hoibench.data.prediction_table import read_predictions
from hoibench.data.splits import load_splits, with_rare
from hoibench.errors import UserError, suggest
from hoibench.evaluation import official
from hoibench.registry import lookup
from hoibench.structures.annotations import Annotations

SPLITS = ("test", "train")


def evaluate(
    predictions: str | Path,
    dataset: str,
    annotations: str | Path | None = None,
    split: str = "test",
    protocol: str = official.PROTOCOL,
) -> dict[str, Any]:
    """Score a Parquet or CSV table of predictions. Returns what `hoibench eval --json` prints.

    `annotations` is HICO-DET's folder or one hicodet JSON file; without it, the dataset's default.
    """
    if protocol != official.PROTOCOL:
        raise UserError(f"Unknown protocol '{protocol}'. {suggest(protocol, [official.PROTOCOL])}")
    if split not in SPLITS:
        raise UserError(f"Unknown split '{split}'. {suggest(split, SPLITS)}")
    truth = _load_truth(lookup("dataset", dataset)[0], annotations, split)
    rows = read_predictions(Path(predictions), truth)
    missed = int((np.bincount(rows.images, minlength=len(truth.images)) == 0).sum())
    notes = official.explain_gaps(truth)
    if missed:
        notes.append(f"{missed:,} images have no prediction; their pairs count as misses.")
    if rows.without_class:
        notes.append(
            f"{rows.without_class:,} rows are not scored: no class has their verb and object."
        )
    return {
        "protocol": protocol,
        "images": len(truth.images),
        "images_without_predictions": missed,
        "predictions": len(rows.scores),
        "predictions_without_class": rows.without_class,
        "notes": notes,
        **official.score(rows, truth),
    }


def _load_truth(dataset: str, given: str | Path | None, split: str) -> Annotations:
    if given is None and dataset == "custom":
        raise UserError("A custom dataset needs --annotations FILE.")
    if given is None:
        train, test = load_splits(Dataset.parse(dataset))
        return (train if split == "train" else test).annotations
    path = Path(given)
    if dataset != "hico-det":
        return read_hicodet(path)
    root = path if path.is_dir() else path.parent
    truth = read_hicodet(hico_det.annotation_file(root, split) if path.is_dir() else path)
    train_file = hico_det.annotation_file(root, "train")
    if "rare" not in truth.subsets and train_file.is_file():
        truth = with_rare(truth, read_hicodet(train_file, truth.vocabulary))
    return hico_det.add_known_objects(truth, root)
