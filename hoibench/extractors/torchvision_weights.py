"""The `weights` option of torchvision's models."""

from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar, Literal

from pydantic import Field

from hoibench.components import Component
from hoibench.options import Needs
from hoibench.resources import Resource, TorchFile, fetch


class TorchvisionWeights(Component):
    published: ClassVar[TorchFile]

    weights: Literal["untrained"] | Path | None = Field(None, union_mode="left_to_right")
    """A local copy of torchvision's COCO weights, or `untrained` to try the plumbing."""

    def resources(self, needs: Needs) -> Iterator[tuple[str, Resource]]:
        if self.weights != "untrained":
            yield "weights", self.weights or self.published

    def weights_file(self) -> Path | None:
        return next((fetch(resource) for _, resource in self.resources(Needs.NOTHING)), None)
