"""Small inputs for the tests."""

import json
import sys
from pathlib import Path

import pandas as pd
import torch

from hoibench.components import Detector, Model
from hoibench.data.demo.rules import VOCABULARY
from hoibench.extractors.proposals import select_proposals
from hoibench.registry import lookup
from hoibench.structures.features import Detections, Features, HeadInputs

ROOT = Path(__file__).parent.parent
TOY = ROOT / "tests" / "plugins" / "toy.py"
INPUTS = HeadInputs(VOCABULARY, appearance_width=6, map_channels=3, clip_width=12)

TOY_SWEEP = f"""\
plugins: [{json.dumps(str(TOY))}]
dataset: {{name: demo, train_images: 12, test_images: 6}}
detector: {{name: toy, image_size: 64}}
clip: toy
model: {{name: mgnm, width: 16}}
train: {{epochs: 2, batch_size: 4, lr: 1e-2}}
runtime: {{device: cpu}}
"""


def write_sweep(folder, more="", name="sweep.yaml"):
    """A sweep that extends the toy one."""
    (folder / "toy.yaml").write_text(TOY_SWEEP)
    (folder / name).write_text(f"extends: toy.yaml\n{more}", encoding="utf-8")
    return folder / name


def toy_calls():
    return sys.modules[lookup("detector", "toy")[1].component.__module__].calls


def stored_predictions(out, row="baseline", seed=0):
    return pd.read_parquet(out / row / f"seed-{seed}" / "predictions.parquet")


def make_head(inputs=INPUTS, **options):
    torch.manual_seed(0)
    return Model.parse({"name": "mgnm", "width": 16, **options}).build(inputs).eval()


def random_image(seed, humans=2, others=3, map_size=(5, 7)):
    random = torch.Generator().manual_seed(seed)
    count = humans + others
    corners = 60 * torch.rand(count, 2, generator=random)
    found = Detections(
        boxes=torch.cat([corners, corners + 2 + 38 * torch.rand(count, 2, generator=random)], 1),
        scores=0.1 + 0.9 * torch.rand(count, generator=random),
        labels=torch.tensor([0] * humans + [1 + index % 4 for index in range(others)]),
        appearance=torch.randn(count, 6, generator=random),
        feature_map=torch.randn(3, *map_size, generator=random),
    )
    selection = Detector.parse({"name": "ground-truth", "nms_iou": 1})
    clip = torch.nn.functional.normalize(torch.randn(2, 12, generator=random))
    text = torch.randn(len(VOCABULARY.objects), 12, generator=random.manual_seed(0))
    return Features(
        **vars(select_proposals(found, (120, 100), VOCABULARY, selection))
        | {"clip_image": clip[:1], "scene_text": clip[1:], "object_text": text}
    )


def hicodet(images, objects=("person", "ball", "dining_table"), verbs=("hold", "kick")):
    """A hicodet document. `images` maps a name to its (human box, object box, object, verb)s."""
    classes = [(obj, verb) for obj in objects if obj != "person" for verb in verbs]
    return {
        "filenames": list(images),
        "size": [[100, 80]] * len(images),
        "objects": list(objects),
        "verbs": list(verbs),
        "correspondence": [
            [index, objects.index(obj), verbs.index(verb)]
            for index, (obj, verb) in enumerate(classes)
        ],
        "annotation": [
            {
                "boxes_h": [list(pair[0]) for pair in pairs],
                "boxes_o": [list(pair[1]) for pair in pairs],
                "object": [objects.index(pair[2]) for pair in pairs],
                "verb": [verbs.index(pair[3]) for pair in pairs],
                "hoi": [classes.index(pair[2:]) for pair in pairs],
            }
            for pairs in images.values()
        ],
    }


def write_json(path, document):
    path.write_text(json.dumps(document))
    return path
