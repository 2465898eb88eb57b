"""The official evaluator's detections_XX.mat, one for each object, with pixels counted from 0."""

from pathlib import Path

import numpy as np

from hoibench.data import matlab
from hoibench.data.annotation_files.pairs import FROM_PIXEL_0
from hoibench.data.hico_det.facts import CLASSES, TEST_IMAGES, VOCABULARY
from hoibench.data.prediction_files.checks import Notes, resolve_triplets
from hoibench.data.prediction_files.rows import Names, Rows
from hoibench.errors import UserError
from hoibench.files import read_bytes
from hoibench.structures.vocabulary import COCO_OBJECTS

MAX_FILE_MB = 4096
FILES = {  # name → the classes that are its rows
    f"detections_{number:02d}.mat": [hoi for hoi, (obj, _) in enumerate(CLASSES) if obj == name]
    for number, name in enumerate(COCO_OBJECTS, 1)
}


def read(path: Path) -> Rows:
    """A folder of 80 files, or one file with all 600 classes."""
    files = {path / name: classes for name, classes in FILES.items()}
    if path.is_dir() and not any(path.glob("detections_*.mat")):
        raise UserError(f"{path}: a folder without detections_XX.mat files. Name a file in it.")
    cells, keys = [np.zeros((0, 9))], [(0, 0)]
    for file, classes in files.items() if path.is_dir() else [(path, [*range(len(CLASSES))])]:
        with matlab.variables(file, read_bytes(file, MAX_FILE_MB), "all_boxes") as (table,):
            if table.shape != (len(classes), len(TEST_IMAGES)) or table.dtype != object:
                raise UserError(
                    f"{file}: 'all_boxes' is {table.shape}, not the official cell array of "
                    f"{len(classes)} classes × {len(TEST_IMAGES)} test images."
                    + " Name the folder that holds all 80 files."
                    * (file.name in FILES and file == path)
                )
            for hoi, row in zip(classes, table.tolist(), strict=True):
                for image in [image for image, cell in enumerate(row) if cell.size]:
                    if row[image].shape[1:] != (9,):
                        raise ValueError(f"class {hoi + 1}, image {image + 1} has not 9 columns")
                    cells.append(row[image].astype(float))
                    keys.append((hoi, image))
    numbers = np.concatenate(cells)
    hois, images = np.repeat(keys, [len(cell) for cell in cells], axis=0).T
    return Rows(
        path,
        Names(images, TEST_IMAGES),
        numbers[:, :8] + FROM_PIXEL_0,
        Names(VOCABULARY.class_objects[hois], VOCABULARY.objects),
        Names(VOCABULARY.class_verbs[hois], VOCABULARY.verbs),
        numbers[:, 8],
    )


def write(folder: Path, rows: Rows) -> Notes:
    predictions, notes = resolve_triplets(rows, TEST_IMAGES, VOCABULARY)
    keys = predictions.classes * len(TEST_IMAGES) + predictions.images
    order = np.argsort(keys, kind="stable")
    numbers = np.column_stack([predictions.boxes - FROM_PIXEL_0, predictions.scores])[order]
    bounds = np.searchsorted(keys[order], np.arange(len(CLASSES) * len(TEST_IMAGES) + 1))
    starts, ends = (one.reshape(len(CLASSES), -1) for one in (bounds[:-1], bounds[1:]))
    folder.mkdir()
    for name, classes in FILES.items():
        first, last = starts[classes], ends[classes]
        filled = map(tuple, np.argwhere(last > first).tolist())
        cells = {cell: numbers[first[cell] : last[cell]] for cell in filled}
        (folder / name).write_bytes(matlab.cell_array("all_boxes", first.shape, cells))
    return notes
