"""Features that the user brings."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from dataloupe.auditing.features import Vectors
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.tensors import as_numpy

_MOST_DIMENSIONS = 16_384


def checked_embeddings(given: Any, count: int) -> Vectors:
    """Return an array, or that of an NPY file, with a row of numbers for each sample."""
    is_path = isinstance(given, str | os.PathLike)
    try:
        array = np.load(Path(given).expanduser()) if is_path else as_numpy(given)
        vectors = np.asarray(array, np.float32)
    except (OSError, EOFError, TypeError, ValueError) as error:
        message = f"embeddings must be an array of numbers or an NPY file: {error}"
        raise DatasetError(message) from error
    if vectors.ndim != 2 or len(vectors) != count or not 1 < vectors.shape[1] <= _MOST_DIMENSIONS:
        raise DatasetError(
            f"embeddings must have a row of 2 to {_MOST_DIMENSIONS:,} numbers for each of the "
            f"{count:,} samples, in the table's order, but have the shape {vectors.shape}."
        )
    if not (is_finite := np.isfinite(vectors).all(axis=1)).all():
        raise DatasetError(f"Row {is_finite.argmin():,} of the embeddings has NaN or infinity.")
    return vectors
