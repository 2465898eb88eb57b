"""HICO-DET, from a folder with the hicodet JSON files."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field

from hoibench.components import Dataset
from hoibench.options import Needs
from hoibench.resources import Resource
from hoibench.structures.annotations import Annotations, Split

ARCHIVE = "hico_20160224_det"  # the folder that the official archive unpacks to


def annotation_file(root: Path, split: str) -> Path:
    return root / f"instances_{split}2015.json"


def add_known_objects(annotations: Annotations, root: Path) -> Annotations:
    from hoibench.data.anno_mat import read_known_objects

    path = _in_archive(root, "anno.mat")
    if not path.is_file():
        return annotations
    return replace(annotations, known_objects=read_known_objects(path, annotations))


def _in_archive(root: Path, name: str) -> Path:
    return root / ARCHIVE / name if (root / ARCHIVE / name).exists() else root / name


class HicoDet(Dataset):
    """HICO-DET: 600 classes made of 117 verbs and 80 objects."""

    root: Path = Field(user_data_path("hoibench") / "hico-det")
    """Folder with instances_{train,test}2015.json, images/ and, for Known Object, anno.mat."""

    def resources(self, needs: Needs) -> Iterator[tuple[str, Resource]]:
        for split in ("train", "test"):
            yield "root", annotation_file(self.root, split)
            if needs & Needs.PIXELS:
                yield "root", self._images(split)

    def load(self) -> tuple[Split, Split]:
        from hoibench.data.hicodet_json import read_hicodet

        train = read_hicodet(annotation_file(self.root, "train"))
        test = read_hicodet(annotation_file(self.root, "test"), train.vocabulary)
        if self.score_on == "test":
            test = add_known_objects(test, self.root)
        else:
            train = add_known_objects(train, self.root)
        return Split("train", train, self._images("train")), Split(
            "test", test, self._images("test")
        )

    def _images(self, split: str) -> Path:
        return _in_archive(self.root, "images") / f"{split}2015"
