"""The predictions table, as Parquet or CSV: one scored triplet a row, classes by name."""

import csv
import itertools
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
from numpy.typing import NDArray

from hoibench.errors import UserError, suggest
from hoibench.files import atomic, reading
from hoibench.structures.annotations import Annotations
from hoibench.structures.predictions import Predictions
from hoibench.structures.vocabulary import canonical
from hoibench.version import FORMAT

BOX_COLUMNS = [f"{who}_{edge}" for who in ("human", "object") for edge in ("x1", "y1", "x2", "y2")]
COLUMNS = ["image", *BOX_COLUMNS, "object", "verb", "score"]
HEADER_WITHIN = 20  # lines


def write_predictions(path: Path, predictions: Predictions, annotations: Annotations) -> None:
    vocabulary = annotations.vocabulary

    def named(indices: NDArray[np.integer], names: list[str] | tuple[str, ...]) -> pa.Array:
        return pa.DictionaryArray.from_arrays(indices.astype(np.int32), list(names))

    columns = [
        named(predictions.images, [image.name for image in annotations.images]),
        *predictions.boxes.T,
        named(vocabulary.class_objects[predictions.classes], vocabulary.objects),
        named(vocabulary.class_verbs[predictions.classes], vocabulary.verbs),
        predictions.scores,
    ]
    table = pa.table(columns, names=COLUMNS, metadata={"hoibench_format": str(FORMAT)})
    with atomic(path) as temporary:
        pyarrow.parquet.write_table(table, temporary, compression="zstd")


def read_predictions(path: Path, annotations: Annotations) -> Predictions:
    with reading(path, pa.ArrowException, csv.Error):
        with path.open("rb") as file:
            is_parquet = file.read(4) == b"PAR1"
        table = _Table(path, _read_parquet(path) if is_parquet else _read_csv(path))
        boxes = np.stack([table.numbers(column) for column in BOX_COLUMNS]).T
        scores = table.numbers("score")
        vocabulary = annotations.vocabulary
        image_index = {image.name: index for index, image in enumerate(annotations.images)}
        images = table.indices("image", image_index, _listed_name(image_index))
        objects = table.indices("object", vocabulary.object_index, canonical)
        verbs = table.indices("verb", vocabulary.verb_index, canonical)
    for x1 in (0, 1, 4, 5):
        table.refuse(
            boxes[:, x1 + 2] < boxes[:, x1], "a box is inverted. Boxes are x1, y1, x2, y2."
        )
    if len(boxes) and boxes.max() <= 2:
        raise UserError(f"{path}: the boxes lie between 0 and 1. They must be in pixels.")
    classes = vocabulary.class_table[objects, verbs]
    without_class = int((classes < 0).sum())
    kept = classes >= 0 if without_class else slice(None)
    return Predictions(images[kept], boxes[kept], classes[kept], scores[kept], without_class)


def _listed_name(listed: dict[str, int]) -> Callable[[str], str]:
    """An image's name without the folders before it that the annotations do not have."""

    def shorten(name: str) -> str:
        parts = name.strip().replace("\\", "/").split("/")
        endings = ("/".join(parts[start:]) for start in range(len(parts)))
        return next((ending for ending in (name, *endings) if ending in listed), name)

    return shorten


def _column_name(written: str) -> str:
    return canonical(written).replace(" ", "_")


def _select(path: Path, header: list[str]) -> list[str]:
    """The header's own spelling of each of COLUMNS."""
    names = [_column_name(written) for written in header]
    for column in COLUMNS:
        if names.count(column) != 1:
            fault = "appears twice" if column in names else "is missing"
            raise UserError(f"{path}: the column '{column}' {fault}. Needed: {', '.join(COLUMNS)}.")
    return [header[names.index(column)] for column in COLUMNS]


def _read_parquet(path: Path) -> pa.Table:
    with pyarrow.parquet.ParquetFile(path) as file:
        return file.read(_select(path, file.schema_arrow.names)).rename_columns(COLUMNS)


def _read_csv(path: Path) -> pa.Table:
    with path.open(encoding="utf-8-sig") as file:
        lines = list(itertools.islice(file, HEADER_WITHIN)) or [""]
    readings = (
        (next(csv.reader([line], delimiter=separator), []), number, separator)
        for number, line in enumerate(lines)
        for separator in ",;\t|"
    )
    header, number, separator = max(
        readings, key=lambda reading: len({*map(_column_name, reading[0])} & {*COLUMNS})
    )
    wanted = _select(path, header)
    table = pyarrow.csv.read_csv(
        path,
        pyarrow.csv.ReadOptions(skip_rows=number + 1, column_names=header),
        pyarrow.csv.ParseOptions(delimiter=separator),
        pyarrow.csv.ConvertOptions(
            include_columns=wanted,
            column_types={
                written: pa.string() if column in ("image", "object", "verb") else pa.float64()
                for written, column in zip(wanted, COLUMNS, strict=True)
            },
        ),
    ).rename_columns(COLUMNS)
    # Spreadsheets save an empty row as a line of separators.
    blank = pc.and_(pc.equal(table["image"], ""), pc.is_null(table["score"]))
    return table.filter(pc.invert(blank)) if pc.any(blank).as_py() else table


class _Table:
    """Columns as arrays, with errors that name the row."""

    def __init__(self, path: Path, table: pa.Table) -> None:
        self.path, self.table = path, table

    def refuse(self, faulty: NDArray[np.bool_], cause: str) -> None:
        if faulty.any():
            others = f" ({faulty.sum():,} rows in all)" if faulty.sum() > 1 else ""
            raise UserError(f"{self.path}: row {faulty.argmax() + 1}{others}: {cause}")

    def numbers(self, name: str) -> NDArray[np.floating]:
        column = self.table[name]
        values = (column if column.type == pa.float32() else column.cast(pa.float64())).to_numpy()
        self.refuse(~np.isfinite(values), f"'{name}' is empty or not finite.")
        return values

    def indices(
        self, name: str, known: dict[str, int], spell: Callable[[str], str]
    ) -> NDArray[np.int32]:
        column = pc.dictionary_encode(self.table[name]).combine_chunks()
        self.refuse(column.is_null().to_numpy(zero_copy_only=False), f"'{name}' is empty.")
        written = [str(value) for value in column.dictionary.to_pylist()]
        codes = column.indices.to_numpy()
        indices = np.array([known.get(spell(value), -1) for value in written], np.int32)[codes]
        if (unknown := indices < 0).any():
            value = written[codes[unknown.argmax()]]
            hint = "Is this the right split?" if name == "image" else suggest(value, known)
            self.refuse(unknown, f"the annotations have no {name} '{value}'. {hint}")
        return indices
