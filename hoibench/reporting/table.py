"""The results as tables of text, for the terminal and the page alike."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hoibench.reporting.rows import Row
    from hoibench.structures.results import SweepResults

STANDARD_SUBSETS = ("full", "rare", "non_rare", "unseen", "seen", "mean_24", "mean_25", "mean_26")
SPELLED = {"box_map": "Box mAP", "box_ap50": "Box AP50", "non_rare": "Non-Rare"}
DASH, MARK, SEEN_MARK = "–", "*", "†"


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    caption: str = ""


def label(name: str) -> str:
    """'known_object.non_rare' → 'Known Object, Non-Rare'"""
    return ", ".join(
        f"{part[5:]} classes"
        if part.startswith("mean_")
        else SPELLED.get(part) or part.replace("_", " ").title()
        for part in name.split(".")
    )


def show_interval(low: float, high: float) -> str:
    return f"[{low:+.2f}, {high:+.2f}]"


def headline(rows: list[Row]) -> str:
    return next((row.first.headline for row in rows if row.first), "default.full")


def make_tables(rows: list[Row]) -> list[Table]:
    """The main table, then one for each further setting and for a dataset's own subsets."""
    main = headline(rows)
    columns = defaultdict(list)
    for metric in dict.fromkeys(
        [main, *(m for row in rows if row.first for m in row.first.metrics)]
    ):
        setting, _, subset = metric.partition(".")
        title = f"mAP (%), {label(setting)}"
        if setting == "detector":
            title = "The detector's boxes (%)"
        elif subset not in STANDARD_SUBSETS:
            title += ", by group of classes"
        columns[title].append(metric)

    tables = []
    for title, metrics in columns.items():
        header = ["", *(label(metric.partition(".")[2]) for metric in metrics)]
        cells = [[_name(row), *(_cell(row, metric) for metric in metrics)] for row in rows]
        if main in metrics:
            header += ["Seeds", "Params"]
            for row, line in zip(rows, cells, strict=True):
                line += [_seeds(row), _parameters(row)]
                line[2:2] = _difference(row, rows[0], main) if len(rows) > 1 else []
            header[2:2] = ["Δ", "95% interval"] if len(rows) > 1 else []
        tables.append(Table(title, header, cells, _caption(rows) if main in metrics else ""))
    return tables


def remarks(results: SweepResults) -> list[str]:
    failed = [f"'{one.variant}', seed {one.seed}, failed: {one.failure}" for one in results.failed]
    return failed + results.notes


def _name(row: Row) -> str:
    return row.name + SEEN_MARK * bool(row.first and row.first.detector_saw_test)


def _cell(row: Row, metric: str) -> str:
    values = row.values(metric)
    if not values:
        return DASH if row.runs else "failed"
    return f"{fmean(values):.2f}" + (f" ± {stdev(values):.2f}" if len(values) > 1 else "")


def _difference(row: Row, baseline: Row, metric: str) -> list[str]:
    if one := row.differences.get(metric):
        mark = MARK if metric in row.significant else " "
        alone = " (1 seed)" if one.seeds == 1 < len(row.outcomes) else ""
        return [f"{one.value:+.2f}{mark}", show_interval(*one.interval()) + alone]
    other_data = row is not baseline and row.runs.keys() & baseline.runs.keys()
    return [f"{DASH} ", "not comparable" if other_data else DASH]


def _seeds(row: Row) -> str:
    return str(len(row.runs)) + f" of {len(row.outcomes)}" * (len(row.runs) < len(row.outcomes))


def _parameters(row: Row) -> str:
    sizes = [one.training.trainable_parameters for one in row.outcomes if one.training]
    return f"{sizes[0] / 1e6:.2f}M" if sizes else DASH


def _caption(rows: list[Row]) -> str:
    settings = defaultdict(list)
    for row in rows:
        if row.first:
            settings[f"{row.first.scored_on}, {row.first.protocol} protocol"].append(row.name)
    sentences = [
        f"Scored on {setting}" + (f": {'; '.join(names)}." if len(settings) > 1 else ".")
        for setting, names in settings.items()
    ]
    several_seeds = any(len(row.runs) > 1 for row in rows)
    if several_seeds:
        sentences.append("Mean ± sample standard deviation over seeds.")
    if len(rows) > 1:
        sentences.append(f"Δ is the first column's difference from '{rows[0].name}'.")
        sentences.append(
            f"Its interval covers test images and seeds; {MARK} is significant at 5%, allowing for "
            "the number of rows."
            if several_seeds
            else "With one seed, its interval covers test images only, and nothing is marked "
            "significant."
        )
    if any(row.first and row.first.detector_saw_test for row in rows):
        sentences.append(f"{SEEN_MARK} The detector was trained on the scored images.")
    return " ".join([*sentences, "Params counts trainable parameters."])
