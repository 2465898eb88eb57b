"""What `run` and `run --dry-run` print."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from hoibench.cli.terminal import print_table, print_text
from hoibench.reporting.efficiency import efficiency_tables
from hoibench.reporting.rows import make_rows
from hoibench.reporting.table import Table, make_tables, remarks

if TYPE_CHECKING:
    from hoibench.runners.planning import Plan
    from hoibench.structures.results import SweepResults


def show_results(results: SweepResults, page: Path) -> None:
    for table in make_tables(make_rows(results)) + efficiency_tables(results.profile):
        print_table(table)
    for remark in remarks(results):
        print_text(remark)
    print_text(f"\nReport: {page.absolute()}")


def show_plan(plan: Plan) -> None:
    seeds = plan.sweep.options.seeds
    streams: dict[str, int] = {}
    trainers: dict[str, str] = {}
    lines = []
    for start in range(0, len(plan.runs), len(seeds)):
        runs = plan.runs[start : start + len(seeds)]
        first, name = runs[0], runs[0].row.name
        trainer = trainers.setdefault(first.training.identity.id, name)
        pruner = trainers.setdefault(first.pruning.identity.id, name) if first.pruning else None
        extractors = [
            c.name for c in first.row.config.components() if c.kind in ("detector", "clip", "pose")
        ]
        states = Counter(map(plan.state, runs))
        lines.append(
            [
                name,
                str(streams.setdefault(first.training.stream, len(streams) + 1)),
                ", ".join(extractors),
                "own" if trainer == name else f"that of {trainer}",
                "–" if pruner is None else "own" if pruner == name else f"that of {pruner}",
                ", ".join(f"{count} {state}" for state, count in states.items()),
            ]
        )
    untrained = plan.untrained(plan.runs)
    caption = (
        "Rows of one stream share each frozen pass. Trainings left: "
        f"{len(untrained)}. Lockstep groups to train them in: "
        f"{len({one.stream for one in untrained})}."
    )
    title = f"{plan.sweep.options.name} → {plan.store.root}, seeds {', '.join(map(str, seeds))}"
    print_table(
        Table(title, ["Row", "Stream", "Extractors", "Model", "Pruner", "Runs"], lines, caption)
    )
    for missing in plan.missing:
        print_text(f"Missing: {missing}")
