"""An image and its labels → the view that the extractors see."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance

from hoibench.data.images import read_image, to_rgb
from hoibench.errors import UserError
from hoibench.recipe import Augment
from hoibench.structures.annotations import ImageLabels, Split, View

# DETR's recipe. Its sizes are for a test size of 800, and scale with `detector.image_size`.
RECIPE_SIZE = 800
LONGEST_SIDE = 1333
SHORT_SIDES = range(480, 801, 32)
SHORT_SIDES_BEFORE_CROP = (400, 500, 600)
CROP_SIDES = (384, 600)
JITTER = 0.4
ENHANCERS = (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color)


@dataclass(frozen=True)
class Transform:
    """The random choices for one view. The default is the test view."""

    flip: bool = False
    jitter: tuple[tuple[int, float], ...] = ()  # index into ENHANCERS and its factor, in order
    crop: tuple[float, ...] = ()  # short side first, then width, height, left, top within 0 to 1
    short_side: int = RECIPE_SIZE

    @classmethod
    def draw(cls, augment: Augment, seed: int, epoch: int, image: int) -> "Transform":
        # Every number is drawn whatever is switched on, so that one switch moves no other choice.
        random = np.random.default_rng([seed, epoch, image])
        flips, crops, before_crop, side, *rest = random.random(14).tolist()
        order = sorted(range(3), key=rest[:3].__getitem__)
        jitter = tuple((index, 1 + JITTER * (2 * rest[3 + index] - 1)) for index in order)
        crop = (SHORT_SIDES_BEFORE_CROP[int(before_crop * len(SHORT_SIDES_BEFORE_CROP))], *rest[6:])
        return cls(
            flip=augment.flip and flips < 0.5,
            jitter=jitter if augment.colour else (),
            crop=crop if augment.crop and crops < 0.5 else (),
            short_side=SHORT_SIDES[int(side * len(SHORT_SIDES))] if augment.resize else RECIPE_SIZE,
        )


def make_view(
    split: Split, index: int, transform: Transform, image_size: int, with_pixels: bool
) -> View:
    labels = split.annotations.images[index]
    pixels = load_image(split, labels) if with_pixels else None
    size = pixels.size if pixels is not None else labels.size or _extent(labels)
    view = View(replace(labels, size=size), pixels, size)
    scale = image_size / RECIPE_SIZE
    if transform.flip:
        view = _flip(view)
    for enhancer, factor in transform.jitter:
        if view.pixels is not None:
            view = replace(view, pixels=ENHANCERS[enhancer](view.pixels).enhance(factor))
    if transform.crop:
        short_side, *window = transform.crop
        # The limit on the long side only keeps a very thin image from growing without bound.
        view = _crop(_resize(view, short_side * scale, 8 * image_size), window, scale)
    resized = _resize(view, transform.short_side * scale, LONGEST_SIDE * scale)
    return replace(resized, unresized=view.pixels, zoom=transform.short_side * scale / RECIPE_SIZE)


def _extent(labels: ImageLabels) -> tuple[int, int]:
    """Stands for the size of an image that is not read and whose annotation gives none."""
    width, height = np.ceil(labels.boxes[:, 2:].max(0, initial=1)).astype(int).tolist()
    return width, height


def load_image(split: Split, labels: ImageLabels) -> Image.Image:
    if isinstance(split.images, Path):
        source, image = (
            split.images / labels.name,
            read_image(split.images / labels.name, split.upright),
        )
    else:
        assert split.images is not None
        source, image = Path(labels.name), to_rgb(split.images(labels.name))
    if len(labels.boxes) and labels.size and image.size != labels.size:
        raise UserError(
            f"{source}: the image is {image.width}×{image.height}, but its annotation says "
            f"{labels.size[0]}×{labels.size[1]}."
        )
    return image


def _flip(view: View) -> View:
    boxes = view.labels.boxes.copy()
    boxes[:, [0, 2]] = view.size[0] - boxes[:, [2, 0]]
    pixels = view.pixels and view.pixels.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    return view.moved(replace(view.labels, boxes=boxes), pixels, (-1, 1), (view.size[0], 0))


def _resize(view: View, short_side: float, longest_side: float) -> View:
    width, height = view.size
    least, most = sorted((width, height))
    # Rounded as DETR rounds: one pixel more or less visibly moves its small boxes.
    short = max(1, round(min(short_side, longest_side * least / most)))
    long = min(short * most // least, round(2 * longest_side))  # a line of pixels is squeezed
    size = (short, long) if width < height else (long, short)
    scale = (size[0] / width, size[1] / height)
    boxes = view.labels.boxes * (scale * 2)
    pixels = view.pixels and view.pixels.resize(size, Image.Resampling.BILINEAR)
    return view.moved(replace(view.labels, size=size, boxes=boxes), pixels, scale)


def _crop(view: View, window: list[float], scale: float) -> View:
    """Clip the boxes to the window, and drop those outside it with every pair they are in."""
    labels = view.labels
    least, most = (np.minimum(side * scale, view.size) for side in CROP_SIDES)
    size = np.rint(least + (most - least) * window[:2]).astype(int)
    corner = np.rint((view.size - size) * window[2:]).astype(int)
    boxes = (labels.boxes - np.tile(corner, 2)).clip(0, np.tile(size, 2))
    visible = (boxes[:, 2:] > boxes[:, :2]).all(1)
    (left, top), (width, height) = corner.tolist(), size.tolist()
    moved = replace(labels, size=(width, height), boxes=boxes)
    cropped = moved.with_pairs(np.ones(len(labels.pairs), bool), visible)
    pixels = view.pixels and view.pixels.crop((left, top, left + width, top + height))
    return view.moved(cropped, pixels, shift=-corner)
