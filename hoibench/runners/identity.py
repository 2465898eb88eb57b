"""A run's identity: a hash of its settings and of the contents of all that it reads."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from hoibench.components import Dataset, Pruner
from hoibench.config.schema import RowConfig
from hoibench.data.splits import Splits, load_splits
from hoibench.errors import UserError
from hoibench.evaluation.protocols import find_protocol
from hoibench.files import digest, digest_files
from hoibench.options import Needs
from hoibench.resources import digest_resource
from hoibench.structures.annotations import Split
from hoibench.version import REVISION


@dataclass(frozen=True)
class Identity:
    id: str
    inputs: dict[str, str]  # what was read → the hash of its content


class Inputs:
    """Loads each dataset and hashes each file once for a whole sweep."""

    def __init__(self) -> None:
        self._splits: dict[str, Splits] = {}
        self._digest_resource = cache(digest_resource)
        self._digest_labels = cache(_digest_labels)
        self._digest_images = cache(_digest_images)

    def splits(self, dataset: Dataset) -> Splits:
        key = dataset.source()
        if key not in self._splits:
            self._splits[key] = load_splits(dataset)
        return self._splits[key]

    def identify(self, config: RowConfig, seed: int, training: bool) -> Identity:
        """Of the training alone, or of the whole run. Moving a file changes neither."""
        needs = config.needs(training)
        inputs = {}
        for component in config.components(training):
            if component.code:
                inputs[f"{component.kind} {component.name} code"] = component.code
            if not isinstance(component, Dataset):
                for index, (option, resource) in enumerate(component.resources(needs)):
                    key = f"{component.kind} {component.name} {option} {index}"
                    inputs[key] = self._digest_resource(resource)
        splits = self.splits(config.dataset)
        try:
            find_protocol(config.dataset.protocol, splits.scored.annotations)
        except UserError as error:
            raise config.dataset.mistake("protocol", f"{error} See 'dataset.protocol'.") from None
        read = {"train": splits.train} | ({} if training else {"scored": splits.scored})
        if isinstance(config.model if training else config.pruner, Pruner):
            read["calibration"] = splits.calibration
        for role, split in read.items():
            if needs & Needs.KEYPOINTS:
                config.pose.check(config.dataset, split)
            inputs[f"{role} labels"] = self._digest_labels(split, role == "scored")
            if needs & Needs.PIXELS and split.images is None:
                raise config.dataset.mistake("name", "This row reads pixels: 'images' is needed.")
            if needs & Needs.PIXELS and isinstance(split.images, Path):
                inputs[f"{role} images"] = self._digest_images(split, split.images)
        settings = config.settings(needs, training, paths=False)
        return Identity(digest([REVISION, seed, settings, inputs]), inputs)


def _digest_labels(split: Split, scored: bool) -> str:
    annotations = split.annotations
    if not scored:
        return annotations.digest()
    known = annotations.known_objects
    return digest(
        [
            annotations.digest(),
            {name: members.tolist() for name, members in annotations.subsets.items()},
            None if known is None else known.ravel().nonzero()[0].tolist(),
        ]
    )


def _digest_images(split: Split, folder: Path) -> str:
    return digest_files([folder / image.name for image in split.annotations.images])
