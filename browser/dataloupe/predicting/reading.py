"""Whatever holds predictions, as a table."""

import os
from collections import Counter
from collections.abc import Mapping
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.manifests.delimited import Rows
from dataloupe_loaders.manifests.headers import find_header
from dataloupe_loaders.manifests.sheets import SUFFIXES, NamesImage, Reading, Sheet, read_sheets
from dataloupe_loaders.sources import SingleFile, is_image_name
from dataloupe_loaders.tensors import as_numpy, is_array, plain
from dataloupe_loaders.wording import squashed

PREDICTION = "prediction"
PREDICTED = (
    *(PREDICTION, "pred", "predicted", "predicted_label", "predicted_class", "pred_label"),
    *("y_pred", "predictions", "preds"),
)
INDEX = "index"
_INDEX_TITLES = {"column_1": INDEX, "__index_level_0__": INDEX}
"""What an index that pandas wrote without a name is read back as."""


def as_table(data: Any, dataset: Dataset, ledger: Ledger, encoding: str | None) -> pd.DataFrame:
    """Return the data with text titles. The columns of a bare array are titled 0, 1, 2."""
    if isinstance(data, str | os.PathLike):
        return _from_file(Path(data).expanduser().absolute(), dataset, ledger, encoding)
    try:
        table = _from_memory(data)
    except (TypeError, ValueError) as error:
        raise DatasetError(f"Cannot attach this {type(data).__name__}: {error}") from error
    is_counted = table.index.equals(pd.RangeIndex(len(table))) and table.index.name is None
    title = str(table.index.name or INDEX)
    table = table.rename_axis(title).reset_index(drop=is_counted or title in table)
    return table.rename(columns=str)


def _from_memory(data: Any) -> pd.DataFrame:
    if isinstance(data, Mapping):
        values = {key: plain(each) if is_array(each) else each for key, each in data.items()}
        is_by_id = not any(map(np.ndim, values.values())) or is_image_name(str(next(iter(data))))
        data = pd.Series(values) if is_by_id else pd.DataFrame({k: [*v] for k, v in values.items()})
    if isinstance(data, pd.Series):
        return data.to_frame(PREDICTION if data.name in (None, 0) else data.name)
    if isinstance(data, pd.DataFrame):
        return data
    if not is_array(data) and isinstance(next(iter(data := list(data)), None), Mapping):
        return pd.DataFrame([{key: plain(each) for key, each in row.items()} for row in data])
    array = as_numpy(data if is_array(data) else [*map(plain, data)])
    if array.ndim == 1 or (array.ndim == 2 and array.shape[1] == 1):
        return pd.DataFrame({PREDICTION: array.ravel()})
    if array.ndim != 2:
        raise ValueError(f"it must have one value or one row for each sample, not {array.shape}.")
    return pd.DataFrame(array.astype(np.float32) if array.dtype == np.float16 else array)


def _from_file(path: Path, dataset: Dataset, ledger: Ledger, encoding: str | None) -> pd.DataFrame:
    if not path.is_file():
        raise DatasetError(f"{path} is not a file.")
    if path.suffix.lower() == ".npy":
        try:
            return as_table(np.load(path), dataset, ledger, None)
        except (EOFError, OSError, ValueError) as error:
            message = f"{path.name}: it is not an NPY file of numbers or text ({error})."
            raise DatasetError(message) from error
    if not path.name.lower().endswith(SUFFIXES):
        others = ", ".join(SUFFIXES)
        raise DatasetError(f"{path.name}: the name must end in .npy or one of {others}.")
    return _from_sheet(path, dataset, ledger, encoding)


def _from_sheet(path: Path, dataset: Dataset, ledger: Ledger, encoding: str | None) -> pd.DataFrame:
    ids = pd.Index(dataset.table["id"])

    def names_sample(cell: str) -> bool:
        return is_image_name(cell) or cell in ids

    def read(separator: str | None) -> Sheet:
        options: Reading = {"encoding": encoding, "separator": separator}
        header = partial(_header, dataset)
        return read_sheets(SingleFile(path), path.name, names_sample, ledger, options, header)[0]

    sheet = read(None)
    if "space-separated" in sheet.details and not _has_ids(sheet.table, names_sample):
        sheet = read(",")  # one column, whose spaces are its own unless they part numbers
        cells = sheet.table.iloc[:, 0].str.split(expand=True) if sheet.table.size else sheet.table
        if not (sheet.has_header or dataset.text_coding) and _are_numbers(cells.to_numpy().ravel()):
            sheet.table = cells
    table = sheet.table.reset_index(drop=True)
    if sheet.has_header:
        return table if INDEX in table else table.rename(columns=_INDEX_TITLES)
    key = ["path"] if _has_ids(table, names_sample) else []
    others = table.columns.drop(key)
    titles = [PREDICTION] if len(others) == 1 else map(str, range(len(others)))
    return table.rename(columns=dict(zip(others, titles, strict=True)))


def _has_ids(table: pd.DataFrame, names_sample: NamesImage) -> bool:
    return any(map(names_sample, map(str, table.head(50).to_numpy().ravel())))


def _header(dataset: Dataset, rows: Rows, names_sample: NamesImage) -> int:
    """Return the header's line, or 0 for none. Unlike a manifest, this table may name no image."""
    top = {line: [cell.strip() for cell in row] for line, row in islice(rows.items(), 50)}
    if not top or any(names_sample(cell) for row in top.values() for cell in row):
        return find_header(rows, names_sample)
    filled = {line: [*filter(None, row)] for line, row in top.items()}
    width = Counter(map(len, filled.values())).most_common(1)[0][0]
    line = next(n for n, cells in filled.items() if len(cells) + (not top[n][0]) >= width)
    cells, below = filled[line], sum(number > line for number in rows)
    if not top[line][0] or squashed(cells[0]) in map(squashed, PREDICTED):
        return line
    if width == 1 and not dataset.text_coding and not _are_numbers(cells[0].split()):
        return 0 if cells[0].casefold() in map(str.casefold, dataset.classes) else line
    if width > 1 and not _are_numbers(cells):
        return line
    # A row such as 0,1,2 may be titles or values, but only one of those leaves the right count.
    sizes = {len(dataset), *dataset.table["split"].value_counts()}
    is_title = (width == 1 and dataset.text_coding) or all(map(str.isdecimal, cells))
    return line if is_title and below in sizes and below + 1 not in sizes else 0


def _are_numbers(cells: Any) -> bool:
    return bool(pd.to_numeric(pd.Series(cells, dtype="str"), errors="coerce").notna().all())
