"""Unpickling that runs nothing: each allowed global gets a stand-in that only holds data."""

import pickle
from io import BytesIO
from typing import Any

import numpy as np


class CacheTemplate(dict[str, Any]):
    """The record of UPT and PViC, which answers a missing key with a score of 0."""

    def __missing__(self, key: str) -> Any:
        if key in ("image_id", "person_box"):
            raise KeyError(key)
        return 0.0 if key.endswith("_agent") else (0.0, 0.0, 0.1, 0.1, 0.0)


class _Dtype:
    def __init__(self, code: str, *flags: bool) -> None:
        if code not in ("f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"):
            raise pickle.UnpicklingError(f"it holds a NumPy array of type {code!r}, not of numbers")
        self.dtype = np.dtype(code)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])

    def numbers(self, data: bytes | str) -> list[float]:
        return np.frombuffer(_as_bytes(data), self.dtype).tolist()


class _Array(list[float]):
    def __init__(self, *arguments: Any) -> None:
        super().__init__()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        *_, dtype, _, data = state
        self[:] = dtype.numbers(data)


def _as_bytes(data: bytes | str = b"", encoding: str = "") -> bytes:
    return data.encode("latin1") if isinstance(data, str) else data


ALLOWED = {
    "utils.CacheTemplate": CacheTemplate,
    "__main__.CacheTemplate": CacheTemplate,
    "_codecs.encode": _as_bytes,  # how protocol 2 spells bytes
    "numpy.dtype": _Dtype,
    "numpy.ndarray": _Array,
    "numpy.core.multiarray._reconstruct": _Array,
    "numpy.core.multiarray.scalar": lambda dtype, data: dtype.numbers(data)[0],
    "numpy.core.numeric._frombuffer": lambda data, dtype, *layout: dtype.numbers(data),
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        allowed = ALLOWED.get(f"{module.replace('numpy._core', 'numpy.core')}.{name}")
        if allowed is None:
            raise pickle.UnpicklingError(f"it names {module}.{name}, which hoibench does not run")
        return lambda *arguments: allowed(*arguments)  # type: ignore[operator]


def loads(content: bytes) -> Any:
    """NumPy arrays come back as flat lists."""
    return _Unpickler(BytesIO(content), encoding="latin1").load()
