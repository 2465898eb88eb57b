"""Finding MMDetection's configs and published weights, without importing it."""

import ast
import re
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from ruamel.yaml import YAML

from hoibench.errors import UserError, suggest
from hoibench.files import read_text, reading

MAX_FILE_MB = 1


def require_mmdet() -> Path:
    """The folder of its configs."""
    mmdet, *others = map(find_spec, ("mmdet", "mmcv", "mmengine"))
    if not (mmdet and mmdet.origin and all(others)):
        raise UserError(
            "This detector needs MMDetection. Run: "
            "pip install mmdet==3.3.0 mmcv-lite==2.1.0 mmengine==0.10.7"
        )
    return Path(mmdet.origin).parent / ".mim" / "configs"


def config_file(config: str | Path) -> Path:
    if isinstance(config, Path):
        return config
    name = Path(config).name.removesuffix(".py")
    if name not in _shipped() and Path(config).is_absolute():
        raise UserError(f"{config}: there is no such file.")
    if name not in _shipped():
        raise UserError(
            f"'{config}' is no file and no config of MMDetection. {suggest(name, _shipped())}"
        )
    return _shipped()[name]


def with_bases(path: Path, children: tuple[Path, ...] = ()) -> Iterator[Path]:
    """A user's config and the files that it inherits from, all of which decide a run."""
    yield path
    if not path.is_file() or path.suffix != ".py" or path in children:
        return
    with reading(path, SyntaxError, ValueError):
        for statement in ast.parse(read_text(path, MAX_FILE_MB)).body:
            if isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) == "_base_":
                bases = ast.literal_eval(statement.value)
                for base in [bases] if isinstance(bases, str) else bases:
                    if "::" not in base:  # those are MMDetection's own
                        yield from with_bases((path.parent / base).resolve(), (*children, path))


@cache
def published_weights(config: Path) -> str | None:
    """The address in the metafile beside one of MMDetection's own configs."""
    metafile = config.with_name("metafile.yml")
    listed = YAML(typ="safe").load(metafile) if metafile.is_file() else {}
    models = listed.get("Models", []) if isinstance(listed, dict) else []
    urls = (one.get("Weights") for one in models if Path(one.get("Config", "")).name == config.name)
    return next((url for url in urls if url and re.search(r"-[0-9a-f]{8}\.pth$", url)), None)


@cache
def _shipped() -> dict[str, Path]:
    return {path.stem: path for path in require_mmdet().glob("[!_]*/*.py")}
