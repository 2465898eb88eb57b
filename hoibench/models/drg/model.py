"""DRG (Gao et al., 2020). A node is a pair: its object's name and its box pattern."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from hoibench.models.drg import Drg
from hoibench.models.head import StreamHead, prior
from hoibench.models.layers.attention import Buckets
from hoibench.models.layers.instances import Instances
from hoibench.models.layers.mlp import classifier
from hoibench.models.layers.patterns import BoxPattern
from hoibench.structures.features import Features, HeadInputs


class RelationGraph(nn.Module):
    """As in the authors' code, neither its convolutions nor its classifier have a ReLU."""

    def __init__(self, options: Drg, inputs: HeadInputs) -> None:
        super().__init__()
        width, self.rounds = options.width, options.rounds
        self.pattern = BoxPattern(width, options.pattern_size, relu=False)
        node_width = inputs.clip_width + self.pattern.width
        self.query = nn.Linear(node_width, width, bias=False)  # serves as the key too
        self.value = nn.Parameter(torch.eye(node_width))
        self.dropout, self.norm = nn.Dropout(options.graph_dropout), nn.LayerNorm(node_width)
        layers = classifier(
            node_width, width, width, len(inputs.vocabulary.verbs), dropout=options.dropout
        )
        self.classifier = nn.Sequential(*(one for one in layers if not isinstance(one, nn.ReLU)))

    def forward(self, features: Features, words: Tensor, shared: Tensor) -> Tensor:
        """(P, E) names and the (P,) instance that joins pairs into a graph → (P, K)"""
        nodes, layout = torch.cat([words, self.pattern(features)], 1), Buckets(shared)
        for _ in range(self.rounds):
            query, value, mixed = self.query(nodes), nodes @ self.value, []
            for bucket in layout.buckets:
                own, mask = bucket.gather(query), bucket.present[:, None]
                mixed.append(scaled_dot_product_attention(own, own, bucket.gather(value), mask))
            nodes = self.norm(nodes + self.dropout(layout.flatten(mixed).relu()))
        return self.classifier(nodes)


class DrgHead(StreamHead):
    positives_only = ("human", "object")

    def __init__(self, options: Drg, inputs: HeadInputs) -> None:
        super().__init__(inputs.vocabulary)
        width, verbs = options.width, len(inputs.vocabulary.verbs)
        given = inputs.appearance_width or width
        self.instances = Instances(inputs, given)
        self.human = classifier(given, width, width, verbs)
        self.object = classifier(given, width, width, verbs)
        self.human_centric = RelationGraph(options, inputs)
        self.object_centric = RelationGraph(options, inputs)

    def forward(self, features: Features) -> dict[str, Tensor]:
        assert features.object_text is not None
        human, obj = features.pairs.T
        appearance, words = self.instances(features), features.object_text[features.labels[obj]]
        return {
            "human": self.human(appearance)[human],
            "object": self.object(appearance)[obj],
            "human_centric": self.human_centric(features, words, human),
            "object_centric": self.object_centric(features, words, obj),
        }

    def scores(self, features: Features) -> Tensor:
        return prior(features)[:, None] * math.prod(x.sigmoid() for x in self(features).values())
