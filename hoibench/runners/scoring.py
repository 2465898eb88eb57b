"""A run's predictions → its record: scores, resamples, and what to bear in mind about them."""

from hoibench.data.prediction_files.checks import resolve
from hoibench.data.prediction_files.rows import Rows
from hoibench.evaluation import bootstrap
from hoibench.evaluation.protocols import explain_gaps, find_protocol, scores_of
from hoibench.runners.planning import Run
from hoibench.structures.annotations import Split
from hoibench.structures.results import RunRecord, Scores


def score_run(
    run: Run, rows: Rows, split: Split, further: Scores, threshold: float | None
) -> RunRecord:
    config, annotations = run.row.config, split.annotations
    protocol = find_protocol(config.dataset.protocol, annotations)
    # By way of names, so that the score is the one that `hoibench eval` gives the stored table.
    settings = protocol.match(resolve(rows, annotations)[0], annotations)
    resampled = bootstrap.resample(settings, len(annotations.images))
    trained_on = config.detector.provenance()
    notes = [component.caveat() for component in config.components()]
    if annotations.images[0].size is None:
        notes.append(
            "The annotations give no image sizes; the extent of the boxes stands for them."
        )
    if config.dataset.seen_by and trained_on == "unknown data":
        notes.append(f"A detector trained on {config.dataset.seen_by} has seen these test images.")
    seen_by = config.dataset.seen_by.lower().split()
    return RunRecord(
        id=run.identity.id,
        inputs=run.identity.inputs,
        protocol=config.dataset.protocol,
        headline=protocol.headline,
        scored_on=f"{config.dataset.name} {split.name} ({len(annotations.images):,} images)",
        scored_labels=run.identity.inputs["scored labels"],
        detector_trained_on=trained_on,
        detector_saw_test=bool(seen_by) and all(word in trained_on.lower() for word in seen_by),
        untrained=[one.kind for one in config.components() if one.untrained],
        pruning_threshold=threshold,
        scores=scores_of(settings) | further,
        resampled={name: [round(x, 4) for x in values] for name, values in resampled.items()},
        notes=[*filter(None, notes), *explain_gaps(settings, annotations)],
    )
