"""How a head or a pruner is trained."""

from typing import Any

from pydantic import Field

from hoibench.options import Needs, Options


class Augment(Options):
    """Training augmentation. `augment: off` switches all four off."""

    flip: bool = True
    """Mirror half of the images."""
    colour: bool = True
    """Jitter brightness, contrast and saturation by up to 40%."""
    crop: bool = True
    """Cut a random window out of half of the images."""
    resize: bool = True
    """Draw the short side from 60% to 100% of the detector's `image_size`."""

    @classmethod
    def parse(cls, value: Any, default: Any) -> Any:
        if isinstance(value, dict) and "name" in value:  # `augment: off`, then a dotted key
            return cls.parse(value["name"], default) | {k: value[k] for k in value if k != "name"}
        if isinstance(value, dict):
            return value | {k: on for k, on in default if k not in value}
        if str(value).lower() in ("on", "off", "true", "false", "yes", "no"):
            return dict.fromkeys(cls.model_fields, value)
        return value

    def unused(self, needs: Needs) -> set[str]:
        return set() if needs & Needs.PIXELS else {"colour"}


class Train(Options):
    """The recipe. The defaults are MGNM's."""

    epochs: int = Field(30, ge=1)
    """Passes over the training images."""
    batch_size: int = Field(16, ge=1)
    """Images in one optimiser step."""
    micro_batch: int | None = Field(None, ge=1)
    """Most images in one forward pass. Halved by itself when a GPU runs out of memory."""
    lr: float = Field(1e-4, gt=0)
    """AdamW's learning rate."""
    lr_drop_after: int = Field(20, ge=0)
    """Epochs at the full rate."""
    lr_drop_factor: float = Field(0.2, gt=0, le=1)
    """What the rate is multiplied by after them."""
    weight_decay: float = Field(1e-4, ge=0)
    """AdamW's weight decay."""
    max_grad_norm: float = Field(0.1, ge=0)
    """The gradient's norm is clipped to this; 0 for no clipping."""
    augment: Augment = Augment()
    """`on`, `off`, or single switches: flip, colour, crop, resize."""
    cached_views: int | None = Field(None, ge=1)
    """Train on only this many augmentations of each image, whose features are then cached."""

    @classmethod
    def parse(cls, value: Any, default: Any) -> Any:
        """What is not given stays as in the field's own recipe."""
        if isinstance(value, dict):
            augment = (
                {"augment": Augment.parse(value["augment"], default.augment)}
                if "augment" in value
                else {}
            )
            return value | augment | {key: kept for key, kept in default if key not in value}
        return value

    def unused(self, needs: Needs) -> set[str]:
        unused = set()
        if self.lr_drop_after >= self.epochs or self.lr_drop_factor == 1:
            unused |= {"lr_drop_after", "lr_drop_factor"}
        if (self.micro_batch or self.batch_size) >= self.batch_size:
            unused.add("micro_batch")
        if not any(self.augment.settings(needs).values()):
            unused.add("cached_views")
        return unused
