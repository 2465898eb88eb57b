"""The output folder. Finished work is found by its identity, wherever in the folder it lies."""

import json
import re
import shutil
import tempfile
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from safetensors import SafetensorError, safe_open

from hoibench.errors import UserError
from hoibench.files import digest, reading, write_text
from hoibench.structures.results import RunRecord, TrainingRecord
from hoibench.version import FORMAT

MARKER, LOCK, WORK, SUPERSEDED, REPORT = "hoibench.json", ".lock", ".work", "superseded", "report"
RESULTS, DIFFERENCES, PROFILE = "results.csv", "differences.csv", "profile.json"
WEIGHTS, LOG, TRAINING = "model.safetensors", "log.csv", "training.json"
PREDICTIONS, RUN, CONFIG = "predictions.parquet", "run.json", "config.yaml"
PRUNER = "pruner"  # a folder within a run's, with training files of its own
TRAINING_FILES = (WEIGHTS, LOG, TRAINING)


def folder_names(names: Iterable[str]) -> list[str]:
    """A folder for each name; no two alike, even where letter case does not count."""
    taken = {MARKER, SUPERSEDED, REPORT, RESULTS, DIFFERENCES, PROFILE, ""}
    folders = []
    for name in names:
        name = unicodedata.normalize("NFKD", name)
        plain = "".join(letter for letter in name.lower() if not unicodedata.combining(letter))
        folder = re.sub(r"[^a-z0-9_.=+]+", "-", plain)[:100].strip("-.")
        while folder in taken:
            folder = f"{folder or 'row'}-{digest(name)[:8]}"
        taken.add(folder)
        folders.append(folder)
    return folders


def read_training(folder: Path) -> TrainingRecord:
    return TrainingRecord.model_validate_json((folder / TRAINING).read_bytes())


def read_run(folder: Path) -> RunRecord:
    return RunRecord.model_validate_json((folder / RUN).read_bytes())


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._check_ownership()
        self._scan()

    def finished(self, run_id: str) -> Path | None:
        return next((folder for folder, found in self._runs.items() if found == run_id), None)

    def trained(self, training_id: str) -> Path | None:
        return next(
            (folder for folder, found in self._trainings.items() if found == training_id), None
        )

    def holds(self, folder: Path, run_id: str) -> bool:
        return self._runs.get(folder) == run_id

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the folder for one command."""
        with reading(self.root):
            self.root.mkdir(parents=True, exist_ok=True)
            try:
                lock = FileLock(self.root / LOCK).acquire(blocking=False)
            except Timeout:
                raise UserError(
                    f"{self.root}: another hoibench command is writing there."
                ) from None
        with lock:
            write_text(self.root / MARKER, json.dumps({"format": FORMAT}) + "\n")
            for unfinished in self.root.glob(f"{WORK}/partial-*"):
                shutil.rmtree(unfinished)
            self._scan()
            yield
            # Weights wait in the work folder only until a run folder has them.
            kept = {found for at, found in self._trainings.items() if at.parent.name != WORK}
            for training_id in kept:
                shutil.rmtree(self.waiting_room(training_id), ignore_errors=True)
            with suppress(OSError):
                (self.root / WORK).rmdir()

    def waiting_room(self, training_id: str) -> Path:
        return self.root / WORK / training_id

    @contextmanager
    def creating(self, folder: Path) -> Iterator[Path]:
        """Yield an empty folder, which becomes `folder` once the block has filled it."""
        (self.root / WORK).mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="partial-", dir=self.root / WORK) as temporary:
            partial = Path(temporary) / "run"
            partial.mkdir()
            yield partial
            self.retire(folder)
            folder.parent.mkdir(exist_ok=True)
            partial.rename(folder)
        self._note(folder)

    def retire(self, folder: Path) -> None:
        """Move a folder out of the way, with all that it holds."""
        if not folder.exists():
            return
        stem = self.root / SUPERSEDED / folder.parent.name.lstrip(".") / folder.name
        stem.parent.mkdir(parents=True, exist_ok=True)
        number = 1
        while (target := stem.with_name(f"{stem.name}.{number}")).exists():
            number += 1
        folder.rename(target)
        self._runs.pop(folder, None)
        self._trainings.pop(folder, None)
        self._trainings.pop(folder / PRUNER, None)
        self._note(target)

    def _check_ownership(self) -> None:
        marker = self.root / MARKER
        with reading(self.root, ValueError, KeyError, TypeError):
            if marker.exists():
                if json.loads(marker.read_bytes())["format"] > FORMAT:
                    raise UserError(f"{self.root}: written by a newer hoibench. Upgrade to use it.")
            elif self.root.exists() and any(
                not path.name.startswith(".") for path in self.root.iterdir()
            ):
                raise UserError(
                    f"{self.root}: holds other files. Give --out a new or empty folder."
                )

    def _scan(self) -> None:
        self._runs: dict[Path, str] = {}
        self._trainings: dict[Path, str] = {}
        for pattern in ("*/seed-*/", f"{SUPERSEDED}/*/seed-*/", f"{WORK}/*/"):
            for folder in sorted(self.root.glob(pattern)):
                self._note(folder)

    def _note(self, folder: Path) -> None:
        with suppress(OSError, ValueError, SafetensorError):  # damaged work counts as not done
            if all((folder / name).is_file() for name in TRAINING_FILES):
                with safe_open(folder / WEIGHTS, "numpy"):
                    self._trainings[folder] = read_training(folder).id
                self._note(folder / PRUNER)
                whole = not (folder / PRUNER).exists() or folder / PRUNER in self._trainings
                if whole and (folder / PREDICTIONS).is_file():
                    self._runs[folder] = read_run(folder).id
