"""The frozen networks, with their real weights."""

import json

import open_clip
import pytest
import torch
from builders import make_head, random_image, stored_predictions, write_sweep
from PIL import Image
from torch.testing import assert_close
from torchvision.ops import box_iou

import hoibench
from hoibench import Clip, Detector, UserError
from hoibench.data.annotation_files import read_annotations
from hoibench.data.demo.rules import VOCABULARY
from hoibench.data.views import Transform, make_view
from hoibench.extractors.clip.prompts import object_prompts, scene_prompt
from hoibench.structures.annotations import Split
from hoibench.structures.features import HeadInputs
from hoibench.structures.vocabulary import Vocabulary, canonical

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def clip():
    return Clip.parse("vit-b-32").build(CPU)


@torch.no_grad()
def test_detr_finds_the_reference_detections(shared):
    photos = shared / "data" / "photos"
    split = Split("test", read_annotations(photos / "annotations.json"), photos / "images")
    vocabulary = split.annotations.vocabulary
    detr = Detector.parse("detr-r50").build(vocabulary, CPU)
    reference = json.loads((shared / "reference" / "detr_detections.json").read_text())
    missed, confident = [], 0
    for index, image in enumerate(split.annotations.images):
        view = make_view(split, index, Transform(), 800, with_pixels=True)
        found = detr(view)
        to_stored = torch.tensor(view.stored_size * 2) / torch.tensor(view.labels.size * 2)
        confident += int((found.scores >= 0.9).sum())
        for wanted in reference[image.name]:
            overlap = box_iou(found.boxes * to_stored, torch.tensor([wanted["box"]]))[:, 0]
            same = found.labels == vocabulary.object_index[canonical(wanted["object"])]
            if not (
                same & (overlap > 0.95) & ((found.scores - wanted["score"]).abs() < 0.03)
            ).any():
                missed.append(wanted)
    total = sum(map(len, reference.values()))
    assert len(missed) <= 0.02 * total
    assert confident == pytest.approx(total, rel=0.03)


def test_detr_names_the_objects_that_it_cannot_find():
    vocabulary = Vocabulary(("person", "forklift"), ("drive",), ((1, 0),))
    with pytest.raises(UserError, match="cannot find these objects: forklift"):
        Detector.parse("detr-r50").build(vocabulary, CPU)


def test_weights_that_do_not_fit_are_refused(tmp_path):
    torch.save({"conv1.weight": torch.zeros(1)}, tmp_path / "w.pth")
    options = {"name": "ground-truth", "backbone": "resnet18", "weights": tmp_path / "w.pth"}
    with pytest.raises(UserError, match=r"w\.pth: the weights do not fit"):
        Detector.parse(options).build(VOCABULARY, CPU)


@torch.no_grad()
def test_clip_equals_open_clips_own_openai_model_on_a_square_image(clip):
    stock, _, preprocess = open_clip.create_model_and_transforms("ViT-B-32-quickgelu", "openai")
    image = Image.radial_gradient("L").convert("RGB")
    expected = stock.eval().encode_image(preprocess(image)[None], normalize=True)
    assert_close(clip.encode_image(clip.preprocess(image)), expected)
    tokens = open_clip.tokenize(["a photo of kite"])
    assert_close(clip.encode_text("a photo of kite"), stock.encode_text(tokens, normalize=True))


def test_clip_sees_the_edges_of_a_wide_image(clip):
    image = Image.new("RGB", (900, 300))
    marked = image.copy()
    marked.paste("white", (0, 0, 40, 300))
    assert not torch.equal(clip.preprocess(image), clip.preprocess(marked))


def test_the_prompts_are_the_papers():
    options = Clip.parse("vit-b-32")
    assert object_prompts(options, VOCABULARY)[1] == "a photo of sports ball"
    assert scene_prompt(options, VOCABULARY, random_image(0, others=2)) == (
        "a scene containing people and kite, sports ball with potential interactions"
    )


def test_block_adapters_start_as_the_identity_and_alone_are_trained(clip):
    head = make_head(HeadInputs(VOCABULARY, 0, 0, 512, clip.tower()), adapter="blocks")
    pixels = clip.preprocess(Image.radial_gradient("L").convert("RGB"))
    adapters = list(head.context.block_adapters)
    embedding = clip.tower()(pixels, adapters)
    assert_close(embedding, clip.encode_image(pixels))
    embedding[0, 0].backward()
    assert len(adapters) == 12
    assert all(adapter.up.weight.grad.any() for adapter in adapters)
    assert sum(weight.numel() for weight in head.state_dict().values()) < 2e6


def test_both_adapters_and_a_backbone_run_in_one_sweep_without_touching_each_other(tmp_path):
    more = (
        "clip: vit-b-32\ndetector: {name: ground-truth, backbone: resnet18, image_size: 96}\n"
        "dataset: {train_images: 4, test_images: 2}\nvariants: {blocks: {model.adapter: blocks}}"
    )
    sweep = write_sweep(tmp_path, more)
    hoibench.run(sweep, out=tmp_path / "both")
    hoibench.run(sweep, ["variants={}"], tmp_path / "one")
    assert stored_predictions(tmp_path / "both").equals(stored_predictions(tmp_path / "one"))
    assert not stored_predictions(tmp_path / "both", "blocks").equals(
        stored_predictions(tmp_path / "one")
    )
