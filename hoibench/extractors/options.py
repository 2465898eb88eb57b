"""Options that several extractors have."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from hoibench.components import Component, Detector
from hoibench.options import Needs
from hoibench.resources import Resource, Unpublished, fetch


class Pretrained(Component):
    """A network with published weights, which a file can replace."""

    weights: Literal["untrained"] | Path | None = Field(None, union_mode="left_to_right")
    """A file to use in place of the published weights, or `untrained` to try the plumbing."""

    @abstractmethod
    def published(self) -> Resource | None: ...

    def resources(self, needs: Needs) -> Iterator[tuple[str, Resource]]:
        if self.weights != "untrained":
            yield "weights", self._weights()

    def weights_file(self) -> Path | None:
        return None if self.weights == "untrained" else fetch(self._weights())

    def _weights(self) -> Resource:
        if isinstance(self.weights, Path):
            return self.weights
        return self.published() or Unpublished(f"the weights of {self.name}: a file, or untrained")


@dataclass(frozen=True)
class MmdetModel:
    """A detector in MMDetection's terms, which is what fine-tuning starts from."""

    config: Any
    weights: dict[str, Any] | None
    classes: list[str]


class PretrainedDetector(Pretrained, Detector):
    test_time = frozenset({"trained_on"})

    trained_on: str = "unknown data"
    """What a `weights` file was trained on, for the report. Name COCO train2017 if it is a part."""

    def unused(self, needs: Needs) -> set[str]:
        return set() if isinstance(self.weights, Path) else {"trained_on"}

    def provenance(self) -> str:
        if self.weights is None:
            return "COCO train2017"
        return "nothing" if self.untrained else self.trained_on

    def describe(self) -> str:
        file = f"{self.weights.name}, " if isinstance(self.weights, Path) else ""
        return f"{self.architecture()} ({file}trained on {self.provenance()})"

    def architecture(self) -> str:
        return self.name

    def as_mmdet(self) -> MmdetModel | None:
        return None
