import loops
import numpy as np
import pytest
from hypothesis import given

from hoibench.evaluation.coco import Boxes
from hoibench.evaluation.detector import box_precision, pairs_covered
from hoibench.evaluation.diagnosis import KINDS, diagnose
from hoibench.evaluation.hico_det import OFFICIAL

H1, H2, O1, O2, ASTRAY = ((x, 0, x + 10, 10) for x in range(0, 100, 20))
TRUTH = [(0, H1, O1, 0), (0, H2, O2, 0)]


def run(truth, rows):
    annotations = loops.as_annotations(truth)
    matches = OFFICIAL.match(loops.as_predictions(rows), annotations)["default"]
    return diagnose(matches, annotations, "full")


@pytest.mark.parametrize(
    ("kind", "row", "mended"),
    [
        ("duplicate", (0, H1, O1, 0), 6 / 11),
        ("both_boxes", (0, ASTRAY, ASTRAY, 0), 6 / 11),
        ("human_box", (0, ASTRAY, O2, 0), 1),
        ("object_box", (0, H2, ASTRAY, 0), 1),
        ("object_box", (0, H2, O2, 2), 1),  # the right box, with another object's label
        ("wrong_pairing", (0, H2, O1, 0), 1),
        ("wrong_verb", (0, H2, O2, 1), 1),
    ],
)
def test_one_planted_error_is_named_and_mended(kind, row, mended):
    result = run(TRUTH, [(*row, 0.9), (0, H1, O1, 0, 0.5)])
    assert {name: result["errors"][name]["count"] for name in KINDS} == dict.fromkeys(KINDS, 0) | {
        kind: 1
    }
    assert result["score"] + result["errors"][kind]["gain"] == pytest.approx(100 * mended)
    assert result["errors"]["missed"]["count"] == (mended < 1)


def test_a_class_whose_pairs_are_all_missed_stays_in_the_mean():
    result = run([*TRUTH, (1, H1, O1, 2)], [(0, H1, O1, 0, 0.5)])
    assert result["score"] + result["errors"]["missed"]["gain"] == pytest.approx((100 + 0) / 2)
    assert result["pairs_covered"] == pytest.approx(100 / 3)


@given(loops.truths, loops.guesses)
def test_every_row_is_a_hit_or_of_one_kind_and_no_mending_hurts(truth, rows):
    result = run(truth, [(*row[:4], number) for number, row in enumerate(rows)])
    errors = result["errors"]
    assert result["true_positives"] + sum(errors[kind]["count"] for kind in KINDS) == len(rows)
    assert all(-1e-9 <= one["gain"] <= 100 - result["score"] + 1e-9 for one in errors.values())


def test_the_detectors_scores_on_a_worked_case():
    annotations = loops.as_annotations([(0, H1, O1, 0), (0, H1, O1, 1), (0, H1, O2, 2)], images=1)
    loose = (40, 0, 47.7, 10)  # IoU 0.77 with O1: it passes six of COCO's ten thresholds
    found = Boxes(np.array([H1, loose, O2], float), np.array([0.9, 0.8, 0.7]), np.array([0, 1, 1]))
    expected = {"box_map": (100 + 60 + 0) / 3, "box_ap50": (100 + 100 + 0) / 3}
    assert box_precision([found], annotations) == pytest.approx(expected)
    assert pairs_covered([found], annotations) == pytest.approx(200 / 3)
