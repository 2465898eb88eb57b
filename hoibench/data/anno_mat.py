"""HICO-DET's anno.mat, whose image-level labels define the Known Object setting."""

import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hoibench.errors import UserError
from hoibench.files import reading
from hoibench.structures.annotations import Annotations
from hoibench.structures.vocabulary import canonical


def read_known_objects(path: Path, annotations: Annotations) -> NDArray[np.bool_]:
    """(I, O) whether the image is labelled with any interaction of the object."""
    from scipy.io.matlab import MatReadError, loadmat

    split = "train" if "train" in annotations.images[0].name else "test"
    variables = ["list_action", f"list_{split}", f"anno_{split}"]
    with reading(path, MatReadError, ValueError, TypeError, KeyError, IndexError, zlib.error):
        file = loadmat(path, variable_names=variables)
        actions, names, labels = (file[variable] for variable in variables)
        objects = [canonical(str(name[0])) for name in actions["nname"].ravel()]
        column_of = {str(name[0]): column for column, name in enumerate(names.ravel())}
    try:
        columns = [column_of[image.name] for image in annotations.images]
        rows = [annotations.vocabulary.object_index[name] for name in objects]
    except KeyError as error:
        raise UserError(f"{path}: it and the annotations do not both have {error}.") from None
    hoi, image = np.nonzero((labels == 1)[:, columns])
    known = np.zeros((len(columns), len(annotations.vocabulary.objects)), bool)
    known[image, np.array(rows)[hoi]] = True
    return known
