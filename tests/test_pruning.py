"""Pruners inside a sweep."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from builders import random_image, stored_predictions, toy_calls, write_sweep

import hoibench
from hoibench.data.demo.rules import VOCABULARY
from hoibench.evaluation.pruning import pruning_scores
from hoibench.models.layers.losses import seen_pairs

PRUNER = "pruner: {name: ir-gnn, width: 16, keep: 0.8, train: {epochs: 3, lr: 1e-2}}\n"


def test_the_metrics_of_a_worked_case():
    scores, true = np.array([0.9, 0.5, 0.5, 0.3, 0.1]), np.array([1, 1, 0, 0, 1], bool)
    expected = {
        "false_pair_recall": 50,
        "true_pair_recall": 200 / 3,
        "interactiveness_ap": 100 * (1 + 2 / 3 + 3 / 5) / 3,
        "pairs_kept": 60,
    }
    assert pruning_scores(scores, true, 0.5) == pytest.approx(expected)


def test_rows_share_a_pruner_and_a_new_threshold_trains_nothing(tmp_path):
    more = "variants: {other: {model: geometry}, whole: {pruner: none}}"
    sweep, out = write_sweep(tmp_path, PRUNER + more), tmp_path / "out"
    plan = hoibench.plan(sweep, out=out)
    assert len(plan.untrained(plan.runs)) == 3
    hoibench.run(sweep, out=out)
    results = hoibench.run(sweep, ["grid.pruner.keep=[0.3, 1]"], out)
    assert toy_calls()["detector"] == 6  # the test images alone
    kept = results[results["metric"] == "pruner.pairs_kept"].set_index("variant")["value"]
    assert kept["pruner.keep=0.3"] < kept["baseline"] == kept["other"] < kept["pruner.keep=1"]
    assert "whole" not in kept
    assert not (out / ".work").exists()


def test_a_pruned_row_is_the_same_alone_and_in_a_sweep(tmp_path):
    sweep = write_sweep(tmp_path, PRUNER + "variants: {a: {pruner.pose: off}, b: {model.vis: off}}")
    hoibench.run(sweep, out=tmp_path / "all")
    config = tmp_path / "all" / "a" / "seed-0" / "config.yaml"
    hoibench.run(config, ["runtime.device=cpu"], tmp_path / "one")
    assert stored_predictions(tmp_path / "one", "a").equals(
        stored_predictions(tmp_path / "all", "a")
    )


def test_the_host_is_shown_only_the_kept_pairs_and_their_scores_stay(tmp_path):
    more = "model: geometry\nvariants: {some: {pruner: {name: distance, keep: 0.5}}}"
    sweep, out = write_sweep(tmp_path, more), tmp_path / "out"
    hoibench.run(sweep, ["variants={}"], out)
    shown_whole = toy_calls()["pairs at test"]
    results = hoibench.run(sweep, out=out).set_index(["variant", "metric"])["value"]
    shown = 100 * toy_calls()["pairs at test"] / shown_whole
    assert shown == pytest.approx(results["some", "pruner.pairs_kept"])
    assert 0 < shown < 100
    whole, some = stored_predictions(out), stored_predictions(out, "some")
    both = some.merge(whole, on=list(whole)[:-1])
    assert len(both) == len(some)
    assert both["score_x"].tolist() == pytest.approx(both["score_y"].tolist(), abs=1e-6)


def test_pruning_everything_shows_in_the_recall_of_true_pairs(tmp_path):
    sweep = write_sweep(tmp_path, "model: geometry\npruner: {name: distance, threshold: 1}")
    scores = hoibench.run(sweep, out=tmp_path / "out").set_index("metric")["value"]
    assert scores[
        ["pruner.false_pair_recall", "pruner.true_pair_recall", "default.full"]
    ].tolist() == [100, 0, 0]


def test_keep_is_fixed_on_the_validation_part(tmp_path):
    data = "dataset: {train_images: 200, validation: 0.5, score_on: validation}\n"
    sweep = write_sweep(tmp_path, data + "model: geometry\npruner: {name: distance, keep: 0.9}")
    scores = hoibench.run(sweep, out=tmp_path / "out").set_index("metric")["value"]
    assert 90 <= scores["pruner.true_pair_recall"] < 91


def test_without_pose_ir_gnn_loses_on_the_pairs_that_the_pose_decides(tmp_path):
    more = """\
dataset: {train_images: 400, test_images: 200}
detector: {name: ground-truth, backbone: none, image_size: 224}
model: geometry
train: {epochs: 10, batch_size: 16, augment: off}
pruner: {name: ir-gnn, width: 64, hidden: 64, keep: 0.9, dropout: 0, graph_dropout: 0}
pruner.train: {epochs: 30, lr: 2e-3}
variants: {blind: {pruner.pose: off}}
"""
    results = hoibench.run(write_sweep(tmp_path, more), out=tmp_path / "out")
    scores = results.pivot(index="metric", columns="variant", values="value")
    lead = scores["baseline"] - scores["blind"]
    assert lead["default.pose"] > 10
    assert lead["pruner.false_pair_recall"] > 5
    assert abs(lead["default.geometry"]) < 10
    log = pd.read_csv(tmp_path / "out" / "baseline" / "seed-0" / "pruner" / "log.csv")
    assert log["loss.ranking"].iloc[-1] < log["loss.ranking"].iloc[0]


def test_training_is_shown_no_unseen_pair():
    vocabulary = replace(VOCABULARY, unseen=(0, *range(10, 20)))  # one class, and all of object 2
    image = random_image(0, humans=1, others=3)  # objects 1, 2 and 3, in any order
    objects = image.labels[image.pairs[:, 1]]
    verbs = torch.zeros(3, 10, dtype=torch.bool)
    assert seen_pairs(image, verbs, vocabulary).tolist() == (objects != 2).tolist()
    verbs[:, 0] = True
    assert seen_pairs(image, verbs, vocabulary).tolist() == (objects == 3).tolist()
