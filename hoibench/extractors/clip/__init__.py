"""CLIP through open_clip."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from hoibench.components import Clip
from hoibench.errors import suggest
from hoibench.options import Needs
from hoibench.resources import HubFile, Resource, fetch

if TYPE_CHECKING:
    from torch import device

    from hoibench.structures.features import ClipEncoder

# open_clip knows these too, but asking it would import torch before a sweep is even checked.
OPENAI_REPOSITORIES = {
    "ViT-B-32": "timm/vit_base_patch32_clip_224.openai",
    "ViT-B-16": "timm/vit_base_patch16_clip_224.openai",
    "ViT-L-14": "timm/vit_large_patch14_clip_224.openai",
    "ViT-L-14-336": "timm/vit_large_patch14_clip_336.openai",
}


class OpenClip(Clip):
    """Any model that open_clip has, by its architecture and the tag of its weights."""

    architecture: str
    """open_clip's name for the model, such as ViT-B-16."""
    pretrained: str = "openai"
    """open_clip's tag for the weights, such as laion2b_s34b_b88k."""
    weights: Path | None = None
    """A file to use in place of the tag's. The tag still sets activation and normalisation."""

    def resources(self, needs: Needs) -> Iterator[tuple[str, Resource]]:
        yield "weights", self._weights()

    def build(self, device: device) -> ClipEncoder:
        from hoibench.extractors.clip.encoder import OpenClipEncoder

        return OpenClipEncoder(self.architecture, self.pretrained, fetch(self._weights()), device)

    def _weights(self) -> Resource:
        if self.pretrained == "openai" and self.architecture in OPENAI_REPOSITORIES:
            location = OPENAI_REPOSITORIES[self.architecture] + "/"
        else:
            location = self._ask_open_clip()
        if self.weights:
            return self.weights
        if not location:
            raise self.mistake("pretrained", "These weights are not on the hub: give 'weights'.")
        repository, _, filename = location.rpartition("/")
        return HubFile(repository, filename or "open_clip_model.safetensors")

    def _ask_open_clip(self) -> str:
        import open_clip

        if self.architecture not in open_clip.list_models():
            hint = suggest(self.architecture, open_clip.list_models())
            raise self.mistake("architecture", f"open_clip has no '{self.architecture}'. {hint}")
        if not (tag := open_clip.get_pretrained_cfg(self.architecture, self.pretrained)):
            hint = suggest(
                self.pretrained, open_clip.list_pretrained_tags_by_model(self.architecture)
            )
            raise self.mistake(
                "pretrained", f"{self.architecture} has no '{self.pretrained}'. {hint}"
            )
        return tag["hf_hub"]
