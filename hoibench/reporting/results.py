"""results.csv, with a line for each row, seed and metric, and differences.csv."""

from pathlib import Path

import pandas as pd

from hoibench.files import as_text, write_text
from hoibench.reporting.rows import Row


def results_frame(rows: list[Row]) -> pd.DataFrame:
    lines = [
        (row.name, seed, metric, value)
        for row in rows
        for seed, run in row.runs.items()
        for metric, value in run.metrics.items()
    ]
    return pd.DataFrame(lines, columns=["variant", "seed", "metric", "value"])


def differences_frame(rows: list[Row]) -> pd.DataFrame:
    lines = [
        (
            row.name,
            metric,
            one.value,
            *one.interval(),
            one.seeds,
            one.covers,
            metric in row.significant,
        )
        for row in rows
        for metric, one in row.differences.items()
    ]
    columns = ["variant", "metric", "difference", "low", "high", "seeds", "covers", "significant"]
    return pd.DataFrame(lines, columns=columns)


def write_frame(path: Path, frame: pd.DataFrame) -> None:
    frame = frame.assign(variant=frame["variant"].map(as_text))
    write_text(path, frame.to_csv(index=False, lineterminator="\n"))
