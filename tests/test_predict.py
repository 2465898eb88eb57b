"""Predicting on pictures of every kind."""

import itertools

import numpy as np
import pandas as pd
import pytest
from builders import write_sweep
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from PIL import Image

import hoibench
from hoibench import UserError
from hoibench.data.prediction_files.table import BOX_COLUMNS, COLUMNS
from hoibench.reporting import overlay

BOXES = [10, 20, 40, 90, 60, 30, 110, 60]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("predict")
    hoibench.run(
        write_sweep(folder, "detector: {name: greys, image_size: 400}"), out=folder / "out"
    )
    return folder / "out" / "baseline" / "seed-0"


@pytest.fixture(scope="module")
def model(run):
    return hoibench.load(run, "cpu")


@pytest.fixture
def picture():
    """To the `greys` detector, black is a person and mid-grey a ball."""
    image = Image.new("RGB", (120, 100), "white")
    image.paste("black", BOXES[:4])
    image.paste((128,) * 3, BOXES[4:])
    return image


def save_turned(image, path):
    tags = Image.Exif()
    tags[274] = 6
    image.rotate(90, expand=True).save(path, exif=tags)


def save_transparent(image, path):
    pixels = np.array(image.convert("RGBA"))
    pixels[pixels[..., 0] == 255] = 0  # black, but not to be seen
    Image.fromarray(pixels).save(path)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("turned.png", save_turned),
        ("clear.png", save_transparent),
        ("grey.png", lambda image, path: image.convert("L").save(path)),
        ("palette.gif", lambda image, path: image.quantize().save(path)),
        ("cmyk.tif", lambda image, path: image.convert("CMYK").save(path)),
        (
            "deep.png",
            lambda image, path: Image.fromarray(257 * np.uint16(image)[..., 0]).save(path),
        ),
    ],
)
def test_each_kind_of_file_gives_the_plain_ones_triplets(model, picture, tmp_path, name, save):
    save(picture, tmp_path / name)
    plain = model.predict(picture)
    assert plain[BOX_COLUMNS].iloc[0].tolist() == pytest.approx(BOXES, abs=1)
    assert_frame_equal(model.predict(tmp_path / name).assign(image=""), plain)
    assert_frame_equal(model.predict(Image.open(tmp_path / name)), plain)


def test_arrays(model, picture):
    for array in (np.asarray(picture), np.asarray(picture) / 255, np.asarray(picture)[..., 0]):
        assert_frame_equal(model.predict(array), model.predict(picture))
    with pytest.raises(UserError, match=r"not \(3, 100, 120\)"):
        model.predict(np.asarray(picture).transpose(2, 0, 1))


@pytest.mark.parametrize("size", [(6000, 5000), (2400, 200), (120, 1200)])
def test_large_and_thin_pictures_keep_their_own_pixels(model, picture, size):
    rows = model.predict(large := picture.resize(size, Image.Resampling.NEAREST))
    assert (
        rows[BOX_COLUMNS].iloc[0] / np.tile(size, 4) * ([120, 100] * 4)
    ).tolist() == pytest.approx(BOXES, abs=8)
    assert min(model.draw(large, rows.head()).size) >= 480


def test_the_command_goes_on_past_a_bad_file_and_says_so(run, picture, tmp_path, cli):
    (photos := tmp_path / "photos").mkdir()
    picture.save(photos / "b.png")
    Image.new("RGB", (1, 9000), "white").save(photos / "nobody.PNG")
    (photos / "a.jpg").write_text("no picture")
    status, output, error = cli(
        "predict",
        run,
        photos,
        "--attention",
        "--top",
        2,
        "--min-score",
        0,
        "--out",
        tmp_path / "out",
    )
    assert (status, "a.jpg" in error, "nobody.PNG: nothing" in output) == (2, True, True)
    table = pd.read_csv(tmp_path / "out" / "predictions.csv")
    assert (list(table), set(table["image"])) == (COLUMNS, {"b.png"})
    written = {str(path.relative_to(tmp_path / "out")) for path in tmp_path.glob("out/**/*.jpg")}
    assert written == {"b.jpg", "nobody.jpg", "attention/b-1.jpg", "attention/b-2.jpg"}
    assert "is in use" in cli("predict", run, photos, "--out", photos)[2]


def test_the_attention_is_what_the_decoder_used(model, picture):
    layer, heard = model.predictor.head.decoder.cross_attention[-1], []
    attend = layer.attend
    layer.attend = lambda *arguments: heard.append(arguments) or attend(*arguments)
    rows, maps = model.predict_with_attention(picture)
    del layer.attend
    query, key, value, present = heard[0]
    # With one-hot values, attention returns its own weights.
    one_hot = np.eye(key.shape[1], dtype="f4")[None, :, None].repeat(8, 2)
    used = attend(query, key, value.new_tensor(one_hot), present)[0, 0].view(8, -1).mean(0)
    assert len(maps) == len(rows)
    assert maps[0].ravel() == pytest.approx(used.numpy(), abs=1e-6)


@settings(max_examples=5)
@given(st.integers(1, 3000), st.integers(1, 3000))
def test_labels_never_cover_each_other_or_leave_the_canvas(width, height):
    frames, place = [], overlay._place
    box = np.array([0, 0, width / 2, height / 2])
    links = [overlay.Link(box, box + n / 10, "a long object " * 9, "hold", 0.5) for n in range(8)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(overlay, "_place", lambda *given: frames.append(place(*given)) or frames[-1])
        canvas = overlay.draw_links(Image.new("RGB", (width, height)), links)
    assert len(frames) == 8
    assert all((frame[2:] <= canvas.size).all() for frame in frames)
    assert all(
        (a[2:] <= b[:2]).any() or (b[2:] <= a[:2]).any()
        for a, b in itertools.combinations(frames, 2)
    )


def test_a_run_on_annotated_boxes_predicts_with_detrs(shared, tmp_path):
    sweep = write_sweep(tmp_path, "detector: {name: ground-truth, backbone: none}")
    hoibench.run(sweep, out=tmp_path / "out")
    model = hoibench.load(tmp_path / "out" / "baseline" / "seed-0")
    rows = model.predict(shared / "data" / "photos" / "images" / "COCO_train2014_000000000368.jpg")
    assert "sports_ball" in set(rows["object"])
    assert "detr-r50 finds them" in model.notes[0]
