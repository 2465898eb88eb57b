import gzip
import json

import pytest
from builders import hicodet, write_json

import hoibench
from hoibench import UserError
from hoibench.data import annotation_files
from hoibench.data.annotation_files import read_annotations
from hoibench.data.prediction_files.table import COLUMNS

PAIR = ((1, 1, 20, 40), (31, 31, 50, 50), "ball", "hold")


def test_pixels_from_one_become_continuous_however_the_file_is_saved(tmp_path):
    text = "\ufeff" + json.dumps(hicodet({"a.jpg": [PAIR]}), indent=1).replace("\n", "\r\n")
    (tmp_path / "a").write_bytes(gzip.compress(text.encode()))
    assert read_annotations(tmp_path / "a").triplets.boxes.tolist() == [
        [0, 0, 20, 40, 30, 30, 50, 50]
    ]


def test_a_second_file_is_numbered_by_name(tmp_path):
    train = read_annotations(write_json(tmp_path / "a", hicodet({"a.jpg": [PAIR]})))
    other = hicodet({"a.jpg": [PAIR]}, ("Dining Table", "ball", "person"), ("kick", "hold"))
    test = read_annotations(write_json(tmp_path / "b", other), "test", train.vocabulary)
    assert test.digest() == train.digest()


def test_a_custom_datasets_rare_classes_follow_its_training_counts(tmp_path):
    kick = (*PAIR[:3], "kick")
    train = write_json(tmp_path / "train", hicodet({"t.jpg": [PAIR] * 10 + [kick] * 9}))
    test = write_json(tmp_path / "test", hicodet({"a.jpg": [PAIR, kick]}))
    (tmp_path / "p.csv").write_text(",".join(COLUMNS) + "\na.jpg,0,0,20,40,30,30,50,50,ball,kick,1")
    scores = hoibench.evaluate(tmp_path / "p.csv", "custom", test, train_annotations=train)[
        "default"
    ]
    assert (scores["full"], scores["rare"], scores["non_rare"]) == (50, 100, 0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"filenames": ["a.jpg", "b.jpg"]}, "must be equally long"),
        ({"verbs": ["hold", "Hold"]}, "'verbs' has 'hold' more than once"),
        ({"objects": ["man", "ball", "cup"]}, "no 'person'"),
        ({"size": [["wide", 3]]}, r"size\[0\]\[0\]: Input should be a valid integer"),
        ({"correspondence": [[0, 2, 0]]}, "a.jpg: its object, verb and hoi do not agree"),
        (hicodet({"a.jpg": [], "b.jpg": [((9, 9, 5, 20), *PAIR[1:])]}), "b.jpg: a box is inverted"),
    ],
)
def test_a_fault_is_named(tmp_path, change, message):
    with pytest.raises(UserError, match=rf"a\.json: .*{message}"):
        read_annotations(write_json(tmp_path / "a.json", hicodet({"a.jpg": [PAIR]}) | change))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"filenames": [', "cannot be read: Expecting value"),
        (b"[1]", "neither hicodet JSON"),
        (b"[" * 100_000, "cannot be read"),
        (gzip.compress(b"{}")[:-6], "cannot be read"),
        (gzip.compress(b" " * 2**21), "larger than the limit of 1 MB"),
    ],
    ids=range(5),
)
def test_a_damaged_file_is_named(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(annotation_files, "MAX_FILE_MB", 1)
    (tmp_path / "a.json").write_bytes(content)
    with pytest.raises(UserError, match=rf"a\.json: {message}"):
        read_annotations(tmp_path / "a.json")
