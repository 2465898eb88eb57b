"""Files of predictions, recognised by their content."""

from collections.abc import Callable
from pathlib import Path

from hoibench.data.prediction_files import detections_mat, one_stage_json, table, v_coco_pickle
from hoibench.data.prediction_files.checks import Notes
from hoibench.data.prediction_files.rows import Rows
from hoibench.errors import UserError
from hoibench.files import reading

# Each writer returns what it had to leave out or add.
WRITERS: dict[str, Callable[[Path, Rows], Notes | None]] = {
    "parquet": table.write_parquet,
    "csv": table.write_csv,
    "mat": detections_mat.write,
    "ppdm": one_stage_json.write_ppdm,
    "v-coco": v_coco_pickle.write,
}


def read_rows(path: Path) -> Rows:
    if path.is_dir():
        return detections_mat.read(path)
    with reading(path), path.open("rb") as file:
        start = file.read(64)
    text = start.removeprefix(b"\xef\xbb\xbf").lstrip()
    if start.startswith(b"PAR1"):
        return table.read_parquet(path)
    if start.startswith(b"MATLAB"):
        return detections_mat.read(path)
    if start.startswith((b"\x80", b"(lp", b"]q")):  # pickles from protocol 2 on, of 0 and of 1
        return v_coco_pickle.read(path)
    if text.startswith((b"[", b"{", b'"{')):
        return one_stage_json.read(path)
    if not start or start.startswith((b"\x1f\x8b", b"PK\x03\x04")):
        raise UserError(f"{path}: {'packed. Unpack it, or save it as CSV' if start else 'empty'}.")
    return table.read_csv(path)
