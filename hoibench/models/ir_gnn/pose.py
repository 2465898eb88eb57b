"""IR-GNN's human posture module (Eq. 1 and 2)."""

from torch import Tensor, nn
from torch.nn.functional import batch_norm

from hoibench.models.layers.spatial import centres_and_sizes
from hoibench.structures.features import Features


def relative_joints(features: Features) -> tuple[Tensor, Tensor]:
    """(P, 17, 2) each joint's offset from the object's centre (Eq. 1), and a (P, 17) mask."""
    assert features.keypoints is not None
    human, obj = features.pairs.T
    joints, centres = features.keypoints[human], centres_and_sizes(features.boxes[obj])[0]
    offsets = (joints[..., :2] - centres[:, None]) / features.sizes[features.pair_image, None]
    return offsets, joints[..., 2] > 0


class _BatchNorm(nn.BatchNorm1d):
    """Falls back on its running statistics where a batch has fewer than two joints."""

    def forward(self, input: Tensor) -> Tensor:
        statistics = self.running_mean, self.running_var
        return batch_norm(
            input, *statistics, self.weight, self.bias, self.training and len(input) > 1
        )


class RelativePose(nn.Module):
    width = 17 * 64

    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.mlp = nn.Sequential()
        for before, after in ((2, 128), (128, 64)):
            self.mlp.extend(
                [nn.Linear(before, after), _BatchNorm(after), nn.ReLU(), nn.Dropout(dropout)]
            )

    def forward(self, features: Features) -> Tensor:
        """(P, 17 · 64), with zeros for a missing joint."""
        offsets, visible = relative_joints(features)
        embedded = offsets.new_zeros(*visible.shape, 64)
        embedded[visible] = self.mlp(offsets[visible])
        return embedded.flatten(1)
