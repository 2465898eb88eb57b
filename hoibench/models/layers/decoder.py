"""PViC's box encoder, feature head and decoder. Instances are d wide."""

import torch
from torch import Tensor, nn
from torchvision.models.swin_transformer import SwinTransformerBlockV2

from hoibench.models.layers.attention import (
    HEADS,
    Buckets,
    CrossAttention,
    FeedForward,
    Memory,
    SelfAttention,
)
from hoibench.models.layers.maps import map_grid
from hoibench.models.layers.positions import CentreEmbedding, embed_boxes, embed_points
from hoibench.structures.features import Features


class BoxEncoder(nn.Module):
    """Self-attention among the instances of an image."""

    def __init__(self, width: int, dropout: float, layers: int = 2) -> None:
        super().__init__()
        self.attention = nn.ModuleList(
            SelfAttention(width, 2 * width, dropout) for _ in range(layers)
        )
        self.feed_forward = nn.ModuleList(FeedForward(width, dropout) for _ in range(layers))

    def forward(self, instances: Tensor, features: Features) -> Tensor:
        """(N, d) → (N, d)"""
        position, layout = embed_boxes(features, instances.shape[1]), Buckets(features.image)
        for attention, feed_forward in zip(self.attention, self.feed_forward, strict=True):
            instances = feed_forward(attention(instances, position, layout))
        return instances


class FeatureHead(nn.Module):
    """The backbone's last map → the decoder's keys and values."""

    def __init__(self, channels: int, width: int, stochastic_depth: float) -> None:
        super().__init__()
        self.reduce = nn.Conv2d(channels, width, 1)
        self.smooth = nn.Conv2d(width, width, 3, padding=1)
        self.block = SwinTransformerBlockV2(
            width, HEADS, [8, 8], shift_size=[0, 0], stochastic_depth_prob=stochastic_depth
        )

    def forward(self, features: Features) -> Memory:
        maps, (points, present) = features.feature_map, map_grid(features)
        # The convolution and the windows pad a lone image with zeros. Keeping the batch's padding
        # at zero therefore gives each image the result it would have alone.
        maps = self.reduce(maps) * present[:, None]
        maps = self.smooth(maps) * present[:, None]
        content = self.block(maps.permute(0, 2, 3, 1)).flatten(1, 2)
        position = embed_points(points.flatten(1, 2), content.shape[-1]).flatten(2)
        return Memory(content, position, present.flatten(1), (maps.shape[2], maps.shape[3]))


class PairDecoder(nn.Module):
    """Pairs attend to each other and, where the detector gives one, to the feature map."""

    def __init__(
        self, width: int, pair_width: int, map_channels: int, layers: int, dropout: float
    ) -> None:
        super().__init__()
        self.self_attention = nn.ModuleList()
        self.cross_attention = nn.ModuleList()
        self.feed_forward = nn.ModuleList()
        for _ in range(layers):
            self.self_attention.append(SelfAttention(pair_width, 4 * width, dropout))
            if map_channels:
                self.cross_attention.append(CrossAttention(pair_width, 2 * width, width, dropout))
            self.feed_forward.append(FeedForward(pair_width, dropout))
        for weight in self.parameters():
            if weight.dim() > 1:
                nn.init.xavier_uniform_(weight)
        self.norm = nn.LayerNorm(pair_width)
        if map_channels:
            self.feature_head = FeatureHead(map_channels, width, 0.164 if dropout else 0.0)
            self.centres = CentreEmbedding(width)

    def forward(self, pairs: Tensor, instances: Tensor, features: Features) -> Tensor:
        """(P, pair_width) queries and (N, d) instances → (layers, P, pair_width)"""
        layout = Buckets(features.pair_image)
        boxes = embed_boxes(features, instances.shape[1])[features.pairs].flatten(1)
        if self.cross_attention:
            memory = self.feature_head(features)
            centres = self.centres(features, instances)[features.pairs].flatten(1)
        outputs = []
        for layer, self_attention in enumerate(self.self_attention):
            pairs = self_attention(pairs, boxes, layout)
            if self.cross_attention:
                pairs = self.cross_attention[layer](pairs, centres, layout, memory)
            pairs = self.feed_forward[layer](pairs)
            outputs.append(pairs)
        return self.norm(torch.stack(outputs))
