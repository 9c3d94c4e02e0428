"""Data that is already in Python. Frameworks are known by their behaviour, and never imported."""

import inspect
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from dataclasses import replace
from typing import Any, Unpack

import pandas as pd
from PIL import Image

from dataloupe_loaders.about import Credit
from dataloupe_loaders.account import Ledger
from dataloupe_loaders.arrangement import is_one_colour_image
from dataloupe_loaders.assembly import Part, assemble_tables, with_labels
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.memory import frames, items, pytorch, streams
from dataloupe_loaders.memory.options import MemoryOptions
from dataloupe_loaders.memory.values import ValueImages, in_memory, is_image, is_path
from dataloupe_loaders.named_arrays import LABEL_WORDS, parts_of_arrays, stack_images
from dataloupe_loaders.splits import SPLIT_NAMES
from dataloupe_loaders.tensors import is_array
from dataloupe_loaders.wording import words


def read(data: Any, ledger: Ledger, **options: Unpack[MemoryOptions]) -> Dataset:
    """Index the samples. Arrays are not copied, and a dataset is asked for images when shown."""
    if (limit := options.get("limit")) is not None and not (isinstance(limit, int) and limit > 0):
        raise DatasetError(f"limit must be a whole number above 0, not {limit!r}.")
    parts = _parts(data, ledger, options)
    ledger.layout[:] = dict.fromkeys(ledger.layout)
    _tell_ids_apart(parts)
    dataset = assemble_tables(parts, Credit(_title(data)), ledger, options)
    return dataset[:limit] if limit and len(parts) == 1 and limit < len(dataset) else dataset


def needs_no_arguments(function: Callable[..., object]) -> bool:
    try:
        inspect.signature(function).bind()
    except (TypeError, ValueError):
        return False
    return True


def _parts(data: Any, ledger: Ledger, options: MemoryOptions) -> list[Part]:
    data = _unwrapped(data)
    if isinstance(data, Dataset):
        ledger.defines_indices = data.about.defines_indices and ledger.defines_indices is not False
        return [_from_dataset(data)]
    if isinstance(data, Mapping):
        return _named_parts(data, ledger, options)
    if isinstance(data, pd.DataFrame):
        return [frames.from_frame(data, ledger, options)]
    if frames.is_huggingface(data):
        return [frames.from_huggingface(data, ledger, options)]
    if _is_pair(data) and all(map(_are_images_and_labels, data)):
        ledger.note("The two pairs are taken for train and test. To name them, pass a dict.")
        return _named_parts(dict(zip(("train", "test"), data, strict=True)), ledger, options)
    if _are_images_and_labels(data):
        return with_labels(_parts(data[0], ledger, options | {"labels": data[1]}), data[1])
    if pytorch.is_torch(data, "ConcatDataset"):
        return [part for each in data.datasets for part in _parts(each, ledger, options)]
    if is_array(data) and len(data.shape) > 1:
        return [_from_array(data, ledger, options)]
    if items.is_map_style(data):
        return [items.from_items(data, ledger, options)]
    if isinstance(data, Iterable) and not isinstance(data, str | bytes):
        return [streams.from_stream(data, ledger, options)]
    raise DatasetError(
        f"Cannot load an object of type {type(data).__name__}. Give a catalog name, a path, a URL, "
        "an array, a list of images or paths, a DataFrame, a dataset, or an iterable or a function "
        "of no arguments that yields (image, label)."
    )


def _unwrapped(data: Any) -> Any:
    """Return the data behind a thing that only stands for it."""
    if pytorch.descends_from(data, "DataLoader"):
        return _unwrapped(pytorch.behind_loader(data))
    if pytorch.is_torch(data, "TensorDataset"):
        return data.tensors[:2] if len(data.tensors) > 1 else data.tensors[0]
    if hasattr(data, "to_pandas") and hasattr(data, "schema"):  # Arrow's and Polars' tables
        return data.to_pandas()
    if isinstance(data, Image.Image):
        return [data]
    is_function = callable(data) and not isinstance(data, Iterable | Sized)
    if not (is_function and needs_no_arguments(data)):
        return data
    first = data()
    is_sample = _is_pair(first) and is_image(first[0]) and not is_image(first[1])
    if is_sample and not streams.is_batch(first[0], {"label": first[1]}):
        return itertools.chain([first], (data() for _ in itertools.count()))
    return _unwrapped(first)


def _title(data: Any) -> str:
    is_plain = type(data).__module__ in ("builtins", "numpy", "torch", "pandas") or callable(data)
    own = getattr(getattr(data, "info", None), "dataset_name", None)
    return str(own or ("Images" if is_plain else type(data).__name__))


def _from_dataset(data: Dataset) -> Part:
    images = data.image_source
    return Part(
        ValueImages(len(data), data.image, {"channels": "last"}),
        data.table.drop(columns=["id", "split"]),
        has_pixels=images.display_range is not None,
    )


def _from_array(data: Any, ledger: Ledger, options: MemoryOptions) -> Part:
    shape = tuple(data.shape)
    if is_one_colour_image(shape) and options.get("labels") is None:
        ledger.note(
            f"The array {shape} is read as one colour image. For grey ones, add an axis of 1."
        )
        data = data[None]
    ledger.layout.append(f"an array of shape {shape}")
    return Part(stack_images(in_memory("the array", data), ledger, options), has_pixels=True)


def _named_parts(data: Mapping[Any, Any], ledger: Ledger, options: MemoryOptions) -> list[Part]:
    """Read a mapping of paths to labels, of columns, of arrays such as x_train, or of splits."""
    if data and all(map(is_path, data)):
        return _parts(list(data.items()), ledger, options)
    flat = dict(_flattened(data, ""))
    names_labels = any(not LABEL_WORDS.isdisjoint(words(str(name))) for name in data)
    if names_labels or not any(str(name).lower() in SPLIT_NAMES for name in data):
        columns = {
            name: each for name, each in flat.items() if is_array(each) or isinstance(each, list)
        }
        lists = [each for each in columns.values() if isinstance(each, list) and each]
        if any(is_image(each[0]) for each in lists) and frames.has_image_title(columns):
            frame = pd.DataFrame({name: pd.Series([*each]) for name, each in columns.items()})
            return _parts(frame, ledger, options)
        if any(map(is_array, columns.values())):
            arrays = [in_memory(name, each) for name, each in columns.items()]
            return parts_of_arrays("The mapping", arrays, ledger, options)[0]
        ledger.note(
            "The mapping's keys are read as splits. For classes, pass a list of (image, label)."
        )
    if any(isinstance(each, str | os.PathLike) for each in data.values()):
        raise DatasetError(
            "A mapping's splits must be data in memory. Open the folder that holds them."
        )
    return [
        replace(part, split=str(name).lower())
        for name, each in data.items()
        for part in _parts(each, ledger, options)
    ]


def _flattened(data: Mapping[Any, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in data.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}/")
        else:
            yield f"{prefix}{name}", value


def _is_pair(data: Any) -> bool:
    return isinstance(data, tuple | list) and len(data) == 2


def _is_list_like(data: Any) -> bool:
    return isinstance(data, Sized) and not isinstance(data, str | bytes | os.PathLike | Mapping)


def _are_images_and_labels(data: Any) -> bool:
    """Tell (images, labels) from a list of two images, or of two (image, label) samples."""
    if not (_is_pair(data) and all(map(_is_list_like, data))):
        return False
    images, labels = data
    if not is_array(images) and not isinstance(images, list | tuple):
        return True
    if is_array(images):
        shape = tuple(labels.shape) if is_array(labels) else (len(labels),)
        if len(shape) == 2:  # one-hot rows, or a second image
            has_a_row_each = len(images.shape) > 2 and shape[0] == len(images)
            return has_a_row_each and shape != tuple(images.shape[:2])
        # One image with a one-hot row is a sample.
        is_sample = is_one_colour_image(tuple(images.shape)) and shape != (len(images),)
        return len(shape) == 1 and len(images.shape) > 0 and not is_sample
    first, label = (next(iter(each), None) for each in data)
    is_sample = _is_pair(images) and not is_image(images[1])
    return is_image(first) and not is_sample and not is_image(label)


def _tell_ids_apart(parts: list[Part]) -> None:
    """A path may be listed twice, but an id names one sample."""
    if named := [part for part in parts if part.ids is not None]:
        ids = pd.concat([part.ids for part in named], keys=range(len(named)))
        repeats = ids.groupby(ids.to_numpy()).cumcount()
        ids = ids.mask(repeats > 0, ids + "#" + (repeats + 1).astype("str"))
        for number, part in enumerate(named):
            part.ids = ids.loc[[number]]
