"""Whatever holds predictions, as a table."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.columns import find_column
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.manifests.sheets import SUFFIXES, Reading, read_sheets
from dataloupe_loaders.sources import SingleFile, is_image_name
from dataloupe_loaders.tensors import as_numpy, is_array, plain

PREDICTION = "prediction"


def as_table(data: Any, ledger: Ledger, encoding: str | None) -> pd.DataFrame:
    """Return the data with text titles. The columns of a bare array are titled 0, 1, 2."""
    if isinstance(data, str | os.PathLike):
        return _from_file(Path(data).expanduser().absolute(), ledger, encoding)
    if isinstance(data, Mapping):
        data = _from_mapping(data)
    if isinstance(data, pd.Series):
        data = data.to_frame(PREDICTION if data.name in (None, 0) else data.name)
    if isinstance(data, pd.DataFrame):
        has_ids = data.index.name is not None or data.index.dtype.kind in "OT"
        if not has_ids and not data.index.is_monotonic_increasing:
            raise DatasetError(
                "The table is reordered and has no ids. Pass it after sort_index(), or with an id "
                "column."
            )
        key = str(data.index.name or "id")
        table = data.rename_axis(key).reset_index(drop=not has_ids or key in data)
        return table.rename(columns=str)
    try:
        array = as_numpy(data if is_array(data) else [*map(plain, data)])
    except (TypeError, ValueError) as error:
        raise DatasetError(f"Cannot attach a {type(data).__name__}: {error}") from error
    if array.ndim == 1 or (array.ndim == 2 and array.shape[1] == 1):
        return pd.DataFrame({PREDICTION: array.ravel()})
    if array.ndim != 2:
        raise DatasetError(
            f"Predictions must be one value or one row for each sample, not {array.shape}."
        )
    return pd.DataFrame(array.astype(np.float32) if array.dtype == np.float16 else array).rename(
        columns=str
    )


def _from_mapping(data: Mapping[Any, Any]) -> "pd.DataFrame | pd.Series[Any]":
    if all(np.isscalar(value) for value in data.values()):  # from ids to predictions
        return pd.Series(data)
    try:
        return pd.DataFrame(
            {name: [*as_numpy(each)] if is_array(each) else each for name, each in data.items()}
        )
    except ValueError as error:
        raise DatasetError(f"The columns do not make a table: {error}") from error


def _from_file(path: Path, ledger: Ledger, encoding: str | None) -> pd.DataFrame:
    if not path.is_file():
        raise DatasetError(f"{path} is not a file.")
    if path.suffix.lower() == ".npy":
        try:
            return as_table(np.load(path), ledger, None)
        except (EOFError, OSError, ValueError) as error:
            raise DatasetError(
                f"{path.name}: it is not an NPY file of numbers or text ({error})."
            ) from error
    if not path.name.lower().endswith(SUFFIXES):
        raise DatasetError(
            f"{path.name}: the name must end in .npy or one of {', '.join(SUFFIXES)}."
        )
    reading: Reading = {"encoding": encoding}
    sheet = read_sheets(SingleFile(path), path.name, is_image_name, ledger, reading)[0]
    titles = pd.to_numeric(
        pd.Series(sheet.table.columns, dtype="str").str.partition("_")[0], errors="coerce"
    )
    if sheet.has_header and titles.notna().all() and titles.tolist() != [*range(len(titles))]:
        # The first row is numbers too, as np.savetxt writes them.
        sheet = read_sheets(
            SingleFile(path), path.name, is_image_name, Ledger(), reading | {"header_row": 0}
        )[0]
        return as_table(sheet.table.to_numpy(float), ledger, None)
    table = sheet.table.reset_index(drop=True)
    if not sheet.has_header and find_column(table, ["label"]):
        return table.rename(columns={"label": PREDICTION})
    return table
