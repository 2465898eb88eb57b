"""Any detector of MMDetection."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import field_validator

from hoibench.errors import UserError
from hoibench.extractors.mmdet.configs import config_file, published_weights, with_bases
from hoibench.extractors.options import MmdetModel, PretrainedDetector
from hoibench.options import Needs, resolve_path
from hoibench.resources import Resource, TorchFile

if TYPE_CHECKING:
    from torch import device

    from hoibench.structures.features import DetectorNetwork
    from hoibench.structures.vocabulary import Vocabulary


class Mmdet(PretrainedDetector):
    """Any MMDetection detector, by its config."""

    config: Path | str
    """The name of one of MMDetection's configs, or your own file. It is Python, and is run."""

    @field_validator("config", mode="before")
    @classmethod
    def _file_or_name(cls, value: Any) -> Any:
        if isinstance(value, str):
            return resolve_path(value) if resolve_path(value).is_file() else str(value)
        return value

    def published(self) -> Resource | None:
        url = None if isinstance(self.config, Path) else published_weights(self._file())
        return TorchFile(url) if url else None

    def resources(self, needs: Needs) -> Iterator[tuple[str, Resource]]:
        file = self._file()
        yield from (("config", path) for path in (with_bases(file) if file == self.config else ()))
        yield from super().resources(needs)

    def as_mmdet(self) -> MmdetModel:
        from hoibench.extractors.mmdet.network import read_model

        return read_model(self.config, self.weights_file())

    def build(self, vocabulary: Vocabulary, device: device) -> DetectorNetwork:
        from hoibench.extractors.mmdet.network import MmdetNetwork

        return MmdetNetwork(self.as_mmdet(), self.weights_file(), vocabulary, device)

    def architecture(self) -> str:
        return Path(self.config).name.removesuffix(".py") if self.name == "mmdet" else self.name

    def provenance(self) -> str:
        is_coco = "coco" in str(self.config)
        return super().provenance() if self.weights or is_coco else "its config's dataset"

    def _file(self) -> Path:
        try:
            return config_file(self.config)
        except UserError as error:
            raise self.mistake("config", str(error)) from None
