"""Labels that come as an array or a list, with one entry for each image."""

from collections.abc import Sized
from typing import Any

import numpy as np
import pandas as pd

from dataloupe_loaders.class_sets import from_one_hot
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.labels import spelled
from dataloupe_loaders.tensors import as_numpy, plain


def given_labels(labels: Any, count: int) -> "pd.Series[Any]":
    """Return the user's labels as a column. They go with the images by position."""
    if not isinstance(labels, Sized) or isinstance(labels, dict | set):
        raise DatasetError(f"labels must be a list or an array, not a {type(labels).__name__}.")
    if len(labels) != count:
        raise DatasetError(f"There are {len(labels):,} labels for {count:,} images.")
    if isinstance(labels, pd.Series | pd.Categorical):
        return pd.Series(labels).reset_index(drop=True)
    if isinstance(labels, list | tuple):
        return pd.Series([*map(plain, labels)], dtype=object).infer_objects()
    if isinstance(labels, pd.DataFrame) and _is_one_hot(labels):
        return from_one_hot(labels.to_numpy(bool), [*map(str, labels.columns)])
    array = as_numpy(labels)
    if (column := array_column("label", array)) is not None:
        return column
    if array.dtype.kind == "f":
        raise DatasetError(
            f"Labels of shape {array.shape} are not one-hot. For scores, pass labels.argmax(1)."
        )
    return pd.Series([*array], dtype=object)


def array_column(name: str, values: Any) -> "pd.Series[Any] | None":
    """Return an array with a value or a one-hot row for each sample as a column, or else None."""
    array = np.asarray(values)
    if array.ndim > 1 and array.size == len(array):
        array = array.ravel()
    if array.ndim == 2 and array.dtype.kind in "biuf" and np.isin(array, (0, 1)).all():
        indices = [str(number) for number in range(array.shape[1])]
        return from_one_hot(array.astype(bool), indices).rename(name)
    if array.ndim != 1 or array.dtype.kind == "V":
        return None
    if isinstance(next(iter(array), None), bytes):
        return pd.Series([*map(spelled, array)], name=name)
    dtype = np.float32 if array.dtype == np.float16 else array.dtype.newbyteorder("=")
    return pd.Series(array.astype(dtype), name=name)


def _is_one_hot(table: pd.DataFrame) -> bool:
    return len(table.columns) > 1 and bool(table.isin([0, 1]).all(axis=None))
