"""MGNM's options, and those of its two kinds of message passing. The network is in model.py."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from hoibench.components import MessagePassing
from hoibench.models.options import FocalModel
from hoibench.options import Needs

if TYPE_CHECKING:
    from torch import nn

    from hoibench.models.head import Head
    from hoibench.structures.features import HeadInputs


class Mgnm(FocalModel):
    """Multimodal graph network modelling, with PDE diffusion and VIS."""

    spatial: bool = True
    """Use the boxes' geometry in the pairs and the adjacency (Eq. 1 and 2)."""
    visual: bool = True
    """Pass on CLIP's embedding of the image (Eq. 3)."""
    textual: bool = True
    """Pass on CLIP's embedding of each instance's class (Eq. 4)."""
    interaction: bool = True
    """Pass on CLIP's embedding of a prompt that lists the image's objects (Eq. 5)."""
    vis: bool = True
    """Squeeze the visual and interaction embeddings (Eq. 11 to 16); off is a linear layer."""
    message_passing: MessagePassing = Field("pde")  # type: ignore[assignment]
    """How each stage updates the nodes; see `hoibench list message_passing`."""
    timesteps: int = Field(2, ge=1, le=100)
    """Rounds through the stages, T."""
    adapter: Literal["output", "blocks"] = "output"
    """Where CLIP's adapter sits: on the image embedding, or before each block of the tower."""
    beta: float = Field(0.01, ge=0)
    """Weight of VIS's KL term, β."""
    width: int = Field(256, ge=8, le=4096, multiple_of=8)
    """Width of a node, d. Pairs and the decoder are twice as wide."""
    decoder_layers: int = Field(2, ge=1, le=24)
    """Layers of the transformer decoder."""
    box_encoder: bool = False
    """Run PViC's two self-attention layers over the instances first."""
    dropout: float = Field(0.1, ge=0, lt=1)
    """Dropout in the transformer layers. 0 also ends the feature head's stochastic depth."""

    def needs(self) -> Needs:
        needs = Needs.FEATURE_MAP
        if self.visual:
            needs |= Needs.CLIP_TOWER if self.adapter == "blocks" else Needs.CLIP_IMAGE
        if self.textual:
            needs |= Needs.OBJECT_TEXT
        if self.interaction:
            needs |= Needs.SCENE_TEXT
        return needs

    def unused(self, needs: Needs) -> set[str]:
        squeezable = self.visual or self.interaction
        matters = {
            "adapter": self.visual,
            "vis": squeezable,
            "beta": squeezable and self.vis,
            "message_passing": squeezable or self.textual,
        }
        return {option for option in matters if not matters[option]}

    def build(self, inputs: HeadInputs) -> Head:
        from hoibench.models.mgnm.model import MgnmHead

        return MgnmHead(self, inputs)


class Pde(MessagePassing):
    """One Euler step of MGNM's graph diffusion (Eq. 7 to 10)."""

    tau: float = Field(0.1, gt=0, lt=1)
    """Starting value of τ, the step along the graph."""
    gamma: float = Field(0.1, gt=0, lt=1)
    """Starting value of γ, the step towards the stage's CLIP feature."""

    def build(self, width: int) -> nn.Module:
        from hoibench.models.mgnm.message_passing import PdeDiffusion

        return PdeDiffusion(self.tau, self.gamma)


class Mlp(MessagePassing):
    """SCG's learned messages: the "w/o PDE diffusion" row of MGNM's Table II."""

    def build(self, width: int) -> nn.Module:
        from hoibench.models.mgnm.message_passing import MlpMessages

        return MlpMessages(width)
