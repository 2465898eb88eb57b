"""`hoibench data fetch`, against a server on this machine."""

import hashlib
import io
import json
import tarfile
import zipfile

import pytest
from PIL import Image

import hoibench
from hoibench import UserError
from hoibench.data import sources


def serve(folder, url, content):
    path = folder / url.split("/", 3)[3]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


@pytest.fixture
def pinned(server, monkeypatch):
    """Small files in place of the pinned ones, half of them known by git's id."""
    for dataset, listed in sources.SOURCES.items():
        own = []
        for number, source in enumerate(listed):
            content = json.dumps([{"image_id": [number, number]}]).encode()
            blob = hashlib.sha1(b"blob %d\0%b" % (len(content), content))
            digest = (blob if number % 2 else hashlib.sha256(content)).hexdigest()
            own.append(sources.Source(source.folder, source.name, digest))
            serve(server[1], f"{source.folder}/{source.name}", content)
        monkeypatch.setitem(sources.SOURCES, dataset, own)
    return server


def test_the_pinned_hashes_are_those_of_the_real_files(shared):
    listed = (shared / "data" / "README.md").read_text()
    for source in (one for own in sources.SOURCES.values() for one in own):
        line = next(line for line in listed.splitlines() if source.digest in line)
        assert source.name in line


def test_a_bad_download_leaves_nothing_and_the_next_call_goes_on(pinned, tmp_path, cli):
    (address, served), root = pinned, tmp_path / "root"
    file = next(served.rglob("anno.mat"))
    whole = file.read_bytes()
    file.write_bytes(whole[:-1])
    status, _, error = cli("data", "fetch", "hico-det", "--root", root, "--mirror", address)
    assert (status, len(list(root.iterdir()))) == (2, 2)
    assert "anno.mat: the download does not have the pinned hash" in error
    file.write_bytes(whole)
    next(served.rglob("instances_train2015.json")).unlink()
    (root / "instances_test2015.json").write_text("mine")
    status, output, error = cli("data", "fetch", "hico-det", "--root", root, "--mirror", address)
    assert (status, len(list(root.iterdir()))) == (0, 4)
    assert "hico_20160224_det.tar.gz" in output
    assert (root / "instances_test2015.json").read_text() == "mine"


def test_an_archives_images_go_where_a_sweep_looks_and_nowhere_else(pinned, tmp_path):
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        for name in (
            "x/images/train2015/HICO_train2015_1.jpg",
            "../../HICO_test2015_2.jpg",
            "../other",
        ):
            member = tarfile.TarInfo(name)
            member.size = 3
            archive.addfile(member, io.BytesIO(b"jpg"))
    root = tmp_path / "deep" / "root"
    _, hint = hoibench.fetch_dataset("hico-det", root, [tmp_path / "a.tar.gz"], mirror=pinned[0])
    assert hint == ""
    written = {
        str(path.relative_to(root))
        for path in tmp_path.rglob("*")
        if path.suffix == ".jpg" or path.name == "other"
    }
    assert written == {
        "images/train2015/HICO_train2015_1.jpg",
        "images/test2015/HICO_test2015_2.jpg",
    }
    with pytest.raises(UserError, match="holds no file of v-coco"):
        hoibench.fetch_dataset("v-coco", root, [tmp_path / "a.tar.gz"], mirror=pinned[0])


def test_v_cocos_images_and_boxes_come_from_coco(pinned, tmp_path):
    (address, served), picture, zipped = pinned, io.BytesIO(), io.BytesIO()
    Image.new("RGB", (8, 8)).save(picture, "JPEG")
    with zipfile.ZipFile(zipped, "w") as archive:
        for part, ids in {"train2014": (2, 7), "val2014": (3, 8)}.items():
            images = [{"id": n, "file_name": f"COCO_{part}_{n:012d}.jpg"} for n in ids]
            coco = {
                "images": images,
                "annotations": [{"image_id": n} for n in ids],
                "categories": [],
            }
            archive.writestr(f"annotations/instances_{part}.json", json.dumps(coco))
            serve(served, f"{sources.COCO}/{part}/{images[0]['file_name']}", picture.getvalue())
    serve(served, sources.COCO_ANNOTATIONS, zipped.getvalue())
    root, hint = hoibench.fetch_dataset("v-coco", tmp_path / "root", images=True, mirror=address)
    boxes = json.loads((root / "instances_vcoco_all_2014.json").read_text())
    assert (hint, boxes["annotations"]) == ("", [{"image_id": 2}, {"image_id": 3}])
    assert len(list(root.glob("*2014/*.jpg"))) == 2
