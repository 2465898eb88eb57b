"""Options that several models have. A card's preset gives each model its own defaults."""

from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from hoibench.components import Model
from hoibench.options import Needs, Options


class FocalModel(Model):
    """Scored as the detector's confidence times the verb's, and trained with a focal loss."""

    test_time = frozenset({"test_exponent"})

    test_exponent: float = Field(2.5, ge=0)
    """Power of the detector's scores at test. It is 1 in training."""
    focal_alpha: float = Field(0.5, gt=0, lt=1)
    """Weight of positives in the focal loss."""
    focal_gamma: float = Field(0.1, ge=0)
    """Exponent of the focal loss."""


class ReleasedModel(FocalModel):
    """A model whose authors' checkpoints load as they are."""

    selection: ClassVar[dict[str, Any]]  # how the authors' code selects proposals

    weights: Path | None = None
    """A released checkpoint. It brings its detector and proposal selection, and is not trained."""
    fine_tune: bool = False
    """Train on from `weights`."""
    dropout: float = Field(0.1, ge=0, lt=1)
    """Dropout in the transformer layers."""

    def needs(self) -> Needs:
        return Needs.FEATURE_MAP

    def trains(self) -> bool:
        return self.weights is None or self.fine_tune

    def unused(self, needs: Needs) -> set[str]:
        if self.weights is None:
            return {"fine_tune"}
        return set() if self.fine_tune else {"dropout", "focal_alpha", "focal_gamma"}

    def detector_options(self) -> dict[str, Any]:
        if self.weights is None:
            return {}
        return {
            "weights": self.weights,
            "no_object_instance": False,
            "features_by_rank": True,
            **self.selection,
        }

    def caveat(self) -> str:
        if self.trains():
            return ""
        return "Rows with `model.weights` were not trained here, so their seeds are all alike."


class PatternOptions(Options):
    """Of the networks that descend from iCAN."""

    width: int = Field(1024, ge=32, le=4096, multiple_of=32)
    """Width of the hidden layers. The convolutions' channels scale with it."""
    pattern_size: int = Field(64, ge=16, le=128)
    """Side of the picture of the two boxes."""
    dropout: float = Field(0.5, ge=0, lt=1)
    """Dropout after the hidden layers."""
