"""`hoibench run`: from a sweep file to results and a report."""

import json
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from hoibench.config.sweep import Sweep, load_sweep
from hoibench.files import PACKAGE, digest, digest_source, write_text
from hoibench.reporting.page import write_report
from hoibench.reporting.results import differences_frame, results_frame, write_frame
from hoibench.reporting.rows import make_rows
from hoibench.runners import store as layout
from hoibench.runners.planning import Plan, Run, make_plan
from hoibench.runners.progress import say
from hoibench.structures.results import Outcome, SweepResults
from hoibench.version import FORMAT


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
        results = replace(_collect(plan, failures), profile=_profile(plan, failures))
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


def _profile(plan: Plan, failures: dict[Run, str]) -> list[dict[str, Any]]:
    """Measured anew, for all rows side by side, whenever one of them or the runtime has changed."""
    runtime, path = plan.sweep.options.runtime, plan.store.root / layout.PROFILE
    runs = [one for one in plan.runs[:: len(plan.sweep.options.seeds)] if one not in failures]
    if not (runs and runtime.profile_images):
        return []
    key = digest([[(one.row.name, one.identity.id) for one in runs], runtime.model_dump()])
    with suppress(OSError, ValueError, KeyError):
        if (stored := json.loads(path.read_bytes()))["key"] == key:
            return stored["rows"]
    from hoibench.runners.profile import profile_plan

    try:
        rows = profile_plan(plan, runtime.profile_images, runs=runs)
    except Exception as error:  # whatever it is, it must not cost a finished sweep its report
        say(f"The report has no Efficiency table, because timing failed: {error}")
        return []
    write_text(path, json.dumps({"format": FORMAT, "key": key, "rows": rows}))
    return rows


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
    if options.runtime.precision != "fp32":
        notes.append(
            f"The detector's backbone and CLIP's image tower ran in {options.runtime.precision}."
        )
    return SweepResults(options.name, options.description, outcomes, list(dict.fromkeys(notes)))
