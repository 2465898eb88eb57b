"""UPT's and PViC's checkpoints."""

import pytest
import released_layouts as layouts
import torch
from builders import hicodet, stored_predictions, write_json, write_sweep
from PIL import Image

import hoibench
from hoibench import Detector, Model, UserError
from hoibench.config.sweep import load_sweep
from hoibench.data.hico_det.facts import VOCABULARY
from hoibench.extractors.proposals import select_proposals
from hoibench.structures.features import Detections, HeadInputs
from hoibench.structures.vocabulary import Vocabulary

# What the authors' code gives on these weights and inputs: hold and ride, for each of four pairs.
SCORES = {
    "upt": [0.207086, 0.230804, 0.119362, 0.148852, 0.125779, 0.196009, 0.100473, 0.113416],
    "pvic": [0.155245, 0.179037, 0.108515, 0.110121, 0.13041, 0.194197, 0.068398, 0.084192],
}
PARAMETERS = {"upt": 13_240_837, "pvic": 11_976_639}


def load(name, vocabulary, folder):
    torch.save({"epoch": 1, "model_state_dict": getattr(layouts, name)(117)}, folder / "head.pt")
    model = Model.parse({"name": name, "weights": folder / "head.pt"})
    return model.build(HeadInputs(vocabulary, 256, 2048)).eval()


@pytest.mark.parametrize("name", SCORES)
def test_scores_and_size_equal_the_authors(name, tmp_path):
    assert sum(p.numel() for p in load(name, VOCABULARY, tmp_path).parameters()) == PARAMETERS[name]
    ours = Vocabulary(("person", "bicycle"), ("Ride", "hold"), ((1, 0), (1, 1)))
    boxes, scores, appearance, feature_map = layouts.two_people_and_a_bicycle()
    found = Detections(boxes, scores, torch.tensor([0, 0, 1]), appearance, feature_map)
    image = select_proposals(found, (320, 256), ours, Detector.parse("detr-r50"))
    scores = load(name, ours, tmp_path).scores(image).flip(1).flatten()
    assert scores.tolist() == pytest.approx(SCORES[name], abs=1e-5)


def test_a_checkpoint_for_other_verbs_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"head\.pt: it has no verb weld"):
        load("upt", Vocabulary(("person",), ("weld",), ((0, 0),)), tmp_path)


def test_a_checkpoint_brings_its_detector_unless_the_user_says_otherwise(tmp_path):
    more = """\
detector: detr-r50
model: {name: upt, weights: a.pt}
variants:
  other: {detector: {weights: b.pt, score_threshold: 0.5}}
  fresh: {model: upt}
"""
    detectors = [row.config.detector for row in load_sweep(write_sweep(tmp_path, more)).rows]
    assert [(one.weights, one.score_threshold, one.clip_boxes) for one in detectors] == [
        (tmp_path / "a.pt", 0.2, False),
        (tmp_path / "b.pt", 0.5, False),
        (None, 0.05, True),
    ]


def test_a_whole_checkpoint_is_scored_without_training(tmp_path, shared):
    torch.save({"model_state_dict": layouts.detr() | layouts.pvic(117)}, tmp_path / "pvic.pt")
    photo = shared / "data" / "photos" / "images" / "COCO_train2014_000000000368.jpg"
    Image.open(photo).resize((100, 80)).save(tmp_path / "a.png")
    pair = ((1, 1, 30, 60), (41, 11, 70, 40), "sports_ball", "hold")
    write_json(tmp_path / "l.json", hicodet({"a.png": [pair]}, ("person", "sports_ball")))
    more = """\
dataset: {name: custom, train: l.json, test: l.json, images: .}
detector: {name: detr-r50, image_size: 320}
model: {name: pvic, weights: pvic.pt}
variants: {coco: {model: geometry}, tuned: {model.fine_tune: on}}
"""
    out = tmp_path / "out"
    hoibench.run(write_sweep(tmp_path, more), out=out)
    released, coco, tuned = (stored_predictions(out, row) for row in ("baseline", "coco", "tuned"))
    assert released.iloc[0, 1:9].tolist() == pytest.approx(coco.iloc[0, 1:9].tolist(), abs=1e-3)
    assert (out / "baseline" / "seed-0" / "log.csv").read_text() == "epoch\n"
    assert not released["score"].equals(tuned["score"])


def test_a_released_checkpoint_is_not_passed_off_as_zero_shot(tmp_path):
    more = "dataset: {name: hico-det, zero_shot: rare_first}\nmodel: {name: upt, weights: a.pt}"
    with pytest.raises(UserError, match="has seen all classes"):
        load_sweep(write_sweep(tmp_path, more))
