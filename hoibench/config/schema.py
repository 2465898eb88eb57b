"""The options of a row and of a sweep."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from hoibench.components import Clip, Component, Dataset, Detector, Model, Pose, Pruner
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

    def unused(self, needs: Needs) -> set[str]:
        unused = set()
        if self.lr_drop_after >= self.epochs or self.lr_drop_factor == 1:
            unused |= {"lr_drop_after", "lr_drop_factor"}
        if (self.micro_batch or self.batch_size) >= self.batch_size:
            unused.add("micro_batch")
        return unused


class Runtime(Options):
    """Where the sweep runs."""

    device: str = Field("auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    """`cpu`, `cuda` or `cuda:N`; `auto` takes CUDA where there is a GPU."""
    workers: int = Field(4, ge=1, le=256)
    """Threads that read and augment images."""


class RowConfig(Options):
    """Everything that, with a seed, decides a result."""

    test_time = frozenset({"pruner"})

    dataset: Dataset
    # A default is a name, which Component.parse turns into the component.
    detector: Detector = Field("detr-r50")  # type: ignore[assignment]
    clip: Clip = Field("vit-b-16")  # type: ignore[assignment]
    pose: Pose = Field("none")  # type: ignore[assignment]
    model: Model = Field("mgnm")  # type: ignore[assignment]
    pruner: Pruner = Field("none")  # type: ignore[assignment]
    train: Train = Train()

    @model_validator(mode="after")
    def _has_pose(self) -> Self:
        if self.needs() & Needs.KEYPOINTS and self.pose.name == "none":
            raise ValueError("The model or the pruner reads keypoints, so 'pose' must be set")
        return self

    def needs(self, training: bool = False) -> Needs:
        needs = self.model.needs() | self.detector.needs()
        if not training:
            needs |= self.pruner.needs()
        if needs & Needs.KEYPOINTS:
            needs |= self.pose.needs()
        return needs | Needs.PIXELS if needs & Needs.FROM_PIXELS else needs

    def unused(self, needs: Needs) -> set[str]:
        wanted = {"clip": Needs.CLIP, "pose": Needs.KEYPOINTS}
        return {extractor for extractor, outputs in wanted.items() if not needs & outputs}

    def components(self, training: bool = False) -> Iterator[Component]:
        """The components in effect, nested ones included."""
        needs = self.needs(training)
        pending: list[Options] = [self]
        while pending:
            options = pending.pop(0)
            if isinstance(options, Component):
                yield options
            values = (value for _, value in options.in_effect(needs, training))
            pending += [value for value in values if isinstance(value, Options)]


class SweepOptions(Options):
    """The keys of a sweep that are not a row's."""

    name: str = Field(min_length=1)
    """Title of the report, and name of the output folder. Defaults to the file's name."""
    description: str = ""
    """A paragraph for the top of the report."""
    baseline: str = Field("baseline", min_length=1)
    """Name of the first row."""
    seeds: list[Annotated[int, Field(ge=0)]] = Field([0], min_length=1)
    """Every row is trained once with each."""
    variants: dict[str, Any] | None = None
    """Row name → its changes to the baseline."""
    grid: dict[str, Any] | None = None
    """Option → values; one more row for each combination."""
    plugins: list[Path] = Field([])
    """Python files that register components."""
    runtime: Runtime = Runtime()
    """See `hoibench list runtime`."""

    @field_validator("seeds")
    @classmethod
    def _distinct(cls, seeds: list[int]) -> list[int]:
        if len(set(seeds)) < len(seeds):
            raise ValueError("A repeated seed would understate the deviation")
        return seeds
