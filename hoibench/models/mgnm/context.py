"""CLIP's features → the M̃ of the visual, textual and interaction stages."""

import math

import torch
from torch import Tensor, nn

from hoibench.models.mgnm import Mgnm
from hoibench.models.mgnm.vis import Vis
from hoibench.structures.features import Features, HeadInputs

BOTTLENECK = 64


class Adapter(nn.Module):
    """A residual bottleneck that starts as the identity."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.down = nn.Linear(width, BOTTLENECK)
        self.up = nn.Linear(BOTTLENECK, width)
        self.scale = nn.Parameter(torch.ones(width))
        nn.init.zeros_(self.up.weight)
        nn.init.zeros_(self.up.bias)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.scale * self.up(self.down(x).relu())


class Context(nn.Module):
    def __init__(self, options: Mgnm, inputs: HeadInputs) -> None:
        super().__init__()
        self.stages = [
            name for name in ("visual", "textual", "interaction") if getattr(options, name)
        ]
        # CLIP's embeddings have length 1. This gives their entries the nodes' unit scale.
        self.gain = math.sqrt(inputs.clip_width)
        self.tower = inputs.clip_tower if options.adapter == "blocks" else None
        if options.visual and self.tower:
            self.block_adapters = nn.ModuleList(
                Adapter(self.tower.width) for _ in range(self.tower.blocks)
            )
        elif options.visual:
            self.output_adapter = Adapter(inputs.clip_width)
        self.refine = nn.ModuleDict()
        for stage in self.stages:
            squeezed = options.vis and stage != "textual"
            self.refine[stage] = (Vis if squeezed else nn.Linear)(inputs.clip_width, options.width)

    def forward(self, features: Features) -> tuple[dict[str, Tensor], list[Tensor]]:
        """Stage → (N, d), and the (B,) KL divergence of each VIS."""
        context, divergences = {}, []
        for stage, refine in self.refine.items():
            refined = refine(self.embedding(stage, features))
            if isinstance(refine, Vis):
                refined, kl = refined
                divergences.append(kl)
            context[stage] = refined[features.labels if stage == "textual" else features.image]
        return context, divergences

    def embedding(self, stage: str, features: Features) -> Tensor:
        """The paper's V (B, E), T (O, E) or I (B, E)."""
        if stage != "visual":
            text = features.object_text if stage == "textual" else features.scene_text
            assert text is not None
            return self.gain * text
        if self.tower:
            assert features.clip_pixels is not None
            return self.gain * self.tower(features.clip_pixels, list(self.block_adapters))
        assert features.clip_image is not None
        return self.output_adapter(self.gain * features.clip_image)
