"""A run's predictions → its record: scores, resamples, and what to bear in mind about them."""

from hoibench.data.checks import label_problems
from hoibench.data.prediction_files.checks import resolve
from hoibench.data.prediction_files.rows import Rows
from hoibench.data.splits import Splits
from hoibench.evaluation import bootstrap
from hoibench.evaluation.protocols import explain_gaps, find_protocol, scores_of
from hoibench.runners.planning import Run
from hoibench.structures.results import RunRecord, Scores


def score_run(
    run: Run, rows: Rows, splits: Splits, further: Scores, threshold: float | None
) -> RunRecord:
    config, split, annotations = run.row.config, splits.scored, splits.scored.annotations
    protocol = find_protocol(config.dataset.protocol, annotations)
    # By way of names, so that the score is the one that `hoibench eval` gives the stored table.
    settings = protocol.match(resolve(rows, annotations)[0], annotations)
    resampled = bootstrap.resample(settings, len(annotations.images))
    trained_on, detectors = config.at_test().detector.provenance(), config.detector.describe()
    if config.test_detector:
        detectors += f" in training, {config.test_detector.describe()} at test"
    notes = [component.caveat() for component in config.components()]
    notes += map(str, label_problems(splits.train, split))
    if views := config.train.settings(config.needs()).get("cached_views"):
        notes.append(f"Some rows trained on {views} fixed views of each image, not on fresh ones.")
    if annotations.images[0].size is None:
        notes.append(
            "The annotations give no image sizes; the extent of the boxes stands for them."
        )
    if config.model.detector_options() and config.dataset.validation:
        notes.append("A released checkpoint was trained on the validation images too.")
    saw_test = config.dataset.was_seen_by(trained_on)
    if config.dataset.seen_by and trained_on and not saw_test:
        notes.append(
            f"A detector's training data is given as '{trained_on}'. If that includes all of "
            f"{config.dataset.seen_by}, it has seen these test images."
        )
    return RunRecord(
        id=run.identity.id,
        setup=run.identity.setup,
        inputs=run.identity.inputs,
        protocol=config.dataset.protocol,
        headline=protocol.headline,
        scored_on=f"{config.dataset.name} {split.name} ({len(annotations.images):,} images)",
        scored_labels=run.identity.inputs["scored labels"],
        detectors=detectors,
        detector_trained_on=trained_on,
        detector_saw_test=saw_test,
        untrained=[one.kind for one in config.components() if one.untrained],
        pruning_threshold=threshold,
        scores=scores_of(settings) | further,
        resampled={name: [round(x, 4) for x in values] for name, values in resampled.items()},
        notes=[*filter(None, notes), *explain_gaps(settings, annotations)],
    )
