"""Iterables, whose samples are kept because they cannot be asked for again."""

from collections.abc import Iterable, Iterator, Sized
from typing import Any

import numpy as np
from PIL import Image

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.assembly import Part
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.memory import pytorch
from dataloupe_loaders.memory.frames import from_values, with_class_names
from dataloupe_loaders.memory.options import MemoryOptions
from dataloupe_loaders.memory.samples import Record, kept, table_of, take_apart
from dataloupe_loaders.progress import reporting
from dataloupe_loaders.tensors import as_numpy, is_array

DEFAULT_LIMIT = 100_000
DEFAULT_LIMIT_BYTES = 2**30


def from_stream(data: Iterable[Any], ledger: Ledger, options: MemoryOptions) -> Part:
    is_endless = options.get("limit") is None and not isinstance(data, Sized)
    limit = DEFAULT_LIMIT if is_endless else options.get("limit")
    values, records, size_bytes = [], [], 0
    with reporting("Reading samples", limit or 0, " samples") as report:
        for value, record in _samples(data, options.get("images")):
            values.append(_copied(value))
            records.append(kept(record))
            size_bytes += _size_bytes(values[-1])
            report(len(values))
            if len(values) == limit or (is_endless and size_bytes > DEFAULT_LIMIT_BYTES):
                if is_endless:
                    ledger.note(
                        f"Only the first {len(values):,} samples were taken, as there may be no "
                        "end. Pass limit= for more."
                    )
                break
    if not values:
        raise DatasetError("No images found: the iterable is empty, or has been used up already.")
    table = pytorch.with_classes(with_class_names(table_of(records), data), data, ledger)
    return from_values(values, table, ledger, options)


def is_batch(value: Any, record: Record) -> bool:
    """Say whether an array is several images. Three grey ones have the shape of one in colour."""
    if not is_array(value) or len(value.shape) not in (2, 3):
        return is_array(value) and len(value.shape) == 4
    labels: Any = next(iter(record.values()), None)
    is_listed = is_array(labels) or isinstance(labels, list | tuple)
    if not is_listed or np.shape(labels)[:1] != value.shape[:1]:
        return False
    first, second, *third = value.shape
    could_be_one = (third[0] in (1, 3, 4) or first == 3) if third else first == second
    labels = as_numpy(labels)
    is_one_hot = labels.ndim == 1 and labels.dtype.kind in "biuf" and np.isin(labels, (0, 1)).all()
    return not (could_be_one and is_one_hot)


def _samples(data: Iterable[Any], key: str | None) -> Iterator[tuple[Any, Record]]:
    are_batches = None
    for item in data:
        is_group = isinstance(item, list) and item and isinstance(item[0], tuple)
        for sample in item if is_group else [item]:
            value, record = take_apart(sample, key)
            are_batches = is_batch(value, record) if are_batches is None else are_batches
            yield from _unbatched(value, record) if are_batches else [(value, record)]


def _unbatched(images: Any, record: Record) -> Iterator[tuple[Any, Record]]:
    for name, cells in record.items():
        # PyTorch collates samples' lists into a list of tensors, with the batch as the inner axis.
        is_collated = isinstance(cells, list) and cells and hasattr(cells[0], "detach")
        record[name] = np.stack([*map(as_numpy, cells)], axis=1) if is_collated else cells
    columns = {
        name: cells
        for name, cells in record.items()
        if (is_array(cells) or isinstance(cells, list | tuple))
        and np.ndim(cells)
        and len(cells) == len(images)
    }
    for row, image in enumerate(images):
        yield image, {name: columns[name][row] if name in columns else {} for name in record}


def _copied(value: Any) -> Any:
    """Copy what a generator may fill anew for its next sample."""
    if isinstance(value, Image.Image):
        return value.copy()
    return as_numpy(value).copy() if is_array(value) else value


def _size_bytes(value: Any) -> int:
    if isinstance(value, Image.Image):
        return 4 * value.width * value.height
    if is_array(value):
        return int(value.nbytes)
    return len(value) if isinstance(value, bytes) else 0
