"""The pickle that V-COCO's script reads: records of one person's box with a score for each verb."""

import itertools
import math
import pickle
from bisect import bisect
from collections import Counter, defaultdict
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hoibench.data.prediction_files import safe_pickle
from hoibench.data.prediction_files.checks import Notes, v_coco_rows
from hoibench.data.prediction_files.rows import Names, Rows
from hoibench.data.v_coco.facts import AGENT_VERBS, ROLE_VERBS, VERBS, image_id
from hoibench.errors import UserError
from hoibench.files import read_bytes, reading

MAX_FILE_MB = 4096
MAX_RECORDS = 5_000_000
NO_SCORES = dict.fromkeys(ROLE_VERBS, [math.nan] * 5) | dict.fromkeys(AGENT_VERBS, math.nan)

Record = dict[str, Any]


def read(path: Path) -> Rows:
    with reading(path, Exception):  # a damaged pickle can raise anything
        return _rows(path, safe_pickle.loads(read_bytes(path, MAX_FILE_MB)))


def _rows(path: Path, records: Any) -> Rows:
    if not isinstance(records, list) or len(records) > MAX_RECORDS:
        raise UserError(f"{path}: not a list of at most {MAX_RECORDS:,} V-COCO records.")
    # Float32, as the official script stores them.
    numbers = np.full((9, len(records), len(VERBS)), np.nan, np.float32)  # boxes, then the score
    ids = np.zeros(len(records), np.int64)
    for start in range(0, len(records), 1000):
        part = slice(start, start + 1000)
        try:
            ids[part] = _fill(numbers[:, part], records[part])
        except (KeyError, TypeError, ValueError, OverflowError):
            raise _explain(path, records[part], start) from None
    listed, images = np.unique(ids, return_inverse=True)
    columns, count = numbers.reshape(9, -1), len(VERBS)
    return Rows(
        path,
        Names(images.astype(np.int32).repeat(count), [str(one) for one in listed]),
        columns[:8].T,
        Names(np.zeros(columns.shape[1], np.int8), [""]),
        Names(np.tile(np.arange(count, dtype=np.int8), len(records)), VERBS),
        columns[8],
        lambda row: f"record {row // count + 1}, {VERBS[row % count]}",
    )


def _fill(numbers: NDArray[np.float32], records: list[Record]) -> list[int]:
    """Write (9, records, verbs) in place, and return the image ids."""
    roles = [*itertools.chain.from_iterable(map(itemgetter(*ROLE_VERBS), records))]
    if {*map(len, roles)} != {5}:
        raise ValueError
    flat = np.fromiter(itertools.chain.from_iterable(roles), np.float32, 5 * len(roles))
    numbers[4:, :, : len(ROLE_VERBS)] = flat.reshape(len(records), -1, 5).transpose(2, 0, 1)
    agents = np.array([*map(itemgetter(*AGENT_VERBS), records)], np.float32)
    numbers[8, :, len(ROLE_VERBS) :] = agents.reshape(len(records), len(AGENT_VERBS))
    people = np.array([record["person_box"] for record in records], np.float32)
    numbers[:4] = people.reshape(len(records), 4).T[..., None]
    return [int(record["image_id"]) for record in records]


def _explain(path: Path, records: list[Any], start: int) -> UserError:
    for number, record in enumerate(records, start + 1):
        if not isinstance(record, dict):
            return UserError(f"{path}: record {number} is not a dict.")
        for key in ("image_id", "person_box", *VERBS):
            length = 5 if key in ROLE_VERBS else 4 if key == "person_box" else 1
            try:
                np.array(record[key], float).reshape(length)
            except KeyError:
                return UserError(f"{path}: record {number} has no '{key}'.")
            except (TypeError, ValueError, OverflowError):
                return UserError(f"{path}: record {number}: '{key}' is not {length} number(s).")
    return UserError(f"{path}: the records from {start + 1} on mix lists and numbers.")


def write(path: Path, rows: Rows) -> Notes:
    rows, notes = v_coco_rows(rows)
    ids = rows.images.numbered(image_id)
    scored = np.flatnonzero(~np.isnan(rows.scores))
    scored = scored[np.argsort(ids[scored], kind="stable")]
    listed, starts = np.unique(ids[scored], return_index=True)
    records = []
    for image, own in zip(listed.tolist(), np.split(scored, starts[1:]), strict=False):
        records += _pack(image, rows.select(own))
    # The script fails on a verb without a counted prediction, so give each such verb wrong ones.
    if unscored := sorted({*range(len(VERBS))} - {*np.unique(rows.verbs.codes[scored]).tolist()}):
        wrong = {VERBS[verb]: [0.0] * 5 if verb < len(ROLE_VERBS) else 0.0 for verb in unscored}
        records += [_record(image, [0.0] * 4) | wrong for image in listed.tolist()]
        notes.append(f"{len(unscored)} verbs have no row; they get empty boxes with a score of 0.")
    with path.open("wb") as file:
        pickle.dump(records, file, protocol=2)  # which Python 2 reads too
    return notes


def _record(image: int, person: list[float]) -> Record:
    return {"image_id": image, "person_box": person, **NO_SCORES}


def _pack(image: int, rows: Rows) -> list[Record]:
    """One image's rows in few records, with tied rows still in their order."""
    records: list[Record] = []
    of_person: dict[tuple[float, ...], list[int]] = defaultdict(list)
    used: Counter[tuple[tuple[float, ...], str]] = Counter()
    last_tied: dict[tuple[str, float], int] = {}
    columns = rows.boxes.tolist(), rows.verbs.codes.tolist(), rows.scores.tolist()
    for box, code, score in zip(*columns, strict=True):
        person, verb = tuple(box[:4]), VERBS[code]
        own = of_person[person]
        slot = bisect(own, last_tied.get((verb, score), -1), lo=used[person, verb])
        if slot == len(own):
            own.append(len(records))
            records.append(_record(image, box[:4]))
        records[own[slot]][verb] = [*box[4:], score] if code < len(ROLE_VERBS) else score
        used[person, verb], last_tied[verb, score] = slot + 1, own[slot]
    return records
