import json

import pandas as pd
import pytest
import torch
from builders import hicodet, stored_predictions, toy_calls, write_json, write_sweep
from pandas.testing import assert_frame_equal
from PIL import Image

import hoibench
from hoibench import UserError, registry
from hoibench.config.sweep import load_sweep
from hoibench.recipe import Augment, Train

VARIANTS = """\
variants:
  mlp: {model.message_passing: mlp}
  small batches: {train.batch_size: 3, train.epochs: 3, detector.max_instances: 2}
  no vis: {model.vis: off}
"""


def files_in(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("*/seed-*/*")}


@pytest.mark.parametrize("augment", ["on", "off"])
def test_a_row_alone_and_in_a_sweep_gives_identical_predictions(tmp_path, augment):
    sweep = write_sweep(tmp_path, f"{VARIANTS}seeds: [0, 1]\ntrain.augment: {augment}")
    hoibench.run(sweep, out=tmp_path / "all")
    for row in ("no-vis", "small-batches"):
        config = tmp_path / "all" / row / "seed-1" / "config.yaml"
        hoibench.run(config, ["runtime.workers=1", "runtime.device=cpu"], tmp_path / row)
        alone, together = (stored_predictions(tmp_path / out, row, 1) for out in (row, "all"))
        assert_frame_equal(alone, together, check_exact=True)
        assert not together.equals(stored_predictions(tmp_path / "all", row, 0))


def test_rows_share_the_frozen_pass(tmp_path):
    hoibench.run(write_sweep(tmp_path, VARIANTS), out=tmp_path / "out")
    assert toy_calls()["detector"] == 3 * 12 + 6
    assert toy_calls()["clip image"] <= 3 * 12 + 6


def test_an_extractor_that_no_row_reads_is_not_run(tmp_path):
    hoibench.run(write_sweep(tmp_path, "model.visual: off"), out=tmp_path / "out")
    assert toy_calls().keys() == {"detector", "clip text"}


def test_test_time_options_share_one_training(tmp_path, capsys):
    more = "variants: {flat: {model.test_exponent: 0}, pruned: {pruner: confident}}"
    out = tmp_path / "out"
    hoibench.run(write_sweep(tmp_path, more), out=out)
    assert "training 1 head\n" in capsys.readouterr().err
    base, flat, pruned = (stored_predictions(out, row) for row in ("baseline", "flat", "pruned"))
    assert (flat["score"] > base["score"]).all()
    assert 0 < len(pruned) < len(base)


CHANGES = {
    "model": {
        "spatial": "off",
        "visual": "off",
        "textual": "off",
        "interaction": "off",
        "vis": "off",
        "message_passing": "mlp",
        "message_passing.tau": 0.5,
        "message_passing.gamma": 0.5,
        "timesteps": 3,
        "beta": 1,
        "test_exponent": 1,
        "width": 24,
        "decoder_layers": 1,
        "box_encoder": "on",
        "dropout": 0,
        "focal_alpha": 0.2,
        "focal_gamma": 2,
    },
    "train": {
        "epochs": 1,
        "batch_size": 5,
        "micro_batch": 2,
        "lr": 1e-3,
        "lr_drop_after": 0,
        "lr_drop_factor": 0.5,
        "weight_decay": 0.5,
        "max_grad_norm": 0,
        "augment": "off",
        "cached_views": 1,
        **{f"augment.{switch}": "off" for switch in Augment.model_fields},
    },
    "detector": {
        "image_size": 96,
        "score_threshold": 0.1,
        "min_instances": 3,
        "max_instances": 1,
    },
    "clip": {"object_prompt": "a {}", "scene_prompt": "some {}", "scene_threshold": 0.6},
    "dataset": {"train_images": 8, "test_images": 5, "validation": 0.25},
}


def test_every_option_changes_the_predictions(tmp_path):
    covered = {group: {key.partition(".")[0] for key in keys} for group, keys in CHANGES.items()}
    mgnm = registry.lookup("model", "mgnm")[1].component
    assert covered["model"] == mgnm.model_fields.keys() - {"name", "adapter"}  # needs a real CLIP
    assert covered["train"] == Train.model_fields.keys()
    variants = {
        f"{group}.{key}": {f"{group}.{key}": value}
        for group, changes in CHANGES.items()
        for key, value in changes.items()
    }
    base = "train.lr_drop_after: 1\ndetector: {score_threshold: 0.6, min_instances: 2}\n"
    out = tmp_path / "out"
    hoibench.run(write_sweep(tmp_path, f"{base}variants: {json.dumps(variants)}"), out=out)
    scores = {
        row: stored_predictions(out, row)["score"].tolist() for row in ["baseline", *variants]
    }
    assert [row for row in variants if scores[row] == scores["baseline"]] == []


def test_the_rate_drops_after_the_stated_epochs(tmp_path):
    hoibench.run(write_sweep(tmp_path, "train: {epochs: 3, lr_drop_after: 2}"), out=tmp_path / "o")
    log = pd.read_csv(tmp_path / "o" / "baseline" / "seed-0" / "log.csv")
    assert log["lr"].tolist() == pytest.approx([0.01, 0.01, 0.002])


def test_accumulation_gives_the_whole_batchs_result(tmp_path):
    more = "variants: {set: {train.micro_batch: 3}, forced: {model.fits: 1}}"
    out = tmp_path / "out"
    hoibench.run(write_sweep(tmp_path, f"model: geometry\n{more}"), ["train.lr=1e-3"], out)
    for row in ("set", "forced"):
        assert_frame_equal(stored_predictions(out, row), stored_predictions(out), rtol=1e-3)
    assert pd.read_csv(out / "forced" / "seed-0" / "log.csv")["micro_batch"].tolist() == [1, 1]


def test_only_what_is_missing_is_done(tmp_path):
    sweep, out = write_sweep(tmp_path), tmp_path / "out"
    first = hoibench.run(sweep, out=out)
    files = files_in(out)
    assert_frame_equal(hoibench.run(sweep, out=out), first)
    assert not toy_calls()
    plan = hoibench.plan(sweep, ["seeds=[0, 1]", "grid.model.test_exponent=[1]"], out)
    assert list(map(plan.state, plan.runs)) == ["done", "to train", "to score", "to train"]
    hoibench.run(sweep, ["seeds=[0, 1]"], out)
    assert toy_calls()["detector"] == 2 * 12 + 6
    assert files.items() <= files_in(out).items()


def test_a_changed_option_keeps_the_old_run_out_of_the_results(tmp_path):
    sweep, out = write_sweep(tmp_path), tmp_path / "out"
    first = hoibench.run(sweep, out=out)
    assert not hoibench.run(sweep, ["train.lr=1e-4"], out).equals(first)
    assert (out / "superseded" / "baseline" / "seed-0.1" / "model.safetensors").is_file()
    assert_frame_equal(hoibench.run(sweep, out=out), first)
    assert not toy_calls()


def test_a_failing_row_names_its_cause_and_spares_the_others(tmp_path, cli):
    sweep = write_sweep(tmp_path, "model: geometry\nvariants: {bad: {model.broken: on}}")
    status, output, _ = cli("run", sweep, "--out", tmp_path / "out")
    assert status == 1
    assert "'bad', seed 0, failed: loss.hoi became nan in epoch 1, step 1." in output
    assert set(pd.read_csv(tmp_path / "out" / "results.csv")["variant"]) == {"baseline"}
    with pytest.raises(hoibench.RunsFailed) as failure:
        hoibench.run(sweep, out=tmp_path / "out")
    assert set(failure.value.results["variant"]) == {"baseline"}


def test_a_users_folder_is_left_alone(tmp_path):
    with pytest.raises(UserError, match="holds other files"):
        hoibench.run(write_sweep(tmp_path), out=tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"sweep.yaml", "toy.yaml"}


def test_the_callers_torch_state_is_put_back(tmp_path):
    load_sweep(write_sweep(tmp_path))
    state = torch.get_rng_state()
    hoibench.run(tmp_path / "sweep.yaml", out=tmp_path / "out")
    assert torch.equal(torch.get_rng_state(), state)
    assert not torch.are_deterministic_algorithms_enabled()


@pytest.fixture
def custom_sweep(tmp_path):
    pair = ((1, 1, 30, 60), (41, 11, 70, 40), "ball", "hold")
    flat = ((5, 5, 4, 4), (9, 9, 8, 30), "ball", "kick")  # boxes of no area
    images = {"a.png": [pair], "empty.png": [], "flat.png": [flat], "b.png": [pair, flat]}
    write_json(tmp_path / "labels.json", hicodet(images))
    for name in images:
        Image.new("RGB", (100, 80), "grey").save(tmp_path / name)
    dataset = "dataset: {name: custom, train: labels.json, test: labels.json, images: .}"
    return write_sweep(tmp_path, f"{dataset}\ntrain.batch_size: 1")


def test_odd_images_train_and_boxes_come_back_in_stored_pixels(custom_sweep, tmp_path):
    results = hoibench.run(custom_sweep, out=tmp_path / "out")
    rows = stored_predictions(tmp_path / "out")
    assert rows["score"].between(0, 1).all()
    boxes = rows[rows["image"] == "a.png"].iloc[0, 1:9].tolist()
    assert boxes == pytest.approx([0, 0, 30, 60, 40, 10, 70, 40], abs=1e-3)
    stored = tmp_path / "out" / "baseline" / "seed-0" / "predictions.parquet"
    scores = hoibench.evaluate(stored, "custom", tmp_path / "labels.json")
    assert scores["default"]["full"] == results.set_index("metric")["value"]["default.full"] > 0


def test_changed_content_is_a_new_run_and_a_touched_file_is_not(custom_sweep, tmp_path):
    def state():
        plan = hoibench.plan(custom_sweep, out=tmp_path / "out")
        return plan.state(plan.runs[0])

    hoibench.run(custom_sweep, out=tmp_path / "out")
    (tmp_path / "a.png").touch()
    assert state() == "done"
    Image.new("RGB", (100, 80), "red").save(tmp_path / "a.png")
    assert state() == "to train"


def test_a_damaged_image_is_named(custom_sweep, tmp_path):
    (tmp_path / "b.png").write_bytes(b"not a picture")
    with pytest.raises(UserError, match=r"b\.png"):
        hoibench.run(custom_sweep, out=tmp_path / "out")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_gives_the_cpus_result(tmp_path):
    sweep = write_sweep(tmp_path, "model: {vis: off, dropout: 0}\ntrain.lr: 1e-4")
    for device in ("cpu", "cuda"):
        hoibench.run(sweep, [f"runtime.device={device}"], tmp_path / device)
    on_cpu, on_cuda = (stored_predictions(tmp_path / device) for device in ("cpu", "cuda"))
    assert_frame_equal(on_cpu, on_cuda, atol=1e-3)


def test_a_file_in_a_list_of_paths_is_part_of_the_run(tmp_path):
    sweep, ids = write_sweep(tmp_path, "model: {name: geometry, notes: [a.txt]}"), set()
    for text in ("one", "another"):
        (tmp_path / "a.txt").write_text(text)
        ids.add(hoibench.plan(sweep, out=tmp_path / "out").runs[0].identity.id)
    assert len(ids) == 2


def test_damaged_weights_are_trained_again(tmp_path):
    sweep, out = write_sweep(tmp_path, "model: geometry"), tmp_path / "out"
    first = hoibench.run(sweep, out=out)
    (out / "baseline" / "seed-0" / "model.safetensors").write_bytes(b"damaged")
    assert_frame_equal(hoibench.run(sweep, out=out), first)
    assert toy_calls()["detector"] > 6
