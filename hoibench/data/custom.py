"""A user's own dataset."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from hoibench.components import Dataset
from hoibench.options import Needs

if TYPE_CHECKING:
    from hoibench.structures.annotations import Split


class Custom(Dataset):
    """Your own images and classes, annotated in a table or in any format of HICO-DET's."""

    train: Path
    """Annotations of the training images."""
    test: Path | None = None
    """Annotations of the test images. Without them, the `validation` part is scored."""
    images: Path | None = None
    """Folder that the file names start from. Not needed in the pixel-free setting."""
    person: str = Field("person", min_length=1)
    """What your annotations call the class that acts."""
    exif: Literal["upright", "stored"] = "upright"
    """Whether boxes refer to a photo as its EXIF tag turns it, or as its pixels are stored."""

    @model_validator(mode="after")
    def _scores_something(self) -> Self:
        if self.test is None and not self.validation:
            raise ValueError("custom needs 'test', or a 'validation' share such as 0.2")
        if self.test is None:
            vars(self)["score_on"] = "validation"
        return self

    def unused(self, needs: Needs) -> set[str]:
        return set() if needs & Needs.PIXELS else {"images", "exif"}

    def load(self) -> tuple[Split, Split]:
        from hoibench.data.annotation_files import read_both
        from hoibench.structures.annotations import Split

        train, test = read_both(self.train, self.test or self.train, self.person)
        upright = self.exif == "upright"
        if self.test is None:
            test = test.select([])
        return Split("train", train, self.images, upright), Split(
            "test", test, self.images, upright
        )
