"""Samples that come one at a time: lists, map-style datasets, iterables and reader functions."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.assembly import Part
from dataloupe_loaders.columns import find_column
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.given_labels import given_labels
from dataloupe_loaders.huggingface import named_classes
from dataloupe_loaders.memory.frames import IMAGE_TITLES, from_values, with_class_names
from dataloupe_loaders.memory.options import MemoryOptions
from dataloupe_loaders.memory.values import ValueImages, arranging_like, is_image
from dataloupe_loaders.progress import reporting
from dataloupe_loaders.tensors import as_numpy, is_array, plain

DEFAULT_LIMIT = 100_000
DEFAULT_LIMIT_BYTES = 2**30
Record = dict[str, Any]


def is_torch(data: Any, kind: str) -> bool:
    """Say whether data is indexed as PyTorch's class of that name is, and not by an override."""
    method = getattr(type(data), "__getitem__", None)
    return getattr(
        method, "__module__", ""
    ) == "torch.utils.data.dataset" and method.__qualname__.startswith(kind)  # type: ignore[union-attr]


def is_map_style(data: Any) -> bool:
    is_stream = any(each.__name__ == "IterableDataset" for each in type(data).__mro__)
    return (
        isinstance(data, Sized)
        and hasattr(data, "__getitem__")
        and not is_stream
        and not isinstance(data, bytes)
    )


def from_items(data: Any, ledger: Ledger, options: MemoryOptions) -> Part:
    if not len(data):
        raise DatasetError(f"The {type(data).__name__} is empty: no images found.")
    key = options.get("images")
    if isinstance(data, list | tuple | pd.Series | np.ndarray):
        values, records = zip(*(_take_apart(sample, key) for sample in data), strict=True)
        return from_values(list(values), _table(records), ledger, options)

    failures: dict[int, Exception] = {}
    labels = _stored_labels(data)
    if labels is None or not _agree(labels, data):
        table = _table(list(_each_record(data, key, failures)))
    else:
        table = _table([{"label": label} for label in labels])
    if len(failures) == len(data):
        raise DatasetError(f"{type(data).__name__}[0] fails: {failures[0]!r}") from failures[0]
    if (names := _class_names(data)) and "label" in table:
        table["label"] = _named(table["label"], names, ledger)
    fetch = partial(_image_at, data, key)
    first = _first_image(fetch, len(data))
    images = ValueImages(len(data), fetch, arranging_like(first, ledger, options))
    for row, error in failures.items():
        images.fail([row], repr(error))
    ledger.layout.append("a map-style dataset")
    return Part(images, table, has_pixels=is_array(first))


def from_stream(data: Any, ledger: Ledger, options: MemoryOptions) -> Part:
    """Keep the samples, since they cannot be asked for again."""
    given = options.get("limit")
    if given is not None and not (isinstance(given, int) and given > 0):
        raise DatasetError(f"limit must be a whole number above 0, not {given!r}.")
    is_endless = given is None and not isinstance(data, Sized)
    limit = given or (DEFAULT_LIMIT if is_endless else None)
    values, records, size = [], [], 0
    with reporting("Reading samples", limit or 0, " samples") as report:
        for value, record in _samples(data, options.get("images")):
            values.append(_kept(value))
            records.append(record)
            size += _size_bytes(values[-1])
            report(len(values))
            if len(values) == limit or (is_endless and size > DEFAULT_LIMIT_BYTES):
                if is_endless:
                    ledger.note(
                        f"Only the first {len(values):,} samples were taken, as there may be no "
                        "end. Pass limit= for more."
                    )
                break
    if not values:
        raise DatasetError("No images found: the iterable is empty, or has been used up already.")
    table = with_class_names(_table(records), data)
    if (names := _class_names(getattr(data, "dataset", None))) and "label" in table:
        table["label"] = _named(table["label"], names, ledger)
    return from_values(values, table, ledger, options)


def with_labels(parts: list[Part], labels: Any) -> list[Part]:
    [part] = parts
    part.table = part.table.reset_index(drop=True).reindex(range(len(part.images)))
    part.table["label"] = given_labels(labels, len(part.images))
    return parts


def _samples(data: Any, key: str | None) -> Iterator[tuple[Any, Record]]:
    if callable(data) and not hasattr(data, "__iter__"):
        data = _called(data)
    if not hasattr(data, "__iter__"):
        raise DatasetError(
            f"The function must yield or return (image, label), not a {type(data).__name__}."
        )
    is_batched = getattr(data, "batch_sampler", None) is not None
    for sample in data:
        is_group = isinstance(sample, list) and sample and isinstance(sample[0], tuple)
        for each in sample if is_group else [sample]:
            value, record = _take_apart(each, key, unwrap=False)
            if is_batched or (is_array(value) and len(value.shape) == 4):
                yield from (
                    (image, {name: plain(cell[i]) for name, cell in record.items()})
                    for i, image in enumerate(value)
                )
            else:
                yield value, {name: _kept(plain(cell)) for name, cell in record.items()}


def _called(function: Callable[[], Any]) -> Any:
    """Return a reader's samples, or endless calls of a function that gives one at a time."""
    first = function()
    is_pair = isinstance(first, tuple) and len(first) == 2
    if is_image(first) or (is_pair and is_image(first[0]) and not is_image(first[1])):
        return itertools.chain([first], (function() for _ in itertools.count()))
    return _called(first) if callable(first) and not hasattr(first, "__iter__") else first


def _take_apart(sample: Any, key: str | None, *, unwrap: bool = True) -> tuple[Any, Record]:
    """Return a sample's image, and its label and fields by name."""
    record: Record = {}
    if isinstance(sample, Mapping) and not is_image(sample):
        holding = [name for name, value in sample.items() if is_image(value)]
        title = key or find_column(holding or sample, IMAGE_TITLES) or next(iter(holding), None)
        if title not in sample:
            raise DatasetError(
                f"A sample has {', '.join(map(str, sample))}, but no image. Name its key with "
                "images=."
            )
        sample, record = (
            sample[title],
            {str(name): v for name, v in sample.items() if name != title},
        )
    elif (
        isinstance(sample, tuple | list)
        and sample
        and (len(sample) <= 3 or is_image(sample[0]))
        and not isinstance(sample[0], list | int | float)
    ):
        sample, *rest = sample
        record = {
            f"field_{number}" if number > 1 else "label": value
            for number, value in enumerate(rest, 1)
        }
        if isinstance(record.get("label"), Mapping):
            record = dict(record.pop("label")) | record
    if not (
        sample is None
        or is_image(sample)
        or is_array(sample)
        or isinstance(sample, str | bytes | list)
    ):
        raise DatasetError(
            "A sample must be an image or (image, label), but one starts with a "
            f"{type(sample).__name__}."
        )
    sample = np.asarray(sample) if isinstance(sample, list) else sample
    return sample, {name: plain(value) for name, value in record.items()} if unwrap else record


def _table(records: Sequence[Record]) -> pd.DataFrame:
    table = pd.DataFrame(records, dtype=object).infer_objects()
    if "label" in table and all(isinstance(cell, np.ndarray) for cell in table["label"]):
        table["label"] = given_labels(table["label"].tolist(), len(table))
    return table


def _kept(value: Any) -> Any:
    """Copy what a generator may fill anew for its next sample."""
    if isinstance(value, Image.Image):
        return value.copy()
    return as_numpy(value).copy() if is_array(value) else value


def _size_bytes(value: Any) -> int:
    if isinstance(value, Image.Image):
        return 4 * value.width * value.height
    return int(value.nbytes if is_array(value) else len(value) if isinstance(value, bytes) else 0)


def _image_at(data: Any, key: str | None, row: int) -> Any:
    return _take_apart(data[row], key, unwrap=False)[0]


def _first_image(fetch: Any, count: int) -> Any:
    for row in range(min(count, 20)):
        try:
            return fetch(row)
        except Exception:  # it is a problem when it is shown
            continue
    return None


def _each_record(data: Any, key: str | None, failures: dict[int, Exception]) -> Iterator[Record]:
    with reporting("Reading labels", len(data), " samples") as report:
        for row in range(len(data)):
            try:
                record = _take_apart(data[row], key)[1]
            except Exception as error:  # the user's own code, on one bad file
                record, failures[row] = {}, error.with_traceback(None)
            yield {
                name: None if is_image(value) and is_array(value) and value.ndim > 1 else value
                for name, value in record.items()
            }
            report(row + 1)


def _stored_labels(data: Any) -> list[Any] | None:
    """Return torchvision's own list of labels. Other classes may change them on the way out."""
    if is_torch(data, "Subset"):
        labels = _stored_labels(data.dataset)
        return labels and [labels[int(row)] for row in data.indices]
    if not type(data).__getitem__.__module__.startswith("torchvision.") or getattr(
        data, "target_transform", None
    ):
        return None
    if hasattr(data, "samples"):
        return [sample[1] for sample in data.samples]
    stored = next(
        (getattr(data, name) for name in ("targets", "labels", "_labels") if hasattr(data, name)),
        None,
    )
    return None if stored is None or len(stored) != len(data) else list(as_numpy(stored).tolist())


def _agree(labels: list[Any], data: Any) -> bool:
    """Some of torchvision's sets hand out another target than the one that they list."""
    for row in np.linspace(0, len(data) - 1, 5).astype(int).tolist():
        with suppress(OSError):  # an unreadable file says nothing about the list
            if not np.array_equal(
                np.asarray(plain(data[row][1]), object), np.asarray(labels[row], object)
            ):
                return False
    return True


def _class_names(data: Any) -> list[str] | None:
    if is_torch(data, "Subset"):
        return _class_names(data.dataset)
    names = getattr(data, "classes", None)
    if not isinstance(names, list | tuple) or getattr(data, "target_transform", None):
        return None
    return [str(name) for name in names]


def _named(labels: "pd.Series[Any]", names: list[str], ledger: Ledger) -> Any:
    try:
        return named_classes(labels, names)
    except DatasetError:
        ledger.note(
            "The labels do not fit the dataset's .classes, so they keep their numbers. Name them "
            "with classes=."
        )
        return labels
