"""A predictions file's rows, with images and classes still by name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hoibench.errors import UserError
from hoibench.structures.annotations import Annotations
from hoibench.structures.predictions import Predictions


@dataclass(frozen=True, eq=False)
class Names:
    """A column of text that repeats."""

    codes: NDArray[np.integer]  # (R,) index into `names`
    names: Sequence[str]

    def numbered(self, index_of: Callable[[str], int]) -> NDArray[np.int32]:
        """(R,) with one call for each distinct name."""
        return np.array([index_of(name) for name in self.names], np.int32)[self.codes]

    def __getitem__(self, row: int) -> str:
        return self.names[self.codes[row]]


@dataclass(frozen=True, eq=False)
class Rows:
    source: Path
    images: Names
    boxes: NDArray[np.floating]  # (R, 8) continuous
    objects: Names
    verbs: Names
    scores: NDArray[np.floating]  # (R,)
    # How the user finds a row in the file, if not by its image and class.
    place: Callable[[int], str] | None = None

    @classmethod
    def of(cls, predictions: Predictions, annotations: Annotations) -> Self:
        vocabulary = annotations.vocabulary
        return cls(
            Path(),
            Names(predictions.images, [image.name for image in annotations.images]),
            predictions.boxes,
            Names(vocabulary.class_objects[predictions.classes], vocabulary.objects),
            Names(vocabulary.class_verbs[predictions.classes], vocabulary.verbs),
            predictions.scores,
        )

    def select(self, rows: NDArray[np.integer]) -> Self:
        names = {
            column: replace(value, codes=value.codes[rows])
            for column, value in vars(self).items()
            if isinstance(value, Names)
        }
        place = self.place
        return replace(
            self,
            **names,  # type: ignore[arg-type]
            boxes=self.boxes[rows],
            scores=self.scores[rows],
            place=place and (lambda row: place(int(rows[row]))),
        )

    def refuse(self, faulty: NDArray[np.bool_], cause: str | Callable[[int], str]) -> None:
        """Stop at the first faulty row, if there is one."""
        if not faulty.any():
            return
        row, count = int(faulty.argmax()), np.count_nonzero(faulty)
        by_content = f"{self.images[row]}, {self.verbs[row]} {self.objects[row]}"
        place = self.place(row) if self.place else by_content
        others = f" ({count:,} rows in all)" if count > 1 else ""
        raise UserError(
            f"{self.source}: {place}{others}: {cause(row) if callable(cause) else cause}"
        )
