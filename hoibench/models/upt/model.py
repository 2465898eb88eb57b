"""UPT (Zhang et al., 2022)."""

import torch
from torch import Tensor, nn

from hoibench.models.head import Head, Output
from hoibench.models.layers.attention import HEADS, Buckets, FeedForward, SelfAttention
from hoibench.models.layers.fusion import PairWithScene
from hoibench.models.layers.graph import ends, scatter, softmax
from hoibench.models.layers.instances import Instances
from hoibench.models.layers.spatial import SpatialFeatures
from hoibench.models.released import load_head
from hoibench.models.upt import Upt
from hoibench.models.upt.checkpoint import read_upt
from hoibench.structures.features import Features, HeadInputs


class LinearPerHead(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        bound = before**-0.5
        self.weight = nn.Parameter(torch.empty(HEADS, after, before).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(HEADS, after).uniform_(-bound, bound))

    def forward(self, x: Tensor) -> Tensor:
        """(edges, heads, before) → (edges, heads, after)"""
        return torch.einsum("ehi,hoi->eho", x, self.weight) + self.bias


class CooperativeLayer(nn.Module):
    """Attention among an image's instances, in which geometry shapes weights and messages."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        head_width = 2 * width // HEADS
        self.unary = nn.Linear(width, 2 * width)
        self.pairwise = nn.Linear(2 * width, 2 * width)
        self.attention = LinearPerHead(3 * head_width, 1)
        self.message = LinearPerHead(head_width, head_width)
        self.aggregate = nn.Linear(2 * width, width)
        self.dropout, self.norm = nn.Dropout(dropout), nn.LayerNorm(width)
        self.feed_forward = FeedForward(width, dropout, bert_ratio=4)

    def forward(self, instances: Tensor, edges: Tensor, spatial: Tensor) -> Tensor:
        """(N, d), (edges, 2) sender and receiver, (edges, 2d) → (N, d)"""
        sender, receiver = edges.T
        unary = self.unary(instances).relu().unflatten(1, (HEADS, -1))
        pairwise = self.pairwise(spatial).relu().unflatten(1, (HEADS, -1))
        logits = self.attention(torch.cat([unary[sender], unary[receiver], pairwise], 2))
        weights = softmax(logits, receiver, num_nodes=len(instances))
        messages = (weights * self.message(unary[sender] * pairwise)).flatten(1)
        received = self.aggregate(scatter(messages, receiver, dim_size=len(instances)).relu())
        return self.feed_forward(self.norm(instances + self.dropout(received)))


class UptHead(Head):
    def __init__(self, options: Upt, inputs: HeadInputs) -> None:
        super().__init__(inputs.vocabulary, options)
        width, dropout = options.width, options.dropout
        self.instances = Instances(inputs, width)
        self.spatial = SpatialFeatures(2 * width)
        self.cooperative = nn.ModuleList(CooperativeLayer(width, dropout) for _ in range(2))
        self.fusion = PairWithScene(2 * width, inputs.map_channels, 2 * width)
        self.competitive = SelfAttention(4 * width, 0, dropout)
        self.feed_forward = FeedForward(4 * width, dropout, bert_ratio=2)
        self.classifier = nn.Linear(4 * width, len(inputs.vocabulary.verbs))
        for block in self.modules():
            if isinstance(block, FeedForward | SelfAttention):
                block.norm.eps = 1e-12  # BERT's
        if options.weights:
            load_head(self, read_upt(options.weights), inputs.vocabulary, options.weights)

    def forward(self, features: Features) -> Output:
        same_image = features.image[:, None] == features.image  # (N, N)
        edges = same_image.nonzero()
        spatial, instances = self.spatial(features, edges), self.instances(features)
        for layer in self.cooperative:
            instances = layer(instances, edges, spatial)
        edge_of = same_image.flatten().cumsum(0).view_as(same_image) - 1
        of_pairs = spatial[edge_of[features.pairs[:, 0], features.pairs[:, 1]]]
        pairs = self.fusion(ends(instances, features.pairs), of_pairs, features)
        pairs = self.feed_forward(self.competitive(pairs, None, Buckets(features.pair_image)))
        return Output(self.classifier(pairs)[None])
