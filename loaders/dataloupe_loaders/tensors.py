"""Any framework's arrays and scalars as NumPy's and Python's, without importing it."""

from typing import Any

import numpy as np


def as_numpy(value: Any) -> Any:
    """Return an array or a tensor, wherever it lives, as a NumPy array."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        return (value.float() if "bfloat" in str(value.dtype) else value).numpy()
    return np.asarray(value)


def is_array(value: object) -> bool:
    return hasattr(value, "shape") and hasattr(value, "dtype")


def plain(value: Any) -> Any:
    """Return a label or a field's value without the wrapping of NumPy or a framework."""
    if not is_array(value):
        return value
    array = as_numpy(value)
    return array.item() if array.size == 1 else array
