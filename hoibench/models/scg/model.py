"""SCG (Zhang et al., 2021). Humans are nodes twice: on their own side, and among the instances."""

import torch
from torch import Tensor, nn

from hoibench.models.head import Head, prior
from hoibench.models.layers.fusion import BRANCHES, MultiBranchFusion, PairWithScene
from hoibench.models.layers.graph import WeightedGraph, bipartite_edges
from hoibench.models.layers.instances import Instances
from hoibench.models.layers.losses import focal_loss_with_prior
from hoibench.models.layers.mlp import hidden_layers
from hoibench.models.layers.spatial import SpatialFeatures
from hoibench.models.scg import Scg
from hoibench.structures.features import Features, HeadInputs, Targets


class ScgHead(Head):
    def __init__(self, options: Scg, inputs: HeadInputs) -> None:
        super().__init__(inputs.vocabulary, options)
        width, self.rounds = options.width, options.rounds
        given = inputs.appearance_width or width
        self.nodes = nn.Sequential(Instances(inputs, given), hidden_layers(given, width, width))
        self.spatial = SpatialFeatures(width)
        self.fusion = PairWithScene(2 * width, inputs.map_channels, width)
        self.adjacency = nn.Linear(width, 1)
        self.from_instance = MultiBranchFusion(width, width, width, BRANCHES)
        self.from_human = MultiBranchFusion(width, width, width, BRANCHES)
        self.human_norm, self.instance_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.classifier = nn.Linear(2 * width, len(inputs.vocabulary.verbs))
        self.interactiveness = nn.Linear(2 * width, 1)

    def forward(self, features: Features) -> tuple[Tensor, Tensor]:
        """The (P, K) logits of the verbs and the (P,) logit of interactiveness."""
        edges = bipartite_edges(features)
        human, instance = edges.T
        spatial = self.spatial(features, edges)
        humans = instances = self.nodes(features)  # (N, width)
        for _ in range(self.rounds):
            both = torch.cat([humans[human], instances[instance]], 1)
            adjacency = self.adjacency(self.fusion.pair(both, spatial).relu())
            graph = WeightedGraph(edges, adjacency, len(instances))
            received = graph.to_humans(self.from_instance(instances[instance], spatial))
            humans = self.human_norm(humans + received.relu())
            received = graph.to_instances(self.from_human(humans[human], spatial))
            instances = self.instance_norm(instances + received.relu())
        both = torch.cat([humans[features.pairs[:, 0]], instances[features.pairs[:, 1]]], 1)
        pairs = self.fusion(both, spatial[: len(both)], features)
        return self.classifier(pairs), self.interactiveness(pairs)[:, 0]

    def losses(self, features: Features, targets: Targets) -> dict[str, Tensor]:
        verbs, interactive = self(features)
        scale = prior(features) * interactive.sigmoid().detach()
        true = targets.verbs.any(1)
        focal = focal_loss_with_prior(interactive, torch.ones_like(scale), true, alpha=0.5, gamma=2)
        return {
            "hoi": self.focal_loss(verbs[None], scale, features, targets),
            "interactiveness": focal.sum() / torch.cat([*targets.batch]).any(1).sum().clamp(min=1),
        }

    def scores(self, features: Features) -> Tensor:
        verbs, interactive = self(features)
        scale = prior(features) ** self.test_exponent * interactive.sigmoid()
        return scale[:, None] * verbs.sigmoid()
