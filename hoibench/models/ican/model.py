"""iCAN (Gao et al., 2018)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from hoibench.models.head import StreamHead, prior
from hoibench.models.layers.attention import Buckets
from hoibench.models.layers.instances import Instances
from hoibench.models.layers.maps import map_grid
from hoibench.models.layers.mlp import classifier
from hoibench.models.layers.patterns import BoxPattern
from hoibench.models.options import PatternOptions
from hoibench.structures.features import Features, HeadInputs


class InstanceAttention(nn.Module):
    """An instance's appearance, then what it attends to in the map, if there is one."""

    def __init__(self, appearance_width: int, map_channels: int, width: int) -> None:
        super().__init__()
        self.width = appearance_width + (width if map_channels else 0)
        if map_channels:
            self.query = nn.Linear(appearance_width, width // 2)
            self.key_and_value = nn.Linear(map_channels, width)
            self.output = nn.Linear(width // 2, width)

    def forward(self, appearance: Tensor, features: Features) -> Tensor:
        """(N, D) → (N, self.width)"""
        if features.feature_map is None:
            return appearance
        query, layout = self.query(appearance).relu(), Buckets(features.image)
        cells = self.key_and_value(features.feature_map.flatten(2).mT).relu()  # (B, S, width)
        present, mixed = map_grid(features)[1].flatten(1)[:, None], []
        for bucket in layout.buckets:
            key, value = cells[bucket.images].chunk(2, -1)
            mask, mean = present[bucket.images], 1 / query.shape[1]  # the logit is a channel mean
            mixed.append(
                scaled_dot_product_attention(bucket.gather(query), key, value, mask, scale=mean)
            )
        return torch.cat([appearance, self.output(layout.flatten(mixed)).relu()], 1)


class IcanHead(StreamHead):
    positives_only = ("human", "object")

    def __init__(self, options: PatternOptions, inputs: HeadInputs) -> None:
        super().__init__(inputs.vocabulary)
        width, verbs = options.width, len(inputs.vocabulary.verbs)
        given = inputs.appearance_width or width
        self.instances = Instances(inputs, given)
        self.human_attention = InstanceAttention(given, inputs.map_channels, width)
        self.object_attention = InstanceAttention(given, inputs.map_channels, width)
        self.pattern = BoxPattern(width, options.pattern_size)
        self.human, self.object, self.spatial = (
            classifier(first, width, width, verbs, dropout=options.dropout)
            for first in (*[self.human_attention.width] * 2, given + self.pattern.width)
        )

    def forward(self, features: Features) -> dict[str, Tensor]:
        human, obj = features.pairs.T
        appearance = self.instances(features)
        return {
            "human": self.human(self.human_attention(appearance, features))[human],
            "object": self.object(self.object_attention(appearance, features))[obj],
            "spatial": self.spatial(torch.cat([appearance[human], self.pattern(features)], 1)),
        }

    def scores(self, features: Features) -> Tensor:
        human, obj, spatial = (logits.sigmoid() for logits in self(features).values())
        return prior(features)[:, None] * (human + obj) * spatial
