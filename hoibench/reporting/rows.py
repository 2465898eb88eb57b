"""A sweep's outcomes row by row, and each row's differences from the baseline."""

from collections import defaultdict
from dataclasses import dataclass, field

from hoibench.evaluation.intervals import Difference, Score, significant
from hoibench.structures.results import Outcome, RunRecord, SweepResults


@dataclass
class Row:
    name: str
    outcomes: list[Outcome]
    differences: dict[str, Difference] = field(default_factory=dict)  # by metric
    significant: set[str] = field(default_factory=set)  # metrics

    @property
    def runs(self) -> dict[int, RunRecord]:
        """The finished ones, by seed."""
        return {one.seed: one.run for one in self.outcomes if one.run}

    @property
    def first(self) -> RunRecord | None:
        return next(iter(self.runs.values()), None)

    def values(self, metric: str) -> list[float]:
        return [run.metrics[metric] for run in self.runs.values() if metric in run.metrics]


def make_rows(results: SweepResults) -> list[Row]:
    outcomes = defaultdict(list)
    for outcome in results.outcomes:
        outcomes[outcome.variant].append(outcome)
    baseline, *others = rows = [Row(name, own) for name, own in outcomes.items()]
    for row in others:
        row.differences = _differences(baseline, row)
    for metric in baseline.first.resampled if baseline.first else ():
        family = {
            i: row.differences[metric] for i, row in enumerate(rows) if metric in row.differences
        }
        for index in significant(family):
            rows[index].significant.add(metric)
    return rows


def _differences(baseline: Row, row: Row) -> dict[str, Difference]:
    """Over the seeds that both have, if both are scored on the same labels by the same rules."""
    seeds = sorted(baseline.runs.keys() & row.runs.keys())
    sides = [[side.runs[seed] for seed in seeds] for side in (baseline, row)]
    if not seeds or len({(run.scored_labels, run.protocol) for side in sides for run in side}) > 1:
        return {}
    return {
        metric: Difference.between(
            *([Score(run.metrics[metric], run.resampled[metric]) for run in side] for side in sides)
        )
        for metric in sides[0][0].resampled
    }
