"""A user's own dataset."""

from pathlib import Path

from hoibench.components import Dataset
from hoibench.options import Needs
from hoibench.structures.annotations import Split


class Custom(Dataset):
    """Your own images and classes, annotated in the hicodet JSON layout."""

    train: Path
    """Annotations of the training images."""
    test: Path
    """Annotations of the test images."""
    images: Path | None = None
    """Folder that the file names start from. Not needed in the pixel-free setting."""

    def unused(self, needs: Needs) -> set[str]:
        return set() if needs & Needs.PIXELS else {"images"}

    def load(self) -> tuple[Split, Split]:
        from hoibench.data.annotation_files import read_annotations

        train = read_annotations(self.train, "train")
        test = read_annotations(self.test, "test", train.vocabulary)
        return Split("train", train, self.images), Split("test", test, self.images)
