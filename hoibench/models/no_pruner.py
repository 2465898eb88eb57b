"""The default `pruner`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from hoibench.components import Pruner

if TYPE_CHECKING:
    from torch import Tensor, device

    from hoibench.structures.features import Features


class NoPruner(Pruner):
    """Keeps every pair."""

    def build(self, device: device) -> Callable[[Features], Tensor]:
        return lambda features: features.pairs.new_ones(len(features.pairs)).bool()
