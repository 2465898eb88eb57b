"""TIN (Li et al., 2019)."""

from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from hoibench.models.head import PrunerHead
from hoibench.models.ican.model import IcanHead, InstanceAttention
from hoibench.models.layers.instances import Instances
from hoibench.models.layers.mlp import classifier, hidden_layers
from hoibench.models.layers.patterns import BoxPattern, PatternNet, pixel_centres
from hoibench.models.tin import Tin, TinPruner
from hoibench.structures.features import Features, HeadInputs, Targets

LIS_TOP = 6
# COCO's joints, two by two: the face, the shoulders and arms, the trunk and legs.
LIMBS = [
    *[(0, 1), (0, 2), (1, 3), (2, 4), (0, 5), (0, 6)],
    *[(5, 6), (5, 7), (7, 9), (6, 8), (8, 10)],
    *[(5, 11), (6, 12), (11, 13), (13, 15), (12, 14), (14, 16)],
]


class TinHead(IcanHead):
    def __init__(self, options: Tin, inputs: HeadInputs) -> None:
        super().__init__(options, inputs)
        self.k, self.w = options.lis_k, options.lis_w

    def scores(self, features: Features) -> Tensor:
        suppressed = LIS_TOP * (self.w * features.scores - self.k).sigmoid()
        return super().scores(replace(features, scores=suppressed))


def draw_skeletons(features: Features, size: int) -> Tensor:
    """(P, 1, size, size) the human's limbs in the box pattern's frame, each in its own grey."""
    assert features.keypoints is not None
    centres, pixel = pixel_centres(features, size)
    joints = features.keypoints[features.pairs[:, 0]]  # (P, 17, 3)
    x, y, visible = joints.permute(2, 1, 0)[..., None, None]  # (17, P, 1, 1) each
    picture = joints.new_zeros(len(joints), size, size)
    for number, (a, b) in enumerate(LIMBS):
        dx, dy = x[b] - x[a], y[b] - y[a]
        right, down = centres[:, 0, None, :] - x[a], centres[:, 1, :, None] - y[a]
        along = ((right * dx + down * dy) / (dx**2 + dy**2).clamp(min=1e-6)).clamp(0, 1)
        on_limb = (right - along * dx).hypot(down - along * dy) < pixel[:, None, None]
        picture.masked_fill_(on_limb & (visible[a] * visible[b] > 0), 0.15 + 0.05 * number)
    return picture[:, None]


class Interactiveness(PrunerHead):
    def __init__(self, options: TinPruner, inputs: HeadInputs) -> None:
        super().__init__(inputs.vocabulary, options)
        width, dropout, self.size = options.width, options.dropout, options.pattern_size
        given = inputs.appearance_width or width
        self.instances = Instances(inputs, given)
        self.human_attention = InstanceAttention(given, inputs.map_channels, width)
        self.object_attention = InstanceAttention(given, inputs.map_channels, width)
        self.pattern = BoxPattern(width, self.size)
        self.skeleton = PatternNet((1, width // 32, max(1, width // 64)), self.size)
        attended = self.human_attention.width
        self.human = hidden_layers(
            attended + self.pattern.width + self.skeleton.width, width, dropout=dropout
        )
        self.object = hidden_layers(attended, width, dropout=dropout)
        self.classifier: nn.Module = classifier(2 * width, width, 2, dropout=dropout)

    def forward(self, features: Features) -> Tensor:
        """(P, 2) separate logits of "interactive" and of "not interactive"."""
        appearance = self.instances(features)
        human = [
            self.human_attention(appearance, features)[features.pairs[:, 0]],
            self.pattern(features),
            self.skeleton(draw_skeletons(features, self.size)),
        ]
        obj = self.object(self.object_attention(appearance, features))[features.pairs[:, 1]]
        return self.classifier(torch.cat([self.human(torch.cat(human, 1)), obj], 1))

    def losses(self, features: Features, targets: Targets) -> dict[str, Tensor]:
        true = self.is_true(targets.verbs)
        labels = torch.stack([true, ~true], 1).float()
        loss = binary_cross_entropy_with_logits(self(features), labels, reduction="sum")
        return {"interactiveness": loss / (2 * sum(map(len, targets.batch)))}

    def scores(self, features: Features) -> Tensor:
        # Below 0.1 exactly where "interactive" is below 0.1 and "not interactive" above 0.9.
        yes, no = self(features).T
        return torch.maximum(yes, -no).sigmoid()
