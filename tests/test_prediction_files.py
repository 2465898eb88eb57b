import json
import os
import pickle
import sys
from collections import defaultdict
from types import ModuleType

import numpy as np
import pandas as pd
import pytest
from builders import hicodet, v_coco_record, write_json, write_v_coco
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import loadmat, savemat

import hoibench
from hoibench import UserError
from hoibench.data.prediction_files import read_rows
from hoibench.data.prediction_files.table import COLUMNS

HEADER = ",".join(COLUMNS)
GOOD = "a.jpg,0,0,20,40,30,30,50.5,50,dining_table,hold,0.9"
CLEAN = f"{HEADER}\n{GOOD}\nb.jpg,0,0,20,40,30,30,50,50,dining_table,hold,0.95\n"
IMAGE = "HICO_test2015_00000505.jpg"  # the 504th, as one number before it is not used
PERSON, BALL = (10, 10, 29, 49), (40, 40, 59, 59)


@pytest.fixture
def score(tmp_path):
    pair = ((1, 1, 20, 40), (31, 31, 50, 50), "dining_table", "hold")
    labels = write_json(tmp_path / "l.json", hicodet({"a.jpg": [pair], "b.jpg": [], "c.jpg": []}))

    def call(text):
        (tmp_path / "p.csv").write_text(text, encoding="utf-8", newline="")
        return hoibench.evaluate(tmp_path / "p.csv", "custom", labels)

    return call


def listed(path):
    rows = read_rows(path)
    return [
        (rows.images[n], rows.boxes[n].tolist(), rows.objects[n], rows.verbs[n], rows.scores[n])
        for n in range(len(rows.scores))
    ]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "My predictions\n\n" + CLEAN + ",,,,,,,,,,,\n  \n\n",
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace("0.9", "0,9").replace("50.5", "50,5"),
        CLEAN.replace("dining_table", "Dining Table").replace(HEADER, HEADER.upper()),
        CLEAN.replace("a.jpg", "C:\\data\\a.jpg").replace("b.jpg", "images/b.jpg"),
        "".join(f"n,{','.join(line.split(',')[::-1])}\n" for line in CLEAN.splitlines()),
        CLEAN.replace(",", "\t").replace("\n", "\t1,2\n"),
        CLEAN.replace("\n", ',"two\nlines"\n').replace('score,"two\nlines"', "score,note"),
        CLEAN.replace("a.jpg", "A.JPG").rstrip(),
    ],
    ids=range(11),
)
def test_a_table_as_people_save_it(score, text):
    scores = score(text)
    assert scores["default"]["full"] == pytest.approx(50)
    assert (scores["predictions"], scores["images_without_predictions"]) == (2, 1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "dining_table",
            "dinig_table",
            "row 4: .*no object 'dinig_table'. Did you mean 'dining table'",
        ),
        ("hold", "", "row 4: .*no verb ''"),
        ("0.9", "nan", "row 4: the score is empty or not finite"),
        ("0.9", "inf", "row 4: the score is empty or not finite"),
        ("0.9", "high", "Row #4.*'high'"),
        (",30,30,", ",,30,", "row 4: the object's box is empty"),
        ("0,0,20", "21,0,20", "row 4: the human's box is inverted"),
        ("a.jpg", "z.jpg", "row 4: .*no image 'z.jpg'. Is this the right split"),
        (",hold,0.9", "", "Row #4: Expected 12 columns"),
    ],
)
def test_a_bad_row_is_named(score, old, new, message):
    with pytest.raises(UserError, match=rf"p\.csv: .*{message}"):
        score(CLEAN + GOOD.replace(old, new))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("score", "confidence"), "the column 'score' is missing"),
        (f"{HEADER}\na.jpg,0,0,.2,.4,.3,.3,.5,1.02,ball,hold,1", "the boxes lie between 0 and 1"),
        (f"{HEADER}\na.jpg,0,0,20,40,.3,.3,.5,1,ball,hold,1", "the boxes lie between 0 and 1"),
        (HEADER + f"\n{GOOD}12345" * 60 + f"\n{GOOD}", "it seems cut off"),
        (f"{HEADER}\n\n\n{GOOD.replace('hold', 'x')}", "row 4: "),
        ("", "empty"),
    ],
)
def test_a_bad_table_is_refused(score, text, message):
    with pytest.raises(UserError, match=message):
        score(text)


def test_a_triplet_without_a_class_is_counted(score):
    scores = score(CLEAN + GOOD.replace("dining_table", "person"))
    assert (scores["predictions"], scores["predictions_left_out"]) == (2, 1)
    assert any("'hold person' in image a.jpg" in note for note in scores["notes"])


def test_doubtful_rows_are_pointed_out(score):
    assert "repeat another" not in str(score(CLEAN)["notes"])
    assert "1 rows repeat another" in str(score(CLEAN + GOOD)["notes"])
    assert "Are they in resized pixels?" in str(
        score(CLEAN.replace(",20,40,", ",200,400,"))["notes"]
    )


def test_no_predictions_score_zero(score):
    assert score(HEADER + "\n")["default"]["full"] == 0


@pytest.fixture
def one_row(tmp_path):
    path = tmp_path / "one.csv"
    path.write_text(f"{HEADER}\n{IMAGE},1,2,30,40,5,6,70,80,bicycle,hold,0.5\n")
    return path


def test_the_mat_layout_is_the_official_one(one_row, tmp_path):
    hoibench.export(one_row, "mat", tmp_path / "mat")
    cells = loadmat(tmp_path / "mat" / "detections_02.mat")["all_boxes"]
    assert cells.shape == (14, 9658)
    assert cells[1, 503].tolist() == [[1, 2, 29, 39, 5, 6, 69, 79, 0.5]]
    assert sum(cell.size for cell in cells.ravel()) == 9


def test_gen_vlkts_flat_mat_is_refused(tmp_path):
    savemat(tmp_path / "detections_01.mat", {"all_boxes": np.zeros((7, 5))})
    with pytest.raises(UserError, match=r"detections_01\.mat: .*not the official cell array"):
        read_rows(tmp_path)


def test_the_ppdm_layout(one_row, tmp_path):
    hoibench.export(one_row, "ppdm", tmp_path / "p.json")
    boxes = [{"bbox": [1, 2, 29, 39], "category_id": 1}, {"bbox": [5, 6, 69, 79], "category_id": 2}]
    pair = {"subject_id": 0, "object_id": 1, "category_id": 37, "score": 0.5}
    expected = [{"file_name": IMAGE, "predictions": boxes, "hoi_prediction": [pair]}]
    assert json.loads((tmp_path / "p.json").read_text()) == expected


@pytest.mark.parametrize("legacy", [False, "1.25"])
@pytest.mark.parametrize("code_base", ["cdn", "gen-vlkt"])
def test_results_json(one_row, tmp_path, code_base, legacy):
    boxes = [{"bbox": list(np.float32(box))} for box in ([1, 2, 30, 40], [5, 6, 70, 80])]
    ids = {"subject_id": np.int64(0), "object_id": np.int64(1), "category_id": np.int64(11)}
    if code_base == "cdn":
        boxes = [box | {"category_id": np.int64(label)} for label, box in enumerate(boxes)]
        ids["category_id"] = np.int64(36)
    pairs = [ids | {"score": np.float32(0.5)}]
    with np.printoptions(legacy=legacy):
        image = {"filename": IMAGE, "predictions": boxes, "hoi_prediction": pairs}
        path = write_json(tmp_path / "results.json", str({"preds": [image], "gts": []}))
    assert listed(path) == listed(one_row)


def test_export_replaces_nothing_unasked_and_leaves_nothing_half_done(one_row, tmp_path, cli):
    (tmp_path / "mine").write_text("mine")
    status, _, error = cli("export", one_row, "--format", "csv", "--out", tmp_path / "mine")
    assert (status, (tmp_path / "mine").read_text()) == (2, "mine")
    assert "--overwrite" in error
    assert cli("export", one_row, "--format", "v-coco", "--out", tmp_path / "new")[0] == 2
    assert {path.name for path in tmp_path.iterdir()} == {"mine", "one.csv"}


def test_a_name_like_a_formula_stays_text_in_csv(one_row, tmp_path):
    one_row.write_text(one_row.read_text().replace(IMAGE, "=1+1.jpg"))
    hoibench.export(one_row, "csv", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv")["image"].tolist() == ["'=1+1.jpg"]
    assert listed(tmp_path / "out.csv") == listed(one_row)


@pytest.fixture
def score_pickle(tmp_path):
    """One person holds a ball, and another something that is out of the picture."""
    write_v_coco(tmp_path, [(0, PERSON, True, True, BALL), (1, PERSON, True, True, None)])

    def call(records, protocol=2):
        (tmp_path / "p.pkl").write_bytes(pickle.dumps(records, protocol))
        scores = hoibench.evaluate(tmp_path / "p.pkl", "v-coco", tmp_path, split="val")
        return [
            next(iter(scores[s]["per_class"].values()))
            for s in ("agent", "scenario_1", "scenario_2")
        ]

    return call


@pytest.mark.parametrize("protocol", range(6))
def test_a_pickle_may_hold_numpy_values(score_pickle, protocol):
    record = v_coco_record(0, (), hold_agent=np.float32(1), hold_obj=np.array([*BALL, 1], ">f8"))
    record |= {"person_box": np.float32(PERSON), "image_id": np.int64(1)}
    assert score_pickle([record], protocol) == [50, 50, 50]


class CacheTemplate(defaultdict):
    __module__ = "utils"


def test_the_defaults_of_upts_records_count(score_pickle, monkeypatch):
    monkeypatch.setitem(sys.modules, "utils", ModuleType("utils"))
    sys.modules["utils"].CacheTemplate = CacheTemplate
    records = [
        CacheTemplate(None, image_id=1, person_box=PERSON, hold_agent=0.9, hold_obj=[*BALL, 0.9]),
        CacheTemplate(None, image_id=2, person_box=PERSON, kick_agent=0.9, kick_obj=[*BALL, 0.9]),
    ]
    assert score_pickle(records) == [100, 50, 100]
    with pytest.raises(UserError, match="record 1 has no 'sit_instr'"):
        score_pickle([dict(record) for record in records])


def test_a_pickle_is_never_run(score_pickle, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(UserError, match=r"p\.pkl: .*names \w+\.mkdir"):
        score_pickle([MakesFolder()])
    assert not (tmp_path / "ran").exists()


def test_a_table_of_roles_alone_gives_an_agent_score_and_a_pickle_with_every_verb(
    score_pickle, tmp_path
):
    (tmp_path / "t.csv").write_text(
        f"{HEADER}\n2,10,10,29,49,,,,,,hold obj,0.5\n2.0,0,0,9,9,,,,,,run,1"
    )
    scores = hoibench.evaluate(tmp_path / "t.csv", "v-coco", tmp_path, split="val")
    assert scores["agent"]["per_class"]["hold"] == scores["scenario_1"]["mean_25"] == 50
    hoibench.export(tmp_path / "t.csv", "v-coco", tmp_path / "t.pkl")
    records = pickle.loads((tmp_path / "t.pkl").read_bytes())
    assert score_pickle(records) == [50, 50, 50]
    assert any(record["point_instr"][4] == 0 for record in records)


@pytest.mark.parametrize("format", ["parquet", "ppdm", "v-coco", "mat"])
def test_a_truncated_file_is_named(one_row, tmp_path, format):
    if format == "v-coco":
        one_row.write_text(f"{HEADER}\n2,10,10,29,49,,,,,,hold obj,0.5\n")
    hoibench.export(one_row, format, tmp_path / "out")
    file = tmp_path / "out" / "detections_02.mat" if format == "mat" else tmp_path / "out"
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(UserError, match=f"{file.name}: "):
        read_rows(tmp_path / "out")


@settings(max_examples=200)
@given(
    st.sampled_from([b"", b"[", b'"{', b"\x80\x02", b"PAR1", b"MATLAB", HEADER.encode() + b"\n"]),
    st.binary(),
)
def test_any_bytes_give_rows_or_a_message_with_the_files_name(tmp_path_factory, start, rest):
    path = tmp_path_factory.getbasetemp() / "any"
    path.write_bytes(start + rest)
    try:
        assert read_rows(path).source == path
    except UserError as error:
        assert str(path) in str(error)
