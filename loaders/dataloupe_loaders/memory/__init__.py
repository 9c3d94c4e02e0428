"""Data that is already in Python. Frameworks are known by their behaviour, and never imported."""

import os
from collections.abc import Iterable, Mapping, Sized
from dataclasses import replace
from typing import Any, Unpack

import pandas as pd
from PIL import Image

from dataloupe_loaders.about import Credit
from dataloupe_loaders.account import Ledger
from dataloupe_loaders.assembly import Part, assemble_tables
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.memory import collections, frames
from dataloupe_loaders.memory.options import MemoryOptions
from dataloupe_loaders.memory.values import in_memory, is_image
from dataloupe_loaders.named_arrays import parts_of_arrays, stack_images
from dataloupe_loaders.splits import SPLIT_NAMES
from dataloupe_loaders.tensors import is_array


def read(data: Any, ledger: Ledger, **options: Unpack[MemoryOptions]) -> Dataset:
    """Index the samples. Arrays are not copied, and a dataset is asked for images when shown."""
    parts = _parts(data, ledger, options)
    ledger.layout[:] = dict.fromkeys(ledger.layout)
    _tell_ids_apart(parts)
    is_plain = type(data).__module__ in ("builtins", "numpy", "torch", "pandas") or callable(data)
    title = getattr(getattr(data, "info", None), "dataset_name", None) or (
        "Images" if is_plain else type(data).__name__
    )
    return assemble_tables(parts, Credit(str(title)), ledger, options)


def _parts(data: Any, ledger: Ledger, options: MemoryOptions) -> list[Part]:
    if isinstance(data, Mapping):
        return _named_parts(data, ledger, options)
    if isinstance(data, pd.DataFrame):
        return [frames.from_frame(data, ledger, options)]
    if frames.is_huggingface(data):
        return [frames.from_huggingface(data, ledger, options)]
    if _is_pair(data) and all(map(_are_images_and_labels, data)):
        ledger.note(
            'The two pairs are taken for train and test. To name them, pass {"train": ..., "val": '
            "...}."
        )
        return _named_parts(dict(zip(("train", "test"), data, strict=True)), ledger, options)
    if _are_images_and_labels(data):
        return collections.with_labels(
            _parts(data[0], ledger, options | {"labels": data[1]}), data[1]
        )
    if collections.is_torch(data, "TensorDataset"):
        return _parts(
            tuple(data.tensors[:2]) if len(data.tensors) > 1 else data.tensors[0], ledger, options
        )
    if collections.is_torch(data, "ConcatDataset"):
        return [part for each in data.datasets for part in _parts(each, ledger, options)]
    if isinstance(data, Image.Image):
        data = [data]
    if is_array(data) and len(data.shape) > 1:
        return [_from_array(data, ledger, options)]
    if collections.is_map_style(data):
        return [collections.from_items(data, ledger, options)]
    if callable(data) or isinstance(data, Iterable):
        return [collections.from_stream(data, ledger, options)]
    raise DatasetError(
        f"Cannot load an object of type {type(data).__name__}. Give a catalog name, a path, a URL, "
        "an array, a list of "
        "images or paths, a DataFrame, a dataset, or a function or iterable that yields (image, "
        "label)."
    )


def _from_array(data: Any, ledger: Ledger, options: MemoryOptions) -> Part:
    shape, labels = tuple(data.shape), options.get("labels")
    if (
        len(shape) == 3
        and shape[2] == 3 < min(shape[:2])
        and labels is None
        and not options.get("channels")
    ):
        ledger.note(
            f"The array of shape {shape} is read as one colour image. For grey ones, pass x[..., "
            "None]."
        )
        data = data[None]
    ledger.layout.append(f"an array of shape {shape}")
    return Part(stack_images(in_memory("the array", data), ledger, options), has_pixels=True)


def _named_parts(data: Mapping[Any, Any], ledger: Ledger, options: MemoryOptions) -> list[Part]:
    """Read a mapping from splits to their data, or from names such as x_train to arrays."""
    flat = dict(_flattened(data, ""))
    are_splits = any(str(name).lower() in SPLIT_NAMES for name in data)
    if not are_splits and any(map(is_array, flat.values())):
        arrays = [
            in_memory(name, value)
            for name, value in flat.items()
            if is_array(value) or isinstance(value, list)
        ]
        return parts_of_arrays("The mapping", arrays, ledger, options)[0]
    if not are_splits and all(isinstance(value, list) for value in data.values()):
        if len({len(value) for value in data.values()}) == 1 and frames.has_image_title(data):
            return _parts(
                pd.DataFrame(
                    {name: pd.Series(value, dtype=object) for name, value in data.items()}
                ),
                ledger,
                options,
            )
        ledger.note(
            "The mapping's keys are read as splits. For classes, pass a list of (image, label)."
        )
    return [
        replace(part, split=str(name).lower())
        for name, each in data.items()
        for part in _parts(each, ledger, options)
    ]


def _flattened(data: Mapping[Any, Any], prefix: str) -> Iterable[tuple[str, Any]]:
    for name, value in data.items():
        yield from (
            _flattened(value, f"{prefix}{name}/")
            if isinstance(value, Mapping)
            else [(f"{prefix}{name}", value)]
        )


def _is_pair(data: Any) -> bool:
    return isinstance(data, tuple | list) and len(data) == 2


def _are_images_and_labels(data: Any) -> bool:
    """Tell (images, labels) from a list of two images, or of two (image, label) samples."""
    if not _is_pair(data) or not all(
        isinstance(each, Sized) and not isinstance(each, str | bytes | os.PathLike | Mapping)
        for each in data
    ):
        return False
    images, labels = data
    if is_array(images) and is_array(labels):
        return len(images.shape) > len(labels.shape) > 0 or (
            isinstance(data, tuple) and images.shape != labels.shape
        )
    if is_array(images):
        return len(images.shape) > 0
    first, label = (next(iter(each), None) for each in data)
    return (
        not (_is_pair(images) and not is_image(images[1]))
        and is_image(first)
        and not is_image(label)
    )


def _tell_ids_apart(parts: list[Part]) -> None:
    """A path may be listed twice, but an id names one sample."""
    named = [part for part in parts if part.ids is not None]
    if named:
        ids = pd.concat([part.ids for part in named], keys=range(len(named)))
        repeats = ids.groupby(ids.to_numpy()).cumcount()
        ids = ids.mask(repeats > 0, ids + "#" + (repeats + 1).astype("str"))
        for number, part in enumerate(named):
            part.ids = ids.loc[[number]]
