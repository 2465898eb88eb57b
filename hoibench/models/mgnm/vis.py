"""Variational information squeezing (Eq. 11 to 16)."""

import torch
from torch import Tensor, nn


class Vis(nn.Module):
    def __init__(self, clip_width: int, width: int) -> None:
        super().__init__()
        self.mlp = nn.Sequential(
            nn.Linear(clip_width, 2 * width), nn.ReLU(), nn.Linear(2 * width, 2 * width)
        )

    def forward(self, embedding: Tensor) -> tuple[Tensor, Tensor]:
        """(B, E) → the refined (B, d) feature and its (B,) KL divergence from N(0, I)."""
        mean, log_variance = self.mlp(embedding).chunk(2, -1)  # Eq. 13
        kl = -0.5 * (1 + log_variance - mean.square() - log_variance.exp()).sum(-1)  # Eq. 15
        if not self.training:
            return mean, kl
        return mean + (log_variance / 2).exp() * torch.randn_like(mean), kl  # Eq. 16
