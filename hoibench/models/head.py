"""What the runner asks of a trainable head: losses in training, scores at test."""

from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from hoibench.models.layers.losses import focal_loss_with_prior
from hoibench.structures.features import Features, Targets
from hoibench.structures.vocabulary import Vocabulary


@dataclass(frozen=True)
class Output:
    logits: Tensor  # (L, P, K): all L layers are trained, and the last one is scored
    penalties: dict[str, Tensor] = field(default_factory=dict)  # further losses, (B,) each


class Head(nn.Module):
    """A subclass defines `forward(features) -> Output`, and may replace either method below."""

    trained_verbs: Tensor  # (O, K)

    def __init__(
        self,
        vocabulary: Vocabulary,
        test_exponent: float = 2.5,
        focal_alpha: float = 0.5,
        focal_gamma: float = 0.1,
    ) -> None:
        super().__init__()
        trained = torch.tensor(vocabulary.trained_verbs)
        self.register_buffer("trained_verbs", trained, persistent=False)
        self.test_exponent = test_exponent
        self.focal_alpha, self.focal_gamma = focal_alpha, focal_gamma

    def losses(self, features: Features, targets: Targets) -> dict[str, Tensor]:
        """Named scalars whose sum is minimised (MGNM Eq. 18 and 19).

        Each is divided by a count of the whole batch, so that a batch's parts add up to it.
        """
        output = self(features)
        pair, verb = self.trained_verbs[features.labels[features.pairs[:, 1]]].nonzero(
            as_tuple=True
        )
        focal = focal_loss_with_prior(
            output.logits[:, pair, verb],
            self.prior(features)[pair],
            targets.verbs[pair, verb],
            self.focal_alpha,
            self.focal_gamma,
        )
        penalties = {name: x.sum() / targets.batch_images for name, x in output.penalties.items()}
        return {"hoi": focal.mean(0).sum() / max(targets.batch_positives, 1), **penalties}

    def scores(self, features: Features) -> Tensor:
        """(P, K) (MGNM Eq. 17). The runner drops the verbs that an object does not take."""
        prior = self.prior(features) ** self.test_exponent
        return prior[:, None] * self(features).logits[-1].sigmoid()

    @staticmethod
    def prior(features: Features) -> Tensor:
        """(P,) the detector's confidence in both boxes."""
        return features.scores[features.pairs].prod(1)
