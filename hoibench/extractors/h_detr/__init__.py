"""H-DETR, the detector of MGNM's and PViC's large models."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, Literal

from pydantic import Field

from hoibench.extractors.options import PretrainedDetector

if TYPE_CHECKING:
    from torch import device

    from hoibench.structures.features import DetectorNetwork
    from hoibench.structures.vocabulary import Vocabulary


class HDetr(PretrainedDetector):
    """H-Deformable-DETR from MMDetection's parts. It needs `weights` as PViC publishes them."""

    in_checkpoints = True
    released_model: ClassVar[dict[str, Any]] = {"test_exponent": 1.7}

    backbone: Literal["swin_large", "resnet50"] = "swin_large"
    """PViC's resnet50 has 300 `queries`."""
    queries: int = Field(900, ge=100)
    """One-to-one queries. The one-to-many ones only serve the detector's training."""
    features_by_rank: bool = False
    """Give the k-th best box the k-th query's feature, not its own, as PViC's code does."""

    def published(self) -> None:
        return None

    def build(self, vocabulary: Vocabulary, device: device) -> DetectorNetwork:
        from hoibench.extractors.h_detr.network import HDetrNetwork

        return HDetrNetwork(self, vocabulary, device)
