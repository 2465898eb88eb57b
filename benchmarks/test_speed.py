"""Ablations and inference at the papers' image size, with real DETR and CLIP weights."""

import json
import statistics
import subprocess
import sys
import time
import timeit

import pytest
import torch

import hoibench
from hoibench.config.sweep import load_sweep

TRAINING_IMAGES = 16  # one batch of the paper's
STOCK = "runtime.optimize=off"


@pytest.fixture
def photos(shared, tmp_path):
    """The changes that put a sweep on a few photos, with one to test on."""
    folder = shared / "data" / "photos"
    labels = json.loads((folder / "annotations.json").read_text())
    dataset = {"name": "custom", "images": str(folder / "images")}
    for split, count in {"train": TRAINING_IMAGES, "test": 1}.items():
        part = {key: labels[key][:count] for key in ("annotation", "filenames", "size")}
        (tmp_path / f"{split}.json").write_text(json.dumps(labels | part))
        dataset[split] = str(tmp_path / f"{split}.json")
    return [f"dataset={json.dumps(dataset)}", "train.epochs=1", "runtime.profile_images=0"]


def training_seconds(*arguments):
    """For an image, in a new process, between the lines that announce training and predicting."""
    command = [sys.executable, "-m", "hoibench", "run", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        said = {line.split(b": ")[-1][:8]: time.perf_counter() for line in process.stderr}
    assert process.returncode == 0
    return (said[b"predicti"] - said[b"training"]) / TRAINING_IMAGES


def test_table_two(figure, photos, tmp_path):
    sweep, stock = load_sweep("mgnm-components", [*photos, "seeds=[0]"]), 0
    for number, row in enumerate(sweep.rows):
        alone = tmp_path / f"{number}.yaml"
        alone.write_text(sweep.to_yaml(row, 0))
        stock += training_seconds(alone, STOCK, photos[-1], "--out", tmp_path / f"row-{number}")
    together = "mgnm-components", *photos, "train.cached_views=1", "--out", tmp_path / "together"
    figure(f"Table II, a stock process a row: {stock:.2f} s a training image")
    for seed, cache in enumerate(["an empty", "a warm"]):
        seconds = training_seconds(*together, f"seeds=[{seed}]")
        figure(f"  in one sweep, from {cache} cache: {seconds:.2f} s, {stock / seconds:.1f}×")


def test_pvic_inference(figure, photos, shared, tmp_path):
    (tmp_path / "pvic.yaml").write_text("detector: detr-r50\nmodel: pvic\ntrain.batch_size: 16")
    changes = [photos[0].replace("train.json", "test.json"), *photos[1:]]
    models = {}
    for name, change in {"stock": [STOCK], "tuned": [], "bf16": ["runtime.precision=bf16"]}.items():
        hoibench.run(tmp_path / "pvic.yaml", changes + change, tmp_path / name)
        models[name] = hoibench.load(tmp_path / name / "baseline" / "seed-0")
    seconds = {name: [] for name in models}
    for picture in sorted((shared / "data" / "photos" / "images").iterdir())[-10:]:
        for name, model in models.items():
            start = time.perf_counter()
            model.predict(picture)
            seconds[name].append(time.perf_counter() - start)
    for name, own in seconds.items():
        ratio = statistics.median(seconds["stock"]) / statistics.median(own)
        figure(f"PViC, {name}: {1000 * statistics.median(own):.0f} ms an image, {ratio:.2f}×")


def test_the_machines_limit(figure):
    matrix = torch.rand(2048, 2048)
    seconds = min(timeit.repeat(lambda: matrix @ matrix, number=1, repeat=5))
    figure(f"A float32 matrix product: {2 * 2048**3 / seconds / 1e9:.0f} GFLOP/s")


def test_starting(figure, command):
    for argument in ("--help", "list"):
        figure(f"hoibench {argument}: {min(command(argument)[0] for _ in range(3)):.2f} s")
