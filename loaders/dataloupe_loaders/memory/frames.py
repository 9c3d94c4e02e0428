"""Tables in memory with a column of images: DataFrames and Hugging Face datasets."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.assembly import Part
from dataloupe_loaders.columns import find_column, image_column, named_column
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.huggingface import named_classes, to_frame
from dataloupe_loaders.memory.options import MemoryOptions
from dataloupe_loaders.memory.paths import from_paths
from dataloupe_loaders.memory.values import (
    IMAGE_TITLES,
    ValueImages,
    arranging_like,
    in_memory,
    is_image,
    is_path,
)
from dataloupe_loaders.named_arrays import stack_images
from dataloupe_loaders.pixel_columns import is_spelled_out, label_end, pixel_columns, spelled_stack
from dataloupe_loaders.splits import NO_SPLIT, split_in
from dataloupe_loaders.tensors import as_numpy, is_array
from dataloupe_loaders.wording import abridged


def is_huggingface(data: Any) -> bool:
    telling = ("features", "with_format", "select_columns", "num_rows")
    return all(hasattr(data, name) for name in telling)


def has_image_title(titles: Iterable[Any]) -> bool:
    return find_column(titles, IMAGE_TITLES) is not None


def from_frame(frame: pd.DataFrame, ledger: Ledger, options: MemoryOptions) -> Part:
    if not len(frame):
        raise DatasetError("The table has no rows.")
    frame = _with_index(frame)
    given = options.get("images")
    firsts = {name: next(iter(column.dropna()), None) for name, column in frame.items()}
    holding = _likeliest(firsts)
    if not (given or holding):
        return _from_pixel_columns(frame, ledger, options)
    column = named_column(frame, "images", given) if given else image_column(holding, None, ledger)
    values = frame[column].tolist()
    if is_spelled_out(firsts[column]):
        values = [*spelled_stack(str(column), frame[column].fillna(""))]
    values = [np.asarray(each) if isinstance(each, list) else each for each in values]
    return from_values(values, frame.drop(columns=column), ledger, options)


def _with_index(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the table with its index among the columns, if that is more than row numbers."""
    if not frame.columns.is_unique:
        twin = frame.columns[frame.columns.duplicated()][0]
        raise DatasetError(f"The table has two columns named {twin}.")
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    if levels or is_path(frame.index[0]):
        frame = frame.reset_index(level=levels or None)
    return frame.reset_index(drop=True)


def _likeliest(firsts: dict[Any, Any]) -> list[Any]:
    """Return the columns that could be the images. Boxes, masks and embeddings are arrays too."""
    values = {
        name: first
        for name, first in firsts.items()
        if is_image(first)
        or is_spelled_out(first)
        or (isinstance(first, list) and has_image_title([name]))
    }
    titled = [name for name in values if has_image_title([name])]
    in_hand = [name for name in titled if not is_path(values[name])]
    files = [name for name, first in values.items() if not is_array(first)]
    return in_hand or titled or files or list(values)


def _from_pixel_columns(frame: pd.DataFrame, ledger: Ledger, options: MemoryOptions) -> Part:
    if not (pixels := pixel_columns(frame)):
        raise DatasetError(
            f"No images found: none of the columns ({abridged(frame)}) holds images or their "
            "paths. Name it with images=."
        )
    if all(isinstance(title, int) for title in frame):
        ends = frame.iloc[:200, [0, -1]].to_numpy().tolist()
        end, note = label_end(ends, len(pixels), options.get("labels"), options.get("shape"))
        if note:
            ledger.note(note)
        if end:
            frame = frame.rename(columns={pixels.pop(0 if end == "first" else -1): "label"})
            options["labels"] = None
    ledger.layout.append("a table with a row of pixels for each image")
    images = stack_images(in_memory("the table", frame[pixels].to_numpy()), ledger, options)
    return Part(images, frame.drop(columns=pixels), has_pixels=True)


def from_values(
    values: list[Any], table: pd.DataFrame, ledger: Ledger, options: MemoryOptions
) -> Part:
    """Return the part for a list of images of any kind."""
    if all(isinstance(value, str) or is_path(value) for value in values):
        return from_paths(values, table, ledger, options)
    ledger.layout.append("images in memory")
    are_arrays = all(map(is_array, values))
    if are_arrays and len({(tuple(each.shape), each.dtype) for each in values}) == 1:
        stack = in_memory("the images", np.stack([*map(as_numpy, values)]))
        return Part(stack_images(stack, ledger, options), table, has_pixels=True)
    how = arranging_like(values[0], ledger, options)
    images = ValueImages(len(values), values.__getitem__, how)
    return Part(images, table, has_pixels=is_array(values[0]))


def from_huggingface(data: Any, ledger: Ledger, options: MemoryOptions) -> Part:
    """Read the columns through Arrow, which decodes no image and skips the dataset's transform."""
    kinds = {name: type(feature).__name__ for name, feature in data.features.items()}
    holding = [name for name, kind in kinds.items() if kind == "Image"]
    holding = holding or [name for name, kind in kinds.items() if kind in ("Array2D", "Array3D")]
    given, arrow = options.get("images"), data.with_format("arrow")
    if not holding or (given and given not in holding):
        frame = pd.DataFrame(list(data.with_format(None)))
        part = from_frame(with_class_names(frame, data), ledger, options)
    else:
        column = image_column(holding, given, ledger)
        others = arrow.remove_columns(holding)[:] if len(holding) < len(kinds) else None
        table = pd.DataFrame() if others is None else with_class_names(to_frame(others, None), data)
        is_file = kinds[column] == "Image"
        cells = data.select_columns([column]).with_format("arrow" if is_file else "numpy")
        fetch = partial(_cell, cells, column, is_file)
        how = arranging_like(fetch(0) if len(data) else None, ledger, options)
        part = Part(ValueImages(len(data), fetch, how), table, has_pixels=not is_file)
        ledger.layout.append("a Hugging Face dataset")
    part.split = split_in(str(data.split)) or NO_SPLIT
    return part


def with_class_names(table: pd.DataFrame, data: Any) -> pd.DataFrame:
    for name, feature in (getattr(data, "features", None) or {}).items():
        inner = feature[0] if isinstance(feature, list) else getattr(feature, "feature", feature)
        if name in table and (names := getattr(inner, "names", None)):
            table[name] = named_classes(table[name], [str(each) for each in names])
    return table


def _cell(data: Any, column: str, is_file: bool, row: int) -> Any:
    return data[row][column][0].as_py() if is_file else data[row][column]
