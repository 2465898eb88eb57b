"""Scores, and what is stored about a finished run."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from hoibench.version import FORMAT

# Setting ("default", "known_object") → subset ("full", "rare", …) → mAP in percent. Each setting
# also has "per_class", with None for a class that the split has no pair of.
Scores = dict[str, dict[str, Any]]


def flatten(scores: Scores) -> dict[str, float]:
    """The means by metric name, such as 'default.full'."""
    return {
        f"{setting}.{subset}": value
        for setting, means in scores.items()
        for subset, value in means.items()
        if subset != "per_class" and value is not None
    }


class TrainingRecord(BaseModel):
    """training.json: how model.safetensors came about."""

    format: int = FORMAT
    id: str
    inputs: dict[str, str]  # hashes of the data, the frozen weights and the plugins' code
    trainable_parameters: int
    environment: dict[str, str]
    code: str  # a hash of hoibench's own source
    objects: list[str]
    verbs: list[str]
    classes: list[tuple[int, int]]


class RunRecord(BaseModel):
    """run.json: how predictions.parquet came about, and its scores."""

    format: int = FORMAT
    id: str
    inputs: dict[str, str]
    protocol: str
    scored_on: str  # in words
    scored_labels: str  # a hash; only runs that agree in it can be compared
    scores: Scores
    notes: list[str]


@dataclass(frozen=True)
class Outcome:
    """One row with one seed: both records, or why it failed."""

    variant: str
    seed: int
    run: RunRecord | None = None
    training: TrainingRecord | None = None
    failure: str = ""


@dataclass(frozen=True)
class SweepResults:
    name: str
    description: str
    outcomes: list[Outcome]  # row by row, the baseline first
    notes: list[str]

    @property
    def failed(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.failure]
