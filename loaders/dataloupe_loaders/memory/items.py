"""Lists and map-style datasets, whose samples can be asked for by position."""

from collections.abc import Iterator, Sized
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.assembly import Part
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.memory import pytorch
from dataloupe_loaders.memory.frames import from_values
from dataloupe_loaders.memory.options import MemoryOptions
from dataloupe_loaders.memory.samples import Record, kept, table_of, take_apart
from dataloupe_loaders.memory.values import ValueImages, arranging_like
from dataloupe_loaders.progress import reporting
from dataloupe_loaders.tensors import is_array

_MOST_PROBED = 20


def is_map_style(data: Any) -> bool:
    is_stream = pytorch.descends_from(data, "IterableDataset")
    is_text = isinstance(data, str | bytes)
    return isinstance(data, Sized) and hasattr(data, "__getitem__") and not (is_stream or is_text)


def from_items(data: Any, ledger: Ledger, options: MemoryOptions) -> Part:
    if not len(data):
        raise DatasetError(f"The {type(data).__name__} is empty: no images found.")
    key = options.get("images")
    if isinstance(data, list | tuple | pd.Series | np.ndarray):
        values, records = zip(*(take_apart(sample, key) for sample in data), strict=True)
        return from_values(list(values), table_of([*map(kept, records)]), ledger, options)

    if (limit := options.get("limit")) and limit < len(data):
        data = pytorch.Chosen(data, range(limit))
    failures: dict[int, Exception] = {}
    if labels := pytorch.stored_labels(data):
        table = table_of([{"label": each} for each in labels])
    else:
        table = table_of([*_records(data, key, failures)])
    if len(failures) == len(data):
        raise DatasetError(f"{type(data).__name__}[0] fails: {failures[0]!r}") from failures[0]
    first = _first_image(data, key)
    how = arranging_like(first, ledger, options)
    images = ValueImages(len(data), partial(_image_at, data, key), how)
    for row, error in failures.items():
        images.fail([row], repr(error))
    ledger.layout.append("a map-style dataset")
    return Part(images, pytorch.with_classes(table, data, ledger), has_pixels=is_array(first))


def _image_at(data: Any, key: str | None, row: int) -> Any:
    return take_apart(data[row], key)[0]


def _first_image(data: Any, key: str | None) -> Any:
    for row in range(min(len(data), _MOST_PROBED)):
        with suppress(Exception):  # it is a problem when it is shown
            return _image_at(data, key, row)
    return None


def _records(data: Any, key: str | None, failures: dict[int, Exception]) -> Iterator[Record]:
    with reporting("Reading labels", len(data), " samples") as report:
        for row in range(len(data)):
            try:
                record = kept(take_apart(data[row], key)[1])
            except Exception as error:  # the user's own code, on one bad file
                record, failures[row] = {}, error.with_traceback(None)
            yield record
            report(row + 1)
