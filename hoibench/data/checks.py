"""What may be wrong with a dataset, found before hours are spent on it."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from hoibench.data.images import read_image, read_size
from hoibench.errors import UserError
from hoibench.structures.annotations import ImageLabels, Split

SLACK = 2  # pixels by which a box may cross the edge, as rounding and conventions make it
EXAMPLES = 3


@dataclass(frozen=True)
class Problem:
    what: str
    cases: list[str]
    stops_a_run: bool = False

    def __str__(self) -> str:
        more = ", …" if len(self.cases) > EXAMPLES else "."
        return f"{self.what} ({len(self.cases):,}): {', '.join(self.cases[:EXAMPLES])}{more}"


def label_problems(train: Split, *scored: Split) -> list[Problem]:
    """Those that the annotations alone show."""
    problems = [
        Problem(
            f"Images of {split.name} with a box outside them",
            [one.name for one in split.annotations.images if _sticks_out(one)],
        )
        for split in (train, *scored)
    ]
    trained_on = {image.name for image in train.annotations.images}
    for split in scored:
        shared = [one.name for one in split.annotations.images if one.name in trained_on]
        problems += [
            Problem(f"Images in both {train.name} and {split.name}", shared),
            Problem(f"Classes of {split.name} with no training example", _untrained(train, split)),
        ]
    return [problem for problem in problems if problem.cases]


def _untrained(train: Split, scored: Split) -> list[str]:
    if train.annotations.task != "triplets":
        return []
    vocabulary = train.annotations.vocabulary
    untrained = (train.annotations.class_counts() == 0) & (scored.annotations.class_counts() > 0)
    untrained[list(vocabulary.unseen)] = False
    return [" ".join(vocabulary.class_names[index][::-1]) for index in untrained.nonzero()[0]]


def _sticks_out(image: ImageLabels) -> bool:
    if image.size is None or not len(image.boxes):
        return False
    return bool(image.boxes.min() < -SLACK or (image.boxes[:, 2:] - image.size).max() > SLACK)


def image_problems(
    splits: Sequence[Split], decode: bool, track: Callable[[Iterable], Iterable] = iter
) -> list[Problem]:
    """From the files' headers. With `decode` from all their pixels, which also shows copies."""
    cases: dict[str, list[str]] = defaultdict(list)
    first_seen: dict[bytes, tuple[Split, str]] = {}
    jobs = [
        (split, one)
        for split in splits
        if isinstance(split.images, Path)
        for one in split.annotations.images
    ]
    with ThreadPoolExecutor() as pool:
        findings = pool.map(lambda job: _inspect(job[0], job[1], decode), jobs)
        for (split, image), (fault, case, content) in track(zip(jobs, findings, strict=True)):
            if fault:
                cases[f"{fault} of {split.name}"].append(case)
            elif content:
                other_split, other = first_seen.setdefault(content, (split, image.name))
                if other_split is not split and other != image.name:
                    cases["Copies in two splits"].append(f"{other} = {image.name}")
    return [Problem(what, found, "Copies" not in what) for what, found in cases.items()]


def _inspect(split: Split, image: ImageLabels, decode: bool) -> tuple[str, str, bytes]:
    assert isinstance(split.images, Path)
    path, content = split.images / image.name, b""
    if not path.is_file():
        return "Missing images", str(path), b""
    try:
        size = read_size(path, split.upright)
        if decode:
            content = hashlib.sha256(read_image(path, split.upright).tobytes()).digest()
    except UserError:
        return "Unreadable images", str(path), b""
    if image.size and len(image.boxes) and size != image.size:
        sizes = "{}×{}, annotated as {}×{}".format(*size, *image.size)
        return "Wrongly sized images", f"{path} is {sizes}", b""
    return "", "", content
