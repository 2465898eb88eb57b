"""Scoring pairs by how close their boxes are."""

from torch import Tensor

from hoibench.models.distance import Distance
from hoibench.models.head import PrunerHead
from hoibench.models.layers.spatial import centres_and_sizes
from hoibench.structures.features import Features, HeadInputs


class DistanceHead(PrunerHead):
    def __init__(self, options: Distance, inputs: HeadInputs) -> None:
        super().__init__(inputs.vocabulary, options)
        self.measure = options.measure

    def scores(self, features: Features) -> Tensor:
        centres, sizes = centres_and_sizes(features.boxes[features.pairs])  # (P, 2 boxes, 2 axes)
        apart = (centres[:, 0] - centres[:, 1]).abs()
        if self.measure == "edges":
            apart = (apart - sizes.sum(1) / 2).clamp(min=0)
        by_human = self.measure == "centres_by_human"
        unit = sizes[:, 0] if by_human else features.sizes[features.pair_image]
        return 1 / (1 + apart.norm(dim=1) / unit.norm(dim=1))
