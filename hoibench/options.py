"""Typed options that know where the user wrote them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Flag, auto
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    ModelWrapValidatorHandler,
    PrivateAttr,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from hoibench.errors import UserError, suggest


class Needs(Flag):
    """What a component reads beyond boxes, scores and classes. Nothing else is computed for it."""

    NOTHING = 0
    PIXELS = auto()  # the image itself; follows from the flags below and from the detector
    CLIP_IMAGE = auto()  # Features.clip_image
    CLIP_TOWER = auto()  # Features.clip_pixels and HeadInputs.clip_tower
    OBJECT_TEXT = auto()  # Features.object_text
    SCENE_TEXT = auto()  # Features.scene_text
    KEYPOINTS = auto()  # Features.keypoints
    FEATURE_MAP = auto()  # Features.feature_map, if the detector gives one

    CLIP = CLIP_IMAGE | CLIP_TOWER | OBJECT_TEXT | SCENE_TEXT
    FROM_PIXELS = CLIP_IMAGE | CLIP_TOWER


@dataclass(frozen=True)
class Origin:
    place: str  # "file:line", or the command-line argument
    folder: Path  # where its relative paths start


class Text(str):
    """A key or a string from the user, with its origin."""

    origin: Origin

    @classmethod
    def at(cls, text: str, origin: Origin) -> Self:
        located = cls(text)
        located.origin = origin
        return located


def mistake(where: object, message: str) -> UserError:
    """An error that starts with the file and line of `where`, if that came from the user."""
    return UserError(f"{where.origin.place}: {message}" if isinstance(where, Text) else message)


def resolve_path(written: str) -> Path:
    folder = written.origin.folder if isinstance(written, Text) else Path.cwd()
    return (folder / Path(written).expanduser()).resolve()


class Options(BaseModel):
    """A group of options. The docstring under a field is its documentation."""

    model_config = ConfigDict(
        frozen=True,
        validate_default=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    # Options that training never reads. Rows that differ only in these share one training.
    test_time: ClassVar[frozenset[str]] = frozenset()

    _keys: dict[str, str] = PrivateAttr(default_factory=dict)

    def unused(self, needs: Needs) -> set[str]:
        """The options that can have no effect, given the others and what the row reads."""
        return set()

    def mistake(self, option: str, message: str) -> UserError:
        """An error placed at the line that set `option`, else at this group's first line."""
        written = [self._keys.get(option), *self._keys.values()]
        return mistake(next((key for key in written if isinstance(key, Text)), None), message)

    def in_effect(self, needs: Needs, training: bool = False) -> Iterator[tuple[str, Any]]:
        ignored = self.unused(needs) | (self.test_time if training else set())
        return ((option, value) for option, value in self if option not in ignored)

    def settings(self, needs: Needs, training: bool = False, paths: bool = True) -> dict[str, Any]:
        """The options in effect as plain data, at any depth."""
        plain = {}
        for option, value in self.in_effect(needs, training):
            if isinstance(value, Options):
                plain[option] = value.settings(needs, training, paths)
            elif paths or not isinstance(value, Path):
                plain |= self.model_dump(mode="json", include={option})
        return plain

    @classmethod
    def parse(cls, value: Any, default: Any) -> Any:
        """What a field of this type makes of the user's value, before its options are checked."""
        return value

    @field_validator("*", mode="wrap")
    @classmethod
    def _check_value(
        cls, value: Any, validate: ValidatorFunctionWrapHandler, info: ValidationInfo
    ) -> Any:
        field = cls.model_fields[str(info.field_name)]
        if isinstance(field.annotation, type) and issubclass(field.annotation, Options):
            value = field.annotation.parse(value, field.default)
        checked = validate(value)
        if isinstance(value, bool) and type(checked) in (int, float):
            raise ValueError("Input should be a number")
        return _with_paths_resolved(value, checked)

    @model_validator(mode="wrap")
    @classmethod
    def _check_keys(cls, values: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        if not isinstance(values, Mapping):
            return validate(values)
        for key in values:
            if key not in cls.model_fields:
                owner = f" of {values['name']}" if "name" in values else ""
                hint = suggest(key, cls.model_fields)
                raise mistake(key, f"Unknown option '{key}'{owner}. {hint}")
        try:
            options = validate(values)
        except ValidationError as error:
            raise _explain(error, values) from None
        options._keys = {str(key): key for key in values}
        return options


def _with_paths_resolved(written: Any, checked: Any) -> Any:
    if isinstance(checked, Path) and isinstance(written, str):
        return resolve_path(written)
    if isinstance(checked, list | tuple) and isinstance(written, list):
        return type(checked)(map(_with_paths_resolved, written, checked))
    if isinstance(checked, dict) and isinstance(written, dict):
        return dict(
            zip(checked, map(_with_paths_resolved, written.values(), checked.values()), strict=True)
        )
    return checked


def _explain(error: ValidationError, values: Mapping[str, Any]) -> UserError:
    first = error.errors()[0]
    option = first["loc"][0] if first["loc"] else None
    cause = first["msg"].removeprefix("Value error, ").replace("tuple", "list")
    if option in values:
        key = next(key for key in values if key == option)
        if first["type"] == "model_type":
            cause = "Input should be a mapping of options"
        return mistake(key, f"'{option}' cannot be {values[key]!r:.80}: {cause}.")
    anywhere = next((text for text in (values.get("name"), *values) if isinstance(text, Text)), "")
    if first["type"] == "missing":
        return mistake(anywhere, f"{values.get('name', 'It')} needs the option '{option}'.")
    return mistake(anywhere, f"{cause}.")
