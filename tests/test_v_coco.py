"""V-COCO as a dataset to train on."""

import random

import numpy as np
import pytest
from builders import stored_predictions, write_sweep, write_v_coco
from PIL import Image

import hoibench
from hoibench import Dataset, UserError
from hoibench.data.splits import load_splits


@pytest.fixture
def sweep(tmp_path):
    """People on the left hold a ball, those in the middle something unseen, the rest nothing."""
    people, draw = [], random.Random(0)
    (tmp_path / "train2014").mkdir()
    for image in range(30):
        x = 30 * (image % 3) + draw.randrange(5)
        ball = (60, 10, 75, 25) if image % 3 == 0 else None
        people.append((image, (x, 20, x + 20, 70), True, image % 3 < 2, ball))
        Image.new("RGB", (100, 80)).save(
            tmp_path / "train2014" / f"COCO_train2014_{image + 1:012d}.jpg"
        )
    write_v_coco(tmp_path, people, images=30)
    return write_sweep(tmp_path, "dataset: {name: v-coco, root: ., train: train, test: val}")


def test_actions_with_and_without_an_object_are_learned_and_exported(sweep, tmp_path):
    changes = [
        "model=geometry",
        "train.epochs=30",
        "train.augment=off",
        "detector={name: ground-truth, backbone: none}",
    ]
    results = hoibench.run(sweep, changes, tmp_path / "out").set_index("metric")["value"]
    assert results["agent.mean_26"] > 95
    assert results["scenario_1.mean_25"] > 95
    rows = stored_predictions(tmp_path / "out")
    assert (rows["object_x1"].isna() == (rows["object"] == "no_object")).all()
    stored = tmp_path / "out" / "baseline" / "seed-0" / "predictions.parquet"
    hoibench.export(stored, "v-coco", tmp_path / "out.pkl")
    scores = hoibench.evaluate(tmp_path / "out.pkl", "v-coco", tmp_path, split="val")
    assert scores["scenario_1"]["mean_25"] == results["scenario_1.mean_25"]


def test_a_detector_that_has_seen_the_test_images_is_marked(sweep, tmp_path, cli):
    variant = "variants.detr={detector: {name: detr-r50, image_size: 64, min_instances: 15}}"
    _, output, _ = cli("run", sweep, variant, "train.epochs=1", "--out", tmp_path / "out")
    assert "baseline†" not in output
    assert "has seen these test images" in output  # the toy detector does not say what it saw
    assert "detr†" in output


def test_training_on_the_scored_images_is_refused(sweep, tmp_path):
    (tmp_path / "vcoco_trainval.json").write_text("[]")
    with pytest.raises(UserError, match="'trainval' holds the images of 'val'"):
        hoibench.run(sweep, ["dataset.train=trainval"], tmp_path / "out")


def test_the_real_files_of_both_layouts(shared):
    root = shared / "data" / "v-coco"
    official = {"train": "train", "test": "val", "instances": root / "instances_vcoco_standin.json"}
    val = load_splits(Dataset.parse({"name": "v-coco", "root": root, **official})).scored
    pairs, vocabulary = val.annotations.triplets, val.annotations.vocabulary
    roles = pairs.select(vocabulary.class_verbs[pairs.classes] < 25)
    assert (len(roles), np.isnan(roles.boxes[:, 4]).sum()) == (9905, 2475)
    train, test = Dataset.parse({"name": "v-coco", "root": root}).load()
    assert (len(train.annotations.images), len(test.annotations.triplets)) == (5400, 12_402)
    assert len(test.annotations.vocabulary.verbs) == 24


def test_a_pruner_neither_sees_nor_drops_the_pairs_without_an_object(sweep, tmp_path):
    pruner = "pruner={name: ir-gnn, width: 8, pose: off, threshold: 1, train: {epochs: 1}}"
    results = hoibench.run(sweep, [pruner], tmp_path / "out").set_index("metric")["value"]
    rows = stored_predictions(tmp_path / "out")
    assert results["pruner.pairs_kept"] == 0
    assert (set(rows["object"]), rows["image"].nunique()) == ({"no_object"}, 30)


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("COCO 2017", True),
        ("coco_2017_train", True),
        ("train2017 minus V-COCO test", False),
        ("O365", False),
    ],
)
def test_what_counts_as_having_seen_the_test_images(text, seen):
    assert Dataset.parse("v-coco").was_seen_by(text) == seen
