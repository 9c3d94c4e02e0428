"""Building a dataset's table: a row per sample, with id, split and label first."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dataloupe_loaders.errors import DatasetError


def classes_column(codes: NDArray[Any], names: Sequence[str]) -> pd.Categorical:
    """Return class names for indices, where -1 is unlabelled."""
    return pd.Categorical.from_codes(codes, pd.Index(list(names), dtype="str"))


def check_codes(where: str, codes: NDArray[Any], first: int, last: int) -> None:
    """Refuse labels outside first..last, which would otherwise get another class's name."""
    wrong = np.flatnonzero(~np.isin(codes, np.arange(first, last + 1)))
    if len(wrong):
        raise DatasetError(
            f"{where}: labels must run from {first} to {last}, but sample {wrong[0]:,} has "
            f"{codes[wrong[0]]}. The file is damaged or belongs to another dataset."
        )


def numbered_ids(prefix: str | pa.Array, numbers: NDArray[Any]) -> "pd.Series[str]":
    """Return ids such as train_000123."""
    digits = pc.utf8_lpad(pc.cast(pa.array(numbers), pa.string()), 6, "0")
    return pd.Series(pc.binary_join_element_wise(prefix, digits, "_"), dtype="str")


def numbered_table(numbers: Mapping[str, NDArray[Any]], **columns: Any) -> pd.DataFrame:
    """Return the table for rows of arrays, given each split's row numbers in order."""
    ids = pd.concat([numbered_ids(*item) for item in numbers.items()], ignore_index=True)
    sizes = [len(rows) for rows in numbers.values()]
    splits = classes_column(np.repeat(np.arange(len(sizes), dtype=np.int16), sizes), list(numbers))
    return pd.DataFrame({"id": ids, "split": splits, **columns})
