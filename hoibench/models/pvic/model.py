"""PViC (Zhang et al., 2023). MGNM shares its layers, which are in layers/decoder.py."""

from torch import nn

from hoibench.models.head import Head, Output
from hoibench.models.layers.decoder import BoxEncoder, PairDecoder
from hoibench.models.layers.fusion import ConcatenationFusion
from hoibench.models.layers.graph import ends
from hoibench.models.layers.instances import Instances
from hoibench.models.layers.spatial import SpatialFeatures
from hoibench.models.pvic import Pvic
from hoibench.models.pvic.checkpoint import RENAMES
from hoibench.models.released import load_head, read_head
from hoibench.structures.features import Features, HeadInputs


class PvicHead(Head):
    def __init__(self, options: Pvic, inputs: HeadInputs) -> None:
        super().__init__(inputs.vocabulary, options)
        width, pair_width = options.width, 3 * options.width // 2
        self.instances = Instances(inputs, width)
        self.box_encoder = BoxEncoder(width, options.dropout)
        self.spatial = SpatialFeatures(pair_width)
        self.queries = ConcatenationFusion(2 * width, pair_width, pair_width)
        self.decoder = PairDecoder(
            width, pair_width, inputs.map_channels, options.decoder_layers, options.dropout
        )
        self.classifier = nn.Linear(pair_width, len(inputs.vocabulary.verbs))
        if options.weights:
            load_head(self, read_head(options.weights, RENAMES), inputs.vocabulary, options.weights)

    def forward(self, features: Features) -> Output:
        instances = self.instances(features)  # (N, d)
        both = ends(self.box_encoder(instances, features), features.pairs)
        queries = self.queries(both, self.spatial(features, features.pairs))  # (P, 1.5 d)
        return Output(self.classifier(self.decoder(queries, instances, features)))
