"""Name → component class. Built-in components have a card in registry/ and load on first use."""

import importlib.util
import sys
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeVar

from ruamel.yaml import YAML

from hoibench.errors import UserError, suggest
from hoibench.files import SHIPPED, digest, digest_source

KINDS = ("dataset", "detector", "clip", "model", "message_passing", "pruner", "pose")
CARDS = SHIPPED / "registry"
FILE_PLUGIN = "hoibench_plugin_"

C = TypeVar("C", bound=type)


@dataclass(frozen=True)
class Entry:
    component: Any  # a subclass of hoibench.components.Component
    summary: str
    preset: dict[str, Any] = field(default_factory=dict)  # option defaults that go with the name
    source: str = ""  # the paper or the weights behind it
    departures: str = ""  # how ours differs from the original
    code: str = ""  # for a plugin, a hash of its source


_plugins: dict[tuple[str, str], Entry] = {}


def register(name: str) -> Callable[[C], C]:
    """Class decorator that makes a component available to sweeps under `name`."""
    if not isinstance(name, str):
        raise UserError('register needs a name, as in @hoibench.register("my-model").')

    def add(component: C) -> C:
        kind = getattr(component, "kind", None)
        if kind not in KINDS:
            raise UserError(f"{component.__name__} must subclass a kind, such as hoibench.Model.")
        key = (kind, _spelling(name))
        earlier = _plugins.get(key)
        if key[1] in _cards(kind) or (
            earlier and earlier.component.__module__ != component.__module__
        ):
            raise UserError(f"{component.__name__}: there is already a {kind} called '{name}'.")
        _plugins[key] = Entry(component, _summary(component), code=_code_digest(component))
        return component

    return add


def load_plugin_files(paths: Iterable[Path]) -> None:
    """Run the user's files afresh, forgetting what the files of an earlier sweep registered."""
    for key, entry in list(_plugins.items()):
        if entry.component.__module__.startswith(FILE_PLUGIN):
            del _plugins[key]
    for path in paths:
        module_name = FILE_PLUGIN + digest(str(path.resolve()))
        spec = importlib.util.spec_from_file_location(module_name, path)
        if spec is None or not path.is_file():
            raise UserError(f"{path}: no such Python file.")
        module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
        # Not through the loader: its bytecode cache misses an edit made within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))


def names(kind: str) -> list[str]:
    if kind not in KINDS:
        raise UserError(f"Unknown kind '{kind}'. {suggest(kind, KINDS)}")
    _load_installed_plugins()
    return sorted([*_cards(kind), *(name for of_kind, name in _plugins if of_kind == kind)])


def lookup(kind: str, name: str) -> tuple[str, Entry]:
    """The name as the registry spells it, and its entry."""
    spelled = _spelling(name)
    if kind in KINDS and spelled in _cards(kind):
        return spelled, _read_card(_cards(kind)[spelled])
    if spelled not in names(kind):
        raise UserError(f"Unknown {kind} '{name}'. {suggest(name, names(kind))}")
    return spelled, _plugins[kind, spelled]


def _spelling(name: str) -> str:
    return name.strip().lower().replace("_", "-")


def _summary(component: type) -> str:
    return (component.__doc__ or "").strip().partition("\n")[0]


@cache
def _cards(kind: str) -> dict[str, Path]:
    return {path.stem: path for path in (CARDS / kind).glob("*.yaml")}


@cache
def _read_card(path: Path) -> Entry:
    card = YAML(typ="safe").load(path)
    component = resolve_name(card["component"])
    summary = card.get("summary", _summary(component))
    return Entry(
        component,
        summary,
        card.get("preset", {}),
        card.get("source", ""),
        card.get("departures", ""),
    )


@cache
def _load_installed_plugins() -> None:
    for entry_point in entry_points(group="hoibench.plugins"):
        entry_point.load()


def _code_digest(component: type) -> str:
    top = sys.modules[component.__module__.partition(".")[0]]
    if folders := getattr(top, "__path__", None):
        return digest([digest_source(Path(folder)) for folder in folders])
    file = Path(getattr(top, "__file__", ""))
    # A notebook's class has no file to compare, so each definition counts as new code.
    return digest_source(file) if file.is_file() else uuid.uuid4().hex
