"""Doing a plan's missing runs, one lockstep group after another."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import torch
from safetensors.torch import save_model

from hoibench.components import Pruner
from hoibench.config.schema import RowConfig
from hoibench.data.checks import image_problems
from hoibench.data.prediction_files.rows import Rows
from hoibench.data.prediction_files.table import write_parquet
from hoibench.errors import UserError
from hoibench.evaluation.detector import box_precision, pairs_covered
from hoibench.files import PACKAGE, digest_source
from hoibench.options import Needs
from hoibench.runners import store as layout
from hoibench.runners.device import choose_device, describe_environment, reproducible
from hoibench.runners.extraction import Extractors
from hoibench.runners.planning import Plan, Run, Training, grouped, source_of
from hoibench.runners.prediction import Predictor, predict_in_lockstep
from hoibench.runners.progress import say
from hoibench.runners.pruning import calibrate
from hoibench.runners.scoring import score_run
from hoibench.runners.stream import Stream
from hoibench.runners.training import Trainee, train_in_lockstep
from hoibench.structures.results import Scores, TrainingRecord


def execute(plan: Plan, runs: Sequence[Run]) -> dict[Run, str]:
    """Train, predict, score and store. Returns why each failed run failed."""
    device = choose_device(plan.sweep.options.runtime)
    failures: dict[Run, str] = {}
    with reproducible(device, plan.sweep.options.runtime):
        first, *later = grouped(runs, "source")
        for same_source in later:  # built and dropped, so that a mistake shows before any training
            _Source(plan, same_source, device)
        for same_source in [first, *later]:
            failures |= _Source(plan, same_source, device).run()
    return failures


class _Source:
    """The runs that share a dataset and a detector network."""

    def __init__(self, plan: Plan, runs: list[Run], device: torch.device) -> None:
        self.plan, self.store, self.runs, self.device = plan, plan.store, runs, device
        config = runs[0].row.config
        self.splits = plan.inputs.splits(config.dataset)
        self.vocabulary = self.splits.train.annotations.vocabulary
        self.streams: dict[str, Stream] = {}  # by source
        self.stream = self._stream(config)
        self.extractors = self.stream.extractors
        for run in runs:
            self._require_same_widths(run.row.config)
        if any(run.row.config.needs() & Needs.PIXELS for run in runs):
            train = [self.splits.train] * any(run.row.config.learns for run in runs)
            for problem in image_problems([*train, self.splits.scored], decode=False):
                raise UserError(str(problem))
        self.failures: dict[Run, str] = {}
        self.box_scores: dict[str, dict[str, float]] = {}  # by source
        self.code = digest_source(PACKAGE)

    def _stream(self, config: RowConfig) -> Stream:
        if (source := source_of(config)) not in self.streams:
            runtime = self.plan.sweep.options.runtime
            extractors = Extractors(config, self.vocabulary, self.device, runtime)
            self.streams[source] = Stream(extractors, config.detector.image_size, runtime.workers)
        return self.streams[source]

    def _require_same_widths(self, config: RowConfig) -> None:
        networks = self.extractors.detector, self._stream(config.at_test()).extractors.detector
        trained, tested = ((one.appearance_width, one.map_channels) for one in networks)
        if trained != tested:
            raise config.mistake(
                "test_detector",
                f"The test detector's appearance and map are {tested} wide, "
                f"but the head is trained on {trained}.",
            )

    def run(self) -> dict[Run, str]:
        seeds = grouped(self.runs, "seed")
        for runs in seeds:
            for trainings in grouped(self.plan.untrained(runs), "stream"):
                self._train(trainings, runs)
            for alike in grouped((run for run in runs if run not in self.failures), "test_source"):
                self._score(alike, runs is not seeds[-1])
        return self.failures

    def _train(self, trainings: list[Training], runs: list[Run]) -> None:
        trainees = [Trainee(one.config, one.seed, self.extractors) for one in trainings]
        train_in_lockstep(trainees, self.stream, self.splits.train)
        quantiles = calibrate(trainees, self.stream, self.splits.calibration)
        for training, trainee in zip(trainings, trainees, strict=True):
            if not trainee.failure:
                self._save_training(training, trainee, quantiles.get(trainee, []))
                continue
            for run in runs:
                if any(one.identity.id == training.identity.id for one in run.trainings):
                    whose = "Its pruner: " * isinstance(training.config.model, Pruner)
                    self._fail(run, whose + trainee.failure)

    def _score(self, runs: list[Run], more_to_come: bool) -> None:
        stream = self._stream(runs[0].row.config.at_test())
        # Always from the stored weights, so that it is one path whether they are new or not.
        predictors = [
            Predictor(run.row.config.at_test(), self._trained(run), stream.extractors)
            for run in runs
        ]
        predict_in_lockstep(predictors, stream, self.splits.scored, runs[0].seed, more_to_come)
        for run, predictor in zip(runs, predictors, strict=True):
            if predictor.failure:
                self._fail(run, predictor.failure)
            else:
                self._save_run(run, predictor)

    def _trained(self, run: Run) -> list[Path]:
        return [*filter(None, (self.store.trained(one.identity.id) for one in run.trainings))]

    def _fail(self, run: Run, failure: str) -> None:
        self.failures[run] = failure
        say(f"'{run.row.name}', seed {run.seed}, failed: {failure}")

    def _save_training(self, training: Training, trainee: Trainee, quantiles: list[float]) -> None:
        record = TrainingRecord(
            id=training.identity.id,
            inputs=training.identity.inputs,
            trainable_parameters=sum(parameter.numel() for parameter in trainee.parameters),
            environment=describe_environment(self.device)
            | {"precision": self.plan.sweep.options.runtime.precision},
            code=self.code,
            objects=list(self.vocabulary.objects),
            verbs=list(self.vocabulary.verbs),
            classes=list(self.vocabulary.classes),
            person=self.vocabulary.person_name,
            true_pair_scores=quantiles,
        )
        with self.store.creating(self.store.waiting_room(record.id)) as folder:
            save_model(trainee.head, str(folder / layout.WEIGHTS))
            log = pd.DataFrame(trainee.log or {"epoch": []})
            log.to_csv(folder / layout.LOG, index=False)
            (folder / layout.TRAINING).write_text(record.model_dump_json(), "utf-8")

    def _save_run(self, run: Run, predictor: Predictor) -> None:
        annotations, sieve = self.splits.scored.annotations, predictor.sieve
        rows = Rows.of(predictor.predictions(), annotations)
        if (
            run.row.config.at_test().detector.provenance()
            and run.test_source not in self.box_scores
        ):
            self.box_scores[run.test_source] = box_precision(predictor.detections, annotations)
        covered = {"pairs_covered": pairs_covered(predictor.proposals, annotations)}
        further: Scores = {"detector": self.box_scores.get(run.test_source, {}) | covered}
        if sieve:
            further["pruner"] = sieve.scores()
        record = score_run(run, rows, self.splits, further, sieve.threshold if sieve else None)
        with self.store.creating(run.folder) as folder:
            for trained, own in zip(
                self._trained(run), (folder, folder / layout.PRUNER), strict=False
            ):
                own.mkdir(exist_ok=True)
                for name in layout.TRAINING_FILES:
                    shutil.copyfile(trained / name, own / name)
            write_parquet(folder / layout.PREDICTIONS, rows)
            (folder / layout.CONFIG).write_text(self.plan.sweep.to_yaml(run.row, run.seed), "utf-8")
            (folder / layout.RUN).write_text(record.model_dump_json(), "utf-8")
