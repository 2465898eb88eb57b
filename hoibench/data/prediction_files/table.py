"""The predictions table, as Parquet or CSV: one scored triplet a row, classes by name."""

import csv
import itertools
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from hoibench.data.prediction_files.rows import Names, Rows
from hoibench.errors import UserError
from hoibench.files import as_text, reading
from hoibench.structures.vocabulary import canonical
from hoibench.version import FORMAT

BOX_COLUMNS = [f"{who}_{edge}" for who in ("human", "object") for edge in ("x1", "y1", "x2", "y2")]
TEXT_COLUMNS = ["image", "object", "verb"]
COLUMNS = ["image", *BOX_COLUMNS, "object", "verb", "score"]
HEADER_WITHIN = 20  # lines


def write_parquet(path: Path, rows: Rows) -> None:
    table = _to_table(rows).replace_schema_metadata({"hoibench_format": str(FORMAT)})
    pyarrow.parquet.write_table(table, path, compression="zstd")


def write_csv(path: Path, rows: Rows) -> None:
    pyarrow.csv.write_csv(_to_table(rows, for_spreadsheets=True), path)


def read_parquet(path: Path) -> Rows:
    with reading(path, pa.ArrowException):
        header = _select(path, pyarrow.parquet.read_schema(path).names)
        text = [header[COLUMNS.index(column)] for column in TEXT_COLUMNS]
        with pyarrow.parquet.ParquetFile(path, read_dictionary=text) as file:
            return _to_rows(path, file.read(header).rename_columns(COLUMNS), first_row=1)


def read_csv(path: Path) -> Rows:
    with reading(path, pa.ArrowException, csv.Error):
        with path.open(encoding="utf-8-sig") as file:
            lines = list(itertools.islice(file, 50 * HEADER_WITHIN)) or [""]
        readings = (
            (next(csv.reader([line], delimiter=separator), []), number, separator)
            for number, line in enumerate(lines[:HEADER_WITHIN])
            for separator in ",;\t|"
        )
        header, number, separator = max(
            readings, key=lambda reading: len({*map(_column_name, reading[0])} & {*COLUMNS})
        )
        wanted = _select(path, header)
        comma = separator != "," and re.search(r"\d,\d", "".join(lines[number + 1 :]))
        text = pa.dictionary(pa.int32(), pa.string())
        conversion = pyarrow.csv.ConvertOptions(
            include_columns=wanted,
            decimal_point="," if comma else ".",
            column_types={
                written: text if column in TEXT_COLUMNS else pa.float64()
                for written, column in zip(wanted, COLUMNS, strict=True)
            },
        )

        parsing = pyarrow.csv.ParseOptions(
            delimiter=separator,
            invalid_row_handler=lambda row: "error" if row.text.strip() else "skip",
        )

        def read(threads: bool) -> pa.Table:
            start = pyarrow.csv.ReadOptions(
                use_threads=threads, skip_rows=number + 1, column_names=header
            )
            return pyarrow.csv.read_csv(path, start, parsing, conversion)

        try:
            table = read(threads=True)
        except pa.ArrowInvalid:
            table = read(threads=False)  # fails again, and this time names the row
        return _to_rows(path, table.rename_columns(COLUMNS), first_row=number + 2)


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


def _to_table(rows: Rows, for_spreadsheets: bool = False) -> pa.Table:
    def text(column: Names) -> pa.Array:
        names = [as_text(name) if for_spreadsheets else name for name in column.names]
        return pa.DictionaryArray.from_arrays(
            column.codes.astype(np.int32), pa.array(names, "utf8")
        )

    columns = [text(rows.images), *rows.boxes.T, text(rows.objects), text(rows.verbs), rows.scores]
    return pa.table(columns, names=COLUMNS)


def _to_rows(path: Path, table: pa.Table, first_row: int) -> Rows:
    def numbers(*names: str) -> np.ndarray:
        single = all(table[name].type == pa.float32() for name in names)
        columns = [table[name].cast(pa.float32() if single else pa.float64()) for name in names]
        return np.stack([column.to_numpy() for column in columns])

    def text(name: str) -> Names:
        column = pc.dictionary_encode(table[name]).combine_chunks()
        names = [re.sub(r"^'(?=\s*[=+@-])", "", str(one)) for one in column.dictionary.to_pylist()]
        codes = column.indices.fill_null(len(names)) if column.null_count else column.indices
        return Names(codes.to_numpy(), [*names, ""])

    boxes, (scores,) = numbers(*BOX_COLUMNS).T, numbers("score")
    columns = text("image"), boxes, text("object"), text("verb"), scores
    rows = Rows(path, *columns, lambda row: f"row {row + first_row}")
    # Spreadsheets save an empty row as a line of separators.
    blank = np.isnan(scores)
    if blank.any():
        blank &= np.isnan(boxes).all(1) & (
            rows.images.numbered(lambda name: len(name.strip())) == 0
        )
    return rows.select(np.flatnonzero(~blank)) if blank.any() else rows
