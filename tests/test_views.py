import numpy as np
import pytest
from builders import hicodet, write_json
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from hoibench import UserError
from hoibench.data.annotation_files import read_annotations
from hoibench.data.views import Transform, make_view
from hoibench.recipe import Augment
from hoibench.structures.annotations import Split

HUMAN, LEFT, RIGHT = (41, 21, 60, 70), (1, 1, 8, 12), (91, 61, 100, 80)
PAIRS = [(HUMAN, LEFT, "ball", "hold"), (HUMAN, RIGHT, "dining_table", "kick")]


@pytest.fixture(scope="module")
def split(tmp_path_factory):
    """Each object class is painted in its own channel."""
    folder = tmp_path_factory.mktemp("views")
    image = Image.new("RGB", (100, 80))
    for box, colour in zip((HUMAN, LEFT, RIGHT), ("#f00", "#0f0", "#00f"), strict=True):
        ImageDraw.Draw(image).rectangle([edge - 1 for edge in box], colour)
    image.save(folder / "a.png")
    return Split(
        "a", read_annotations(write_json(folder / "a.json", hicodet({"a.png": PAIRS}))), folder
    )


@given(st.integers(0, 10_000))
def test_boxes_and_pairs_follow_the_pixels(split, seed):
    transform = Transform.draw(Augment(colour=False), seed, 0, 0)
    view = make_view(split, 0, transform, 200, with_pixels=True)
    labels, vocabulary = view.labels, split.annotations.vocabulary
    assert view.pixels.size == labels.size
    for obj, channel in enumerate(view.pixels.split()):
        painted = channel.point(lambda value: 255 * (value > 127)).getbbox()
        boxes = labels.boxes[labels.objects == obj]
        if painted and len(boxes):
            assert boxes[0] == pytest.approx(painted, abs=2)
        elif painted:
            assert min(painted[2] - painted[0], painted[3] - painted[1]) <= 1
        else:
            assert (boxes[:, 2:] - boxes[:, :2]).min(1).max(initial=0) < 3
    assert (labels.objects[labels.pairs[:, 0]] == vocabulary.person).all()
    assert (labels.objects[labels.pairs[:, 1]] == vocabulary.class_objects[labels.classes]).all()
    whole = [obj for obj in (1, 2) if {0, obj} <= set(labels.objects)]
    assert vocabulary.class_objects[labels.classes].tolist() == whole
    assert np.array_equal(make_view(split, 0, transform, 200, False).labels.boxes, labels.boxes)


def test_the_recipes_odds_and_sizes():
    draws = [Transform.draw(Augment(), 0, 0, image) for image in range(2000)]
    assert np.mean([one.flip for one in draws]) == pytest.approx(0.5, abs=0.04)
    assert np.mean([bool(one.crop) for one in draws]) == pytest.approx(0.5, abs=0.04)
    assert {one.short_side for one in draws} == set(range(480, 801, 32))
    factors = [factor for one in draws for _, factor in one.jitter]
    assert (min(factors), max(factors)) == pytest.approx((0.6, 1.4), abs=0.01)


@pytest.mark.parametrize(("stored", "shown"), [((640, 480), (1066, 800)), ((20, 100), (267, 1335))])
def test_the_test_size(tmp_path, stored, shown):
    document = hicodet({"a.png": []}) | {"size": [stored]}
    split = Split("a", read_annotations(write_json(tmp_path / "a.json", document)), None)
    assert make_view(split, 0, Transform(), 800, False).labels.size == shown


def test_an_image_of_another_size_than_annotated_is_refused(split, tmp_path):
    Image.new("RGB", (80, 100)).save(tmp_path / "a.png")
    with pytest.raises(UserError, match=r"a\.png: the image is 80×100"):
        make_view(Split("a", split.annotations, tmp_path), 0, Transform(), 64, True)


def test_sixteen_bit_grey_keeps_its_shade(split, tmp_path):
    Image.fromarray(np.full((80, 100), 2**15, np.uint16)).save(tmp_path / "a.png")
    view = make_view(Split("a", split.annotations, tmp_path), 0, Transform(), 64, True)
    assert view.pixels.getpixel((0, 0)) == (128, 128, 128)
