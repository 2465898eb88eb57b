"""Scores against those of the public evaluators, on real annotations."""

import gzip
import json
import shutil

import numpy as np
import pandas as pd
import pytest

import hoibench
from hoibench import Dataset, UserError
from hoibench.data.annotation_files import read_annotations
from hoibench.data.hico_det import facts
from hoibench.data.splits import load_splits


@pytest.fixture(scope="module")
def expected(shared):
    return json.loads((shared / "reference" / "expected_scores.json").read_text())


@pytest.fixture(scope="module")
def hico(shared):
    return shared / "data" / "hico-det"


@pytest.fixture(scope="module")
def v_coco(shared):
    root = shared / "data" / "v-coco"
    return {"annotations": root, "split": "val", "instances": root / "instances_vcoco_standin.json"}


def assert_scores(scores, expected, tolerance):
    for setting, means in expected.items():
        assert scores[setting].keys() == means.keys()
        for name, value in means.items():
            assert scores[setting][name] == pytest.approx(value, abs=tolerance, rel=0)


def test_every_hico_det_protocol(cli, made_up, hico, expected):
    arguments = "--dataset", "hico-det", "--annotations", hico, "--protocol", "all", "--json"
    status, output, _ = cli("eval", made_up("hico-det"), *arguments)
    assert status == 0
    for protocol in ("official", "pocket", "qpic", "cdn"):
        assert_scores(json.loads(output)[protocol], expected["hico-det"][protocol], 1e-5)


def test_v_coco(made_up, v_coco, expected):
    assert_scores(
        hoibench.evaluate(made_up("v-coco"), "v-coco", **v_coco), expected["v-coco"], 1e-4
    )


@pytest.mark.parametrize("file", ["anno_bbox.mat", "test_hico.json"])
def test_each_annotation_format_alone_gives_the_official_score(
    file, made_up, hico, expected, tmp_path
):
    (tmp_path / "labels").write_bytes(gzip.compress((hico / file).read_bytes(), 1))
    scores = hoibench.evaluate(made_up("hico-det"), "hico-det", tmp_path / "labels")
    assert_scores(scores, {"default": expected["hico-det"]["official"]["default"]}, 1e-5)
    assert "known_object" not in scores
    assert any("anno.mat" in note for note in scores["notes"])


def test_another_class_order_and_no_sizes_give_the_same_means(made_up, hico, expected, tmp_path):
    file = json.loads((hico / "instances_test2015.json").read_text())
    file["objects"].reverse()
    file["correspondence"] = [[599 - c, 79 - obj, verb] for c, obj, verb in file["correspondence"]]
    for image in file["annotation"]:
        image.update(object=[79 - o for o in image["object"]], hoi=[599 - c for c in image["hoi"]])
    del file["size"], file["rare"], file["non_rare"]
    (tmp_path / "instances_test2015.json").write_text(json.dumps(file))
    shutil.copy(hico / "anno.mat", tmp_path)
    scores = hoibench.evaluate(made_up("hico-det"), "hico-det", tmp_path)
    for setting in ("default", "known_object"):
        scores[setting]["per_class"].reverse()
    assert_scores(scores, expected["hico-det"]["official"], 1e-5)


def test_the_training_formats_hold_the_same_pairs(hico):
    plain = read_annotations(hico / "instances_train2015.json")
    ppdm = read_annotations(hico / "trainval_hico.json.gz")
    assert np.array_equal(plain.triplets.boxes, ppdm.triplets.boxes)
    assert np.array_equal(plain.triplets.classes, ppdm.triplets.classes)
    assert np.array_equal(plain.class_counts() < 10, facts.classes_of("rare", plain.vocabulary))


@pytest.mark.parametrize("format", ["csv", "mat", "ppdm"])
def test_a_hico_det_export_reads_back_to_the_same_score(format, made_up, hico, tmp_path):
    rows = pd.read_parquet(made_up("hico-det")).iloc[::15]
    rows.assign(score=rows["score"].round(2)).to_parquet(tmp_path / "tied.parquet")
    hoibench.export(tmp_path / "tied.parquet", format, tmp_path / "out")
    before, after = (
        hoibench.evaluate(tmp_path / f, "hico-det", hico) for f in ("tied.parquet", "out")
    )
    assert before == after


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_a_v_coco_export_reads_back_to_the_same_score(format, made_up, v_coco, expected, tmp_path):
    hoibench.export(made_up("v-coco"), format, tmp_path / "table")
    hoibench.export(tmp_path / "table", "v-coco", tmp_path / "again")
    assert_scores(
        hoibench.evaluate(tmp_path / "again", "v-coco", **v_coco), expected["v-coco"], 1e-4
    )


@pytest.mark.parametrize("split", ["rare_first", "non_rare_first", "unseen_object", "unseen_verb"])
def test_zero_shot_means(split, made_up, hico, expected):
    unseen = json.loads((hico / "zero_shot_splits.json").read_text())[split]
    per_class = np.array(expected["hico-det"]["official"]["default"]["per_class"])
    scores = hoibench.evaluate(made_up("hico-det"), "hico-det", hico, zero_shot=split)["default"]
    assert scores["unseen"] == pytest.approx(per_class[unseen].mean(), abs=1e-5)
    assert scores["seen"] == pytest.approx(np.delete(per_class, unseen).mean(), abs=1e-5)


def test_zero_shot_training_follows_gen_vlkts_rule(hico):
    unseen = set(json.loads((hico / "zero_shot_splits.json").read_text())["non_rare_first"])
    kept = {}
    for image in json.loads(gzip.decompress((hico / "trainval_hico.json.gz").read_bytes())):
        boxes = [instance["bbox"] for instance in image["annotations"]]
        pairs = [
            (boxes[pair["subject_id"]] + boxes[pair["object_id"]], pair["hoi_category_id"] - 1)
            for pair in image["hoi_annotation"]
        ]
        barred = [ends for ends, hoi in pairs if hoi in unseen]
        if classes := [hoi for ends, hoi in pairs if ends not in barred]:
            kept[image["file_name"]] = classes
    options = {"name": "hico-det", "root": hico, "zero_shot": "non_rare_first"}
    splits = load_splits(Dataset.parse(options))
    train, test = splits.train.annotations, splits.scored.annotations
    assert {one.name: [c for c in one.classes if c not in unseen] for one in train.images} == kept
    assert train.vocabulary.trained_verbs.sum() == 480
    assert test.class_counts().sum() == 33_405


def test_the_pairs_layout_is_never_passed_off_as_official(made_up, v_coco):
    with pytest.raises(UserError, match="lacks the people and roles"):
        hoibench.evaluate(made_up("v-coco"), "v-coco", v_coco["annotations"], split="trainval")


def test_predictions_for_another_split_or_dataset_are_refused(made_up, hico, v_coco):
    with pytest.raises(UserError, match=r"record 1.*Is this the right split"):
        hoibench.evaluate(made_up("v-coco"), "v-coco", **v_coco | {"split": "train"})
    with pytest.raises(UserError, match="predictions for V-COCO"):
        hoibench.evaluate(made_up("v-coco"), "hico-det", hico)
