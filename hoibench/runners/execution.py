"""Doing a plan's missing runs, one lockstep group after another."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import torch
from safetensors.torch import save_model

from hoibench.components import Pruner
from hoibench.data.prediction_files.rows import Rows
from hoibench.data.prediction_files.table import write_parquet
from hoibench.evaluation.detector import box_precision, pairs_covered
from hoibench.files import PACKAGE, digest_source
from hoibench.runners import store as layout
from hoibench.runners.device import choose_device, describe_environment, reproducible
from hoibench.runners.extraction import Extractors
from hoibench.runners.planning import Plan, Run, Training, grouped
from hoibench.runners.prediction import Predictor, predict_in_lockstep
from hoibench.runners.progress import say
from hoibench.runners.pruning import calibrate
from hoibench.runners.scoring import score_run
from hoibench.runners.stream import Stream
from hoibench.runners.training import Trainee, train_in_lockstep
from hoibench.structures.results import TrainingRecord


def execute(plan: Plan, runs: Sequence[Run]) -> dict[Run, str]:
    """Train, predict, score and store. Returns why each failed run failed."""
    device = choose_device(plan.sweep.options.runtime)
    failures: dict[Run, str] = {}
    with reproducible(device):
        for same_source in grouped(runs, "source"):
            failures |= _Source(plan, same_source, device).run()
    return failures


class _Source:
    """The runs that share a dataset and a detector network."""

    def __init__(self, plan: Plan, runs: list[Run], device: torch.device) -> None:
        self.plan, self.store, self.runs, self.device = plan, plan.store, runs, device
        config = runs[0].row.config
        self.splits = plan.inputs.splits(config.dataset)
        self.vocabulary = self.splits.train.annotations.vocabulary
        self.extractors = Extractors(config, self.vocabulary, device)
        workers = plan.sweep.options.runtime.workers
        self.stream = Stream(self.extractors, config.detector.image_size, workers)
        self.failures: dict[Run, str] = {}
        self.box_scores: dict[str, float] = {}  # of the network, so the same for all these runs
        self.code = digest_source(PACKAGE)

    def run(self) -> dict[Run, str]:
        seeds = grouped(self.runs, "seed")
        for runs in seeds:
            for trainings in grouped(self.plan.untrained(runs), "stream"):
                self._train(trainings, runs)
            self._score([run for run in runs if run not in self.failures], runs is not seeds[-1])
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
        if not runs:
            return
        # Always from the stored weights, so that it is one path whether they are new or not.
        predictors = [
            Predictor(run.row.config, self._trained(run), self.extractors) for run in runs
        ]
        predict_in_lockstep(predictors, self.stream, self.splits.scored, runs[0].seed, more_to_come)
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
            environment=describe_environment(self.device),
            code=self.code,
            objects=list(self.vocabulary.objects),
            verbs=list(self.vocabulary.verbs),
            classes=list(self.vocabulary.classes),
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
        if run.row.config.detector.provenance() and not self.box_scores:
            self.box_scores = box_precision(predictor.detections, annotations)
        covered = {"pairs_covered": pairs_covered(predictor.proposals, annotations)}
        further = {"detector": self.box_scores | covered} | (
            {"pruner": sieve.scores()} if sieve else {}
        )
        record = score_run(
            run, rows, self.splits.scored, further, sieve.threshold if sieve else None
        )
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
