"""The vectorised matcher against loops."""

import math
import pickle
from dataclasses import replace

import loops
import numpy as np
import pytest
from builders import v_coco_record, write_v_coco
from hypothesis import given, settings
from hypothesis import strategies as st

import hoibench
from hoibench.evaluation import boxes
from hoibench.evaluation.bootstrap import weighted_precisions
from hoibench.evaluation.protocols import PROTOCOLS
from hoibench.evaluation.ranking import rank


def match(truth, rows, rules=PROTOCOLS["triplets"]["official"], images=loops.IMAGES):
    return rules.match(loops.as_predictions(rows), loops.as_annotations(truth, images))["default"]


@pytest.mark.parametrize("protocol", PROTOCOLS["triplets"])
@settings(max_examples=300)
@given(loops.truths, loops.guesses)
def test_each_triplet_protocol_equals_its_loop(protocol, truth, rows):
    rules = PROTOCOLS["triplets"][protocol]
    rules = replace(rules, rows_per_image=rules.rows_per_image and 6)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(boxes, "ROWS_AT_ONCE", 4)
        found = match(truth, rows, rules).scores()["per_class"]
    assert found == pytest.approx(loops.triplet_precisions(truth, rows, protocol, cap=6))


@pytest.mark.parametrize("protocol", PROTOCOLS["triplets"])
@given(loops.truths, loops.guesses, st.randoms())
def test_the_order_of_untied_rows_changes_nothing(protocol, truth, rows, random):
    rows = [(*row[:4], number) for number, row in enumerate(rows)]
    shuffled, rules = random.sample(rows, len(rows)), PROTOCOLS["triplets"][protocol]
    assert match(truth, rows, rules).scores() == match(truth, shuffled, rules).scores()


def test_ties_keep_image_and_row_order_in_long_lists():
    groups, scores, images = np.random.default_rng(0).integers(0, [[3], [40], [9]], (3, 5000))
    assert np.array_equal(rank(groups, scores / 7, images), np.lexsort((images, -scores, groups)))


@pytest.mark.parametrize(
    ("protocol", "found", "steps"), [("official", 3, 3), ("official", 6, 7), ("qpic", 6, 6)]
)
def test_a_recall_on_a_step_counts_as_in_the_public_code(protocol, found, steps):
    truth = [(image, (0, 0, 9, 9), (0, 0, 9, 9), 0) for image in range(10)]
    matches = match(
        truth, [(*pair, 1) for pair in truth[:found]], PROTOCOLS["triplets"][protocol], 10
    )
    assert matches.scores()["full"] == pytest.approx(100 * steps / 11)


@given(loops.truths, loops.guesses, st.lists(st.integers(0, 3), min_size=3, max_size=3))
def test_a_resample_equals_scoring_copies_of_the_images(truth, rows, copies):
    rows = [(*row[:4], number) for number, row in enumerate(rows)]
    drawn = [image for image, count in enumerate(copies) for _ in range(count)]

    def copied(triplets):
        return [
            (new, *one[1:]) for new, old in enumerate(drawn) for one in triplets if one[0] == old
        ]

    real = loops.triplet_precisions(truth, rows, "official")
    again = (
        loops.triplet_precisions(copied(truth), copied(rows), "official") if copied(truth) else real
    )
    expected = [old if new is None else new for old, new in zip(real, again, strict=True)]
    found = weighted_precisions(match(truth, rows), np.array(copies, np.float32)[:, None])[:, 0]
    assert found == pytest.approx(np.array(expected, float), nan_ok=True)


images = st.integers(0, loops.IMAGES - 1)
roles = st.one_of(loops.boxes, st.sampled_from([(0,) * 4, (math.nan,) * 4, (0, 0, 8, math.nan)]))
people = st.lists(
    st.tuples(images, loops.boxes, st.booleans(), st.booleans(), st.none() | loops.boxes),
    max_size=8,
)
records = st.lists(
    st.tuples(images, loops.boxes, roles, loops.scores | st.just(math.nan)), max_size=20
)


@settings(max_examples=150)
@given(people, records, st.booleans())
def test_v_coco_equals_its_loop(tmp_path_factory, people, rows, exported):
    folder = tmp_path_factory.mktemp("v-coco")
    people += [(image, (2, 2, 9, 9), True, True, None) for image in range(loops.IMAGES)]
    rows.append((0, (2, 2, 9, 9), (2, 2, 9, 9), 0.5))
    records = [
        v_coco_record(image, human, hold_agent=score, hold_obj=[*role, score])
        for image, human, role, score in rows
    ]
    path = folder / "a.pkl"
    path.write_bytes(pickle.dumps(records))
    if exported:
        hoibench.export(folder / "a.pkl", "v-coco", path := folder / "b.pkl")
    scores = hoibench.evaluate(path, "v-coco", write_v_coco(folder, people), split="val")
    rows = [row for row in rows if not math.isnan(row[3])]
    for setting, name in {
        "agent": "hold",
        "scenario_1": "hold_obj",
        "scenario_2": "hold_obj",
    }.items():
        assert scores[setting]["per_class"][name] == pytest.approx(
            loops.role_precision(people, rows, setting)
        )
