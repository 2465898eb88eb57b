"""The results as tables of text, for the terminal and the page alike."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean, stdev

from hoibench.structures.results import Outcome, SweepResults, flatten

HEADLINE = "default.full"
STANDARD_SUBSETS = ("full", "rare", "non_rare")
DASH = "–"


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    caption: str = ""


def label(name: str) -> str:
    """'non_rare' → 'Non-Rare', 'known_object' → 'Known Object'"""
    return name.replace("non_", "non-").replace("_", " ").title()


class _Row:
    def __init__(self, name: str, outcomes: list[Outcome]) -> None:
        self.name = name
        runs = [outcome.run for outcome in outcomes if outcome.run]
        self.scores = {one.seed: flatten(one.run.scores) for one in outcomes if one.run}
        self.seeds = (
            str(len(runs)) if len(runs) == len(outcomes) else f"{len(runs)} of {len(outcomes)}"
        )
        self.labels = runs[0].scored_labels if runs else None
        self.setting = f"{runs[0].scored_on}, {runs[0].protocol} protocol" if runs else ""
        sizes = [outcome.training.trainable_parameters for outcome in outcomes if outcome.training]
        self.parameters = f"{sizes[0] / 1e6:.2f}M" if sizes else DASH

    def cell(self, metric: str) -> str:
        values = [scores[metric] for scores in self.scores.values() if metric in scores]
        if not values:
            return DASH if self.scores else "failed"
        return f"{fmean(values):.2f}" + (f" ± {stdev(values):.2f}" if len(values) > 1 else "")

    def difference(self, baseline: "_Row") -> str:
        seeds = self.scores.keys() & baseline.scores.keys()
        if self is baseline or not seeds:
            return DASH
        if self.labels != baseline.labels:
            return "other data"
        return (
            f"{fmean(self.scores[s][HEADLINE] - baseline.scores[s][HEADLINE] for s in seeds):+.2f}"
        )


def make_tables(results: SweepResults) -> list[Table]:
    """The main table, then one for each further setting and for a dataset's own subsets."""
    outcomes = defaultdict(list)
    for outcome in results.outcomes:
        outcomes[outcome.variant].append(outcome)
    rows = [_Row(name, of_row) for name, of_row in outcomes.items()]

    columns = defaultdict(list)
    columns["Default"].append(HEADLINE)
    for metric in dict.fromkeys(m for row in rows for one in row.scores.values() for m in one):
        setting, _, subset = metric.partition(".")
        if metric != HEADLINE:
            title = label(setting) + ("" if subset in STANDARD_SUBSETS else ", by group of classes")
            columns[title].append(metric)

    tables = []
    for title, metrics in columns.items():
        header = ["", *(label(metric.partition(".")[2]) for metric in metrics)]
        cells = [[row.name, *map(row.cell, metrics)] for row in rows]
        caption = ""
        if HEADLINE in metrics:
            header[2:2], caption = ["Δ Full"], _caption(rows)
            header += ["Seeds", "Params"]
            for row, line in zip(rows, cells, strict=True):
                line[2:2] = [row.difference(rows[0])]
                line += [row.seeds, row.parameters]
        tables.append(Table(f"mAP (%), {title}", header, cells, caption))
    return tables


def _caption(rows: list[_Row]) -> str:
    settings = defaultdict(list)
    for row in rows:
        if row.setting:
            settings[row.setting].append(row.name)
    sentences = [
        f"Scored on {setting}" + (f": {'; '.join(names)}." if len(settings) > 1 else ".")
        for setting, names in settings.items()
    ]
    if any(len(row.scores) > 1 for row in rows):
        sentences.append("Mean ± sample standard deviation over seeds.")
    if len(rows) > 1:
        sentences.append(
            f"Δ is the mean difference from '{rows[0].name}' over the seeds both have."
        )
    return " ".join([*sentences, "Params counts trainable parameters."])


def remarks(results: SweepResults) -> list[str]:
    failed = [f"'{one.variant}', seed {one.seed}, failed: {one.failure}" for one in results.failed]
    return failed + results.notes
