"""`hoibench run`: from a sweep file to results and a report."""

import shutil
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from hoibench.config.sweep import Sweep, load_sweep
from hoibench.files import PACKAGE, digest_source, write_text
from hoibench.reporting.page import write_report
from hoibench.reporting.results import differences_frame, results_frame, write_frame
from hoibench.reporting.rows import make_rows
from hoibench.runners import store as layout
from hoibench.runners.planning import Plan, Run, make_plan
from hoibench.runners.progress import say
from hoibench.structures.results import Outcome, SweepResults


class RunsFailed(Exception):
    """Some runs failed. The others are stored and reported, and `results` has their scores."""

    def __init__(self, results: SweepResults) -> None:
        failed = [f"{one.variant}, seed {one.seed}: {one.failure}" for one in results.failed]
        super().__init__("\n".join(failed))
        self.results = results_frame(make_rows(results))


def run(
    sweep: str | Path, overrides: Iterable[str] = (), out: str | Path | None = None
) -> pd.DataFrame:
    """Train, score and report whatever of a sweep is not yet in `out`.

    `sweep` is a path or a shipped config's name, and `overrides` are "key=value" strings.
    Returns the rows of results.csv: variant, seed, metric, value.
    """
    results, _ = run_and_report(load_sweep(sweep, overrides), out)
    if results.failed:
        raise RunsFailed(results)
    return results_frame(make_rows(results))


def run_and_report(sweep: Sweep, out: str | Path | None) -> tuple[SweepResults, Path]:
    """The results, and the report's page."""
    plan = make_plan(sweep, out, download=True)
    with plan.store.writing():
        failures = {}
        if missing := _reuse_finished(plan):
            from hoibench.runners.execution import execute  # torch takes seconds to import

            failures = execute(plan, missing)
        else:
            say(f"Nothing to do: every run is already in {plan.store.root}.")
        results = _collect(plan, failures)
        rows = make_rows(results)
        write_frame(plan.store.root / layout.RESULTS, results_frame(rows))
        write_frame(plan.store.root / layout.DIFFERENCES, differences_frame(rows))
        return results, write_report(plan.store.root / layout.REPORT, results, rows)


def _reuse_finished(plan: Plan) -> list[Run]:
    """Put finished work in the folders that now stand for it. Returns the runs still to do."""
    store, missing = plan.store, []
    for one in plan.runs:
        if store.holds(one.folder, one.identity.id):
            continue
        store.retire(one.folder)
        if source := store.finished(one.identity.id):
            with store.creating(one.folder) as folder:
                shutil.copytree(source, folder, dirs_exist_ok=True)
                write_text(folder / layout.CONFIG, plan.sweep.to_yaml(one.row, one.seed))
        else:
            missing.append(one)
    return missing


def _collect(plan: Plan, failures: dict[Run, str]) -> SweepResults:
    outcomes, notes, code = [], [], digest_source(PACKAGE)
    for one in plan.runs:
        if one in failures:
            cause = failures[one].partition("\n")[0]
            outcomes.append(Outcome(one.row.name, one.seed, failure=cause))
            continue
        record, training = layout.read_run(one.folder), layout.read_training(one.folder)
        pruning = layout.read_training(one.folder / layout.PRUNER) if one.pruning else None
        outcomes.append(Outcome(one.row.name, one.seed, record, training, pruning))
        notes += record.notes
    if older := [one.variant for one in outcomes if one.training and one.training.code != code]:
        notes.append(
            f"hoibench's own source has changed since the training of: "
            f"{'; '.join(dict.fromkeys(older))}. If you edited a model, use a new output folder."
        )
    options = plan.sweep.options
    return SweepResults(options.name, options.description, outcomes, list(dict.fromkeys(notes)))
