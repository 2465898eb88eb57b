"""MMDetection's detectors, and detections from a file."""

import subprocess
import sys

import pytest
import torch
from builders import hicodet, stored_predictions, write_json, write_sweep
from torch.testing import assert_close

import hoibench
from hoibench import Dataset, Detector, UserError
from hoibench.data.annotation_files import read_annotations
from hoibench.data.hico_det.facts import VOCABULARY
from hoibench.data.views import Transform, make_view
from hoibench.extractors.mmdet.configs import config_file
from hoibench.structures.annotations import Split
from hoibench.structures.vocabulary import COCO_OBJECTS
from hoibench.weights import read_checkpoint

CPU = torch.device("cpu")
DEMO = Dataset.parse({"name": "demo", "train_images": 1, "test_images": 1}).load()[0]
SMALL = """
resize = dict(type="Resize", scale=(320, 320), keep_ratio=True)
steps = [dict(type="LoadImageFromFile"), resize, dict(type="PackDetInputs")]
test_dataloader = dict(dataset=dict(pipeline=steps))
"""


def save_as_openmmlab(model, path, classes=COCO_OBJECTS):
    """With noise on the weights, and with what mmengine's runner pickles beside them."""
    from mmengine.logging import HistoryBuffer

    torch.manual_seed(0)
    for name, weight in model.named_parameters():
        weight.data += (1 if "cls" in name and weight.dim() == 1 else 0.002) * torch.randn_like(
            weight
        )
    hub = {"log_scalars": {"train/loss": HistoryBuffer([1.0], [1])}}
    meta = {"dataset_meta": {"classes": tuple(classes)}}
    torch.save({"meta": meta, "state_dict": model.state_dict(), "message_hub": hub}, path)


@pytest.mark.parametrize(
    ("config", "appearance", "rows_and_columns"),
    [
        ("faster-rcnn_r50_fpn_1x_coco", 5 * 256, (6, 10)),
        ("deformable-detr_r50_16xb2-50e_coco", 256, (6, 10)),
        ("dino-4scale_r50_8xb2-12e_coco", 256, (6, 10)),
        ("rtmdet_tiny_8xb32-300e_coco", 3 * 96, (12, 20)),
    ],
)
@torch.no_grad()
def test_boxes_and_scores_equal_mmdetections_own(config, appearance, rows_and_columns, tmp_path):
    path = tmp_path / "mine.py"
    path.write_text(f"_base_ = {str(config_file(config))!r}\n" + SMALL * ("rtmdet" not in config))
    options = {"name": "mmdet", "config": str(path)}
    save_as_openmmlab(
        Detector.parse(options | {"weights": "untrained"}).build(VOCABULARY, CPU).model,
        tmp_path / "w.pth",
    )
    picture = DEMO.images("train_000000.png").crop((0, 0, 224, 130))
    picture.save(tmp_path / "a.png")
    labels = read_annotations(write_json(tmp_path / "l.json", hicodet({"a.png": []})))
    view = make_view(Split("test", labels, tmp_path), 0, Transform(), 800, True)
    found = Detector.parse(options | {"weights": tmp_path / "w.pth"}).build(VOCABULARY, CPU)(view)

    from mmdet.apis import inference_detector, init_detector

    stock = init_detector(
        str(path), device="cpu", palette="random", cfg_options={"model.backbone.init_cfg": None}
    )
    stock.load_state_dict(torch.load(tmp_path / "w.pth", weights_only=False)["state_dict"])
    expected = inference_detector(stock, str(tmp_path / "a.png")).pred_instances
    expected = expected[(expected.bboxes[:, :2] < torch.tensor(picture.size)).all(1)]  # not padding
    assert len(expected.scores) > 10
    assert_close(found.scores, expected.scores)
    assert_close(
        found.boxes / torch.tensor(view.scale * 2).float(), expected.bboxes, atol=1e-3, rtol=0
    )
    assert [VOCABULARY.objects[n] for n in found.labels] == [
        COCO_OBJECTS[n] for n in expected.labels
    ]
    assert found.appearance.shape == (len(found.boxes), appearance)
    assert found.feature_map.shape[1:] == rows_and_columns
    if "detr" in config or "dino" in config:  # each box's feature is the query that scored it
        logits = stock.bbox_head.cls_branches[5](found.appearance)
        assert_close(logits.sigmoid().gather(1, expected.labels[:, None])[:, 0], found.scores)


def test_a_checkpoint_is_never_run(tmp_path):
    class Writes:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    torch.save({"state_dict": {"a": torch.ones(1)}, "more": Writes()}, tmp_path / "w.pth")
    assert read_checkpoint(tmp_path / "w.pth")[0].keys() == {"a"}
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["faster-rcnn", "deformable-detr", "dino-swin-l", "rtmdet"])
def test_a_preset_knows_its_published_weights(name):
    assert str(Detector.parse(name).published()).startswith("https://download.openmmlab.com/")


def test_a_change_to_an_inherited_config_is_a_new_run(tmp_path):
    (tmp_path / "mine.py").write_text("_base_ = ['base.py']")
    sweep = write_sweep(tmp_path, "detector: {name: mmdet, config: mine.py, weights: untrained}")
    ids = set()
    for text in ("a = 1", "a = 22"):
        (tmp_path / "base.py").write_text(text)
        ids.add(hoibench.plan(sweep, out=tmp_path / "out").runs[0].identity.id)
    assert len(ids) == 2


@torch.no_grad()
def test_h_detr_gives_each_box_its_query_or_pvics():
    options = {
        "name": "h-detr-swin-l",
        "weights": "untrained",
        "backbone": "resnet50",
        "queries": 100,
    }
    view = make_view(DEMO, 0, Transform(), 96, True)
    networks = [
        Detector.parse(options | {"features_by_rank": x}).build(VOCABULARY, CPU)
        for x in (False, True)
    ]
    own, ranked = (network(view) for network in networks)
    best = networks[0].model.bbox_head.cls_branches[5](own.appearance).sigmoid().amax(1)
    assert best[0] == pytest.approx(own.scores[0])
    assert torch.equal(own.boxes, ranked.boxes)
    assert len(ranked.appearance.unique(dim=0)) == 100 > len(own.appearance.unique(dim=0))


@pytest.mark.parametrize(
    ("blocked", "cure"), [("mmdet", "pip install mmdet=="), ("cv2", "apt-get install libgl1")]
)
def test_without_mmdetection_the_rest_works_and_the_cure_is_named(blocked, cure, tmp_path):
    sweep = write_sweep(tmp_path, "model: geometry")
    code = f"""
import sys, hoibench
sys.modules[{blocked!r}] = None
hoibench.run({str(sweep)!r}, out="a")
try:
    hoibench.run({str(sweep)!r}, ["detector={{name: rtmdet, weights: untrained}}"], "b")
except hoibench.UserError as error:
    print(error)
"""
    assert cure in subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)


PAIR = ((11, 11, 30, 60), (41, 11, 70, 40), "sports_ball", "hold")
RESULTS = [
    {"image_id": image, "category_id": category, "bbox": box, "score": 0.9}
    for image in (1, 2)
    for category, box in ((1, [10, 10, 20, 50]), (37, [40, 10, 30, 30]))
]


@pytest.fixture
def sweep(tmp_path):
    for split in ("train", "test"):
        images = {f"{split}_{number:04d}.png": [PAIR] for number in (1, 2)}
        write_json(tmp_path / f"{split}.json", hicodet(images, ("person", "sports_ball")))
    write_json(tmp_path / "found.json", RESULTS)
    (tmp_path / "scg").mkdir()
    for number in (1, 2):
        image = {
            "boxes": [[10, 10, 30, 61], [40, 10, 70, 40]],
            "scores": [1, 1],
            "labels": [49, 62],
        }
        write_json(tmp_path / "scg" / f"test_{number:04d}.json", image)
    more = """\
dataset: {name: custom, train: train.json, test: test.json}
model: geometry
detector: {name: file, path: found.json, backbone: none}
test_detector: {name: file, path: scg, backbone: none}
"""
    return write_sweep(tmp_path, more)


def test_training_and_test_take_their_own_files_and_the_table_names_both(sweep, tmp_path, cli):
    other = f"variants.same={{test_detector.path: {tmp_path / 'found.json'}}}"
    _, output, progress = cli("run", sweep, other, "--out", tmp_path / "out")
    assert "training 1 head\n" in progress
    assert "found.json (trained on unknown data) in training, the boxes of scg" in output
    for row, bottom in {"baseline": 61, "same": 60}.items():
        first = stored_predictions(tmp_path / "out", row).iloc[0]
        assert first.iloc[1:9].tolist() == pytest.approx(
            [10, 10, 30, bottom, 40, 10, 70, 40], abs=1e-3
        )
        assert first["object"] == "sports_ball"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("test_detector=null", "its image 1 could be test_0001.png or train_0001.png"),
        ("detector.path=scg", "it has detections for 0 of the 2 train images"),
        ("test_detector.labels=coco-from-0", "hardly a box is a person"),
        ("test_detector={name: ground-truth, backbone: resnet18}", "'images' is needed"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(sweep, tmp_path, monkeypatch, change, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match=message):
        hoibench.run(sweep, [change], tmp_path / "out")


def test_a_later_rows_mistake_shows_before_any_training(tmp_path, cli):
    more = "variants: {b: {test_detector: detr-r50, detector.image_size: 96}}"
    status, _, error = cli("run", write_sweep(tmp_path, more), "--out", tmp_path / "out")
    assert (status, "training" in error) == (2, False)
    assert "the head is trained on (6, 3)" in error
