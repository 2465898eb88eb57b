"""Doing a plan's missing runs, one lockstep group after another."""

import shutil
from collections.abc import Sequence

import pandas as pd
import torch
from safetensors.torch import save_model

from hoibench.data.prediction_files.rows import Rows
from hoibench.data.prediction_files.table import write_parquet
from hoibench.evaluation.detector import box_precision, pairs_covered
from hoibench.files import PACKAGE, digest_source
from hoibench.runners import store as layout
from hoibench.runners.device import choose_device, describe_environment, reproducible
from hoibench.runners.extraction import Extractors
from hoibench.runners.planning import Plan, Run, grouped
from hoibench.runners.prediction import Predictor, predict_in_lockstep
from hoibench.runners.progress import say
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
        self.train_split, self.scored_split = plan.inputs.splits(config.dataset)
        self.vocabulary = self.train_split.annotations.vocabulary
        self.extractors = Extractors(config, self.vocabulary, device)
        workers = plan.sweep.options.runtime.workers
        self.stream = Stream(self.extractors, config.detector.image_size, workers)
        self.failures: dict[Run, str] = {}
        self.box_scores: dict[str, float] = {}  # of the network, so the same for all these runs
        self.code = digest_source(PACKAGE)

    def run(self) -> dict[Run, str]:
        groups = grouped(self.runs, "stream")
        for group in groups:
            self._train([run for run in group if not self.store.trained(run.training.id)])
            self._score([run for run in group if run not in self.failures], group is not groups[-1])
        return self.failures

    def _train(self, runs: list[Run]) -> None:
        if not runs:
            return
        sharing = {run.training.id: run for run in runs}
        trainees = {
            key: Trainee(run.row.config, run.seed, self.extractors) for key, run in sharing.items()
        }
        train_in_lockstep(list(trainees.values()), self.stream, self.train_split)
        for run in runs:
            trainee = trainees[run.training.id]
            if trainee.failure:
                self._fail(run, trainee.failure)
            elif not self.store.trained(run.training.id):
                self._save_training(run, trainee)

    def _score(self, runs: list[Run], more_to_come: bool) -> None:
        if not runs:
            return
        # Always from the stored weights, so that it is one path whether they are new or not.
        folders = {run: self.store.trained(run.training.id) for run in runs}
        predictors = {
            run: Predictor(run.row.config, folder / layout.WEIGHTS, self.extractors)
            for run, folder in folders.items()
            if folder
        }
        predict_in_lockstep(
            list(predictors.values()), self.stream, self.scored_split, runs[0].seed, more_to_come
        )
        for run, predictor in predictors.items():
            if predictor.failure:
                self._fail(run, predictor.failure)
            else:
                self._save_run(run, predictor)

    def _fail(self, run: Run, failure: str) -> None:
        self.failures[run] = failure
        say(f"'{run.row.name}', seed {run.seed}, failed: {failure}")

    def _save_training(self, run: Run, trainee: Trainee) -> None:
        record = TrainingRecord(
            id=run.training.id,
            inputs=run.training.inputs,
            trainable_parameters=sum(parameter.numel() for parameter in trainee.parameters),
            environment=describe_environment(self.device),
            code=self.code,
            objects=list(self.vocabulary.objects),
            verbs=list(self.vocabulary.verbs),
            classes=list(self.vocabulary.classes),
        )
        with self.store.creating(self.store.waiting_room(record.id)) as folder:
            save_model(trainee.head, str(folder / layout.WEIGHTS))
            pd.DataFrame(trainee.log).to_csv(folder / layout.LOG, index=False)
            (folder / layout.TRAINING).write_text(record.model_dump_json(), "utf-8")

    def _save_run(self, run: Run, predictor: Predictor) -> None:
        annotations, predictions = self.scored_split.annotations, predictor.predictions()
        if run.row.config.detector.provenance() and not self.box_scores:
            self.box_scores = box_precision(predictor.detections, annotations)
        covered = {"pairs_covered": pairs_covered(predictor.proposals, annotations)}
        record = score_run(run, predictions, self.scored_split, self.box_scores | covered)
        trained = self.store.trained(run.training.id)
        assert trained is not None
        with self.store.creating(run.folder) as folder:
            for name in layout.TRAINING_FILES:
                shutil.copyfile(trained / name, folder / name)
            write_parquet(folder / layout.PREDICTIONS, Rows.of(predictions, annotations))
            (folder / layout.CONFIG).write_text(self.plan.sweep.to_yaml(run.row, run.seed), "utf-8")
            (folder / layout.RUN).write_text(record.model_dump_json(), "utf-8")
