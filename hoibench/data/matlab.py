"""MATLAB files."""

import struct
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from hoibench.errors import UserError
from hoibench.files import reading

# The MAT-file format's numbers for data types and for classes of array.
INT8, INT32, UINT32, DOUBLE, MATRIX, COMPRESSED = 1, 5, 6, 9, 14, 15
CELL_CLASS, DOUBLE_CLASS = 1, 6


@contextmanager
def variables(path: Path, content: bytes, *names: str) -> Iterator[list[Any]]:
    """The named arrays. If the block finds another structure in them, the error names the file."""
    from scipy.io.matlab import MatReadError, loadmat

    faults = (MatReadError, NotImplementedError, zlib.error, ValueError, TypeError, IndexError)
    with reading(path, *faults):
        file = loadmat(BytesIO(content), variable_names=names)
        for name in names:
            if name not in file:
                raise UserError(f"{path}: it has no variable '{name}'.")
        yield [file[name] for name in names]


def cell_array(
    name: str, shape: tuple[int, ...], cells: Mapping[tuple[int, ...], np.ndarray]
) -> bytes:
    """A level 5 MAT-file with one cell array of matrices, empty but for `cells`.

    SciPy's writer takes minutes over the 5.8 million cells of a set of HICO-DET predictions.
    """
    content = np.full(shape, None)
    content.fill(_matrix(DOUBLE_CLASS, (0, 0), "", _element(DOUBLE, b"")))
    for cell, matrix in cells.items():
        numbers = _element(DOUBLE, matrix.astype("<f8").tobytes("F"))
        content[cell] = _matrix(DOUBLE_CLASS, matrix.shape, "", numbers)
    packed = zlib.compress(_matrix(CELL_CLASS, shape, name, b"".join(content.ravel("F"))), 1)
    header = b"MATLAB 5.0 MAT-file".ljust(116) + bytes(8) + b"\x00\x01IM"
    return header + struct.pack("<II", COMPRESSED, len(packed)) + packed


def _matrix(array_class: int, shape: tuple[int, ...], name: str, content: bytes) -> bytes:
    flags = _element(UINT32, struct.pack("<II", array_class, 0))
    dimensions = _element(INT32, struct.pack("<ii", *shape))
    return _element(MATRIX, flags + dimensions + _element(INT8, name.encode()) + content)


def _element(data_type: int, content: bytes) -> bytes:
    return struct.pack("<II", data_type, len(content)) + content + bytes(-len(content) % 8)
