"""IR-GNN. docs/pruning.md maps each equation to its code. An edge is (receiver i, neighbour j)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from hoibench.models.head import PrunerHead, prior
from hoibench.models.ir_gnn import IrGnn
from hoibench.models.ir_gnn.losses import ranking_loss
from hoibench.models.ir_gnn.pose import RelativePose
from hoibench.models.layers.graph import ends, scatter, softmax
from hoibench.models.layers.instances import Instances
from hoibench.models.layers.losses import focal_loss_with_prior
from hoibench.models.layers.mlp import classifier, hidden_layers
from hoibench.models.layers.spatial import centres_and_sizes
from hoibench.structures.features import Features, HeadInputs, Targets


def graph_edges(features: Features) -> Tensor:
    """(edges, 2): each pair in both directions. Two humans already pair in both."""
    to_object = ~torch.isin(features.pairs[:, 1], features.humans)
    return torch.cat([features.pairs, features.pairs[to_object].flip(1)])


def edge_weights(boxes: Tensor, edges: Tensor) -> Tensor:
    """(edges, 1) inverse distances, which sum to 1 over a node's neighbours (Eq. 5 and 6)."""
    receiver, neighbour = centres_and_sizes(boxes)[0][edges].unbind(1)
    closeness = 1 / (receiver - neighbour).norm(dim=1, keepdim=True).clamp(min=1)
    return closeness / scatter(closeness, edges[:, 0], dim_size=len(boxes))[edges[:, 0]]


class IrGnnHead(PrunerHead):
    def __init__(self, options: IrGnn, inputs: HeadInputs) -> None:
        super().__init__(inputs.vocabulary, options)
        self.options, width, dropout = options, options.width, options.graph_dropout
        self.instances = Instances(inputs, width)  # Eq. 3 and 4
        self.pose = RelativePose(options.dropout) if options.pose else None
        self.edge = hidden_layers(2 * width + 1, width, dropout=dropout)
        self.attention = nn.Linear(width, 1) if options.attention else None
        self.update = (
            hidden_layers(2 * width, width, dropout=dropout) if options.node_update else None
        )
        widths = 2 * width + (self.pose.width if self.pose else 0), options.hidden, 1
        self.classifier = classifier(*filter(None, widths), dropout=options.dropout)

    def forward(self, features: Features) -> Tensor:
        """(P,) the logit of Sᵃ."""
        nodes, edges = self.instances(features), graph_edges(features)
        receiver, neighbour = edges.T
        weights = edge_weights(features.boxes, edges)
        if not self.options.distance_weights:
            weights = torch.ones_like(weights)
        relations = self.edge(torch.cat([nodes[receiver], weights, nodes[neighbour]], 1))  # Eq. 7
        logits = leaky_relu(self.attention(relations), 0.1) if self.attention else 0 * weights
        attention = softmax(logits, receiver, num_nodes=len(nodes))  # Eq. 8
        messages = attention * (nodes[neighbour] + relations)
        received = scatter(messages, receiver, dim_size=len(nodes))  # Eq. 9
        nodes = self.update(torch.cat([nodes, received], 1)) if self.update else received  # Eq. 10
        pairs = ends(nodes, features.pairs)
        if self.pose:
            pairs = torch.cat([pairs, self.pose(features)], 1)
        return self.classifier(pairs)[:, 0]  # Eq. 11

    def scores(self, features: Features) -> Tensor:
        return self(features).sigmoid()

    def losses(self, features: Features, targets: Targets) -> dict[str, Tensor]:
        logits, true = self(features), self.is_true(targets.verbs)
        # Eq. 12 and 13: with these α and γ, the focal loss is half of the cross-entropy.
        entropy = 2 * focal_loss_with_prior(logits, prior(features), true, alpha=0.5, gamma=0)
        losses = {"cross_entropy": entropy.sum() / sum(map(len, targets.batch))}
        if self.options.ranking != "none":  # Eq. 14
            mean, margin = self.options.ranking == "mean", self.options.margin
            ranking = ranking_loss(logits.sigmoid(), true, features.pair_image, margin, mean)
            mixed = torch.stack(
                [one.any() & ~one.all() for one in map(self.is_true, targets.batch)]
            )
            losses["ranking"] = ranking / mixed.sum().clamp(min=1)
        return losses  # their sum is Eq. 15
