"""results.csv: one line for each row, seed and metric."""

from pathlib import Path

import pandas as pd

from hoibench.files import write_text
from hoibench.structures.results import SweepResults, flatten


def results_frame(results: SweepResults) -> pd.DataFrame:
    lines = [
        (outcome.variant, outcome.seed, metric, value)
        for outcome in results.outcomes
        if outcome.run
        for metric, value in flatten(outcome.run.scores).items()
    ]
    return pd.DataFrame(lines, columns=["variant", "seed", "metric", "value"])


def write_results(path: Path, results: SweepResults) -> None:
    frame = results_frame(results)
    # The apostrophe keeps a spreadsheet from reading a name such as "+ VIS" as a formula.
    frame["variant"] = frame["variant"].replace(r"^(\s*[=+\-@])", r"'\1", regex=True)
    write_text(path, frame.to_csv(index=False, lineterminator="\n"))
