"""The results as tables of text, for the terminal and the page alike."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hoibench.reporting.rows import Row
    from hoibench.structures.results import RunRecord, SweepResults

STANDARD_SUBSETS = ("full", "rare", "non_rare", "unseen", "seen", "mean_24", "mean_25", "mean_26")
OTHER_TITLES = {
    "detector": "The detector's boxes (%)",
    "pruner": "Pruning, of the candidate pairs (%)",
}
SPELLED = {
    "interactiveness_ap": "Interactiveness AP",
    "false_pair_recall": "False Removed",
    "true_pair_recall": "True Kept",
    "box_map": "Box mAP",
    "box_ap50": "Box AP50",
    "non_rare": "Non-Rare",
}
DASH, MARK, SEEN_MARK, UNTRAINED_MARK = "–", "*", "†", "‡"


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
        if setting in OTHER_TITLES:
            title = OTHER_TITLES[setting]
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
        tables.append(
            Table(
                title,
                header,
                cells,
                " ".join([_caption(rows)] * (main in metrics) + _footnotes(rows)),
            )
        )
    return tables


def remarks(results: SweepResults) -> list[str]:
    failed = [f"'{one.variant}', seed {one.seed}, failed: {one.failure}" for one in results.failed]
    return failed + results.notes


def _name(row: Row) -> str:
    if row.first is None:
        return row.name
    return (
        row.name
        + SEEN_MARK * row.first.detector_saw_test
        + UNTRAINED_MARK * any(row.first.untrained)
    )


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
    for one in row.outcomes:
        if one.training:
            sizes = [x.trainable_parameters for x in (one.training, one.pruning) if x]
            return " + ".join(f"{size / 1e6:.2f}M" for size in sizes if size) or "0"
    return DASH


def _footnotes(rows: list[Row]) -> list[str]:
    runs = [row.first for row in rows if row.first]
    seen = any(run.detector_saw_test for run in runs)
    untrained = " and ".join(sorted({kind for run in runs for kind in run.untrained}))
    return [f"{SEEN_MARK} The detector was trained on the scored images."] * seen + [
        f"{UNTRAINED_MARK} Untrained weights in the {untrained}: these scores mean nothing."
    ] * bool(untrained)


def _grouped(rows: list[Row], describe: Callable[[RunRecord], str]) -> list[str]:
    """A sentence for each description, which names its rows if they are not all alike."""
    names = defaultdict(list)
    for row in rows:
        if row.first:
            names[describe(row.first)].append(row.name)
    return [
        text + (f", for {'; '.join(own)}." if len(names) > 1 else ".")
        for text, own in names.items()
    ]


def _caption(rows: list[Row]) -> str:
    sentences = _grouped(rows, lambda run: f"Scored on {run.scored_on}, {run.protocol} protocol")
    sentences += _grouped(rows, lambda run: f"Detector: {run.detectors}")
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
    return " ".join([*sentences, "Params are trainable ones: the model's + any pruner's."])
