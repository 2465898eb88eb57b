"""Each pair is classified on its own."""

import torch

from hoibench.models.head import Head, Output
from hoibench.models.layers.graph import ends
from hoibench.models.layers.instances import Instances
from hoibench.models.layers.mlp import classifier
from hoibench.models.layers.spatial import SpatialFeatures
from hoibench.models.mlp import Mlp
from hoibench.structures.features import Features, HeadInputs


class MlpHead(Head):
    def __init__(self, options: Mlp, inputs: HeadInputs) -> None:
        super().__init__(inputs.vocabulary, options)
        width = options.width
        self.instances = Instances(inputs, width)
        self.spatial = SpatialFeatures(width)
        self.classifier = classifier(3 * width, width, width, len(inputs.vocabulary.verbs))

    def forward(self, features: Features) -> Output:
        both = ends(self.instances(features), features.pairs)  # (P, 2 · width)
        spatial = self.spatial(features, features.pairs)  # (P, width)
        return Output(self.classifier(torch.cat([both, spatial], 1))[None])
