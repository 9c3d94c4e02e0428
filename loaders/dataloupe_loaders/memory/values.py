"""Single values in memory as images: arrays, tensors, Pillow images, files' bytes and paths."""

import os
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.arrangement import Arrangement, Arranging, Shape, arrange, folds_square
from dataloupe_loaders.columns import IMAGE_COLUMNS, PIXEL_COLUMNS
from dataloupe_loaders.decoding import as_pixels
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.images import ImageSource, MemoryImages
from dataloupe_loaders.lazy_images import LazyImages
from dataloupe_loaders.named_arrays import NamedArray
from dataloupe_loaders.pixels import Pixels
from dataloupe_loaders.sources import is_image_name
from dataloupe_loaders.tensors import as_numpy, is_array

IMAGE_TITLES = (*PIXEL_COLUMNS, "jpg", "png", *IMAGE_COLUMNS)
_FEWEST_VALUES = 16
_asking = threading.Lock()  # people's own datasets, and Pillow's lazy files, expect one thread
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_asking.acquire, after_in_parent=_asking.release, after_in_child=_asking.release
    )


def is_path(value: object) -> bool:
    return isinstance(value, os.PathLike) or (isinstance(value, str) and is_image_name(value))


def is_image(value: Any) -> bool:
    if is_array(value) and len(value.shape) == 1:  # a flat image, unless it is a one-hot label
        values = as_numpy(value)
        return (
            len(values) >= _FEWEST_VALUES
            and values.dtype.kind in "iuf"
            and not np.isin(values, (0, 1)).all()
            and folds_square(len(values))
        )
    if is_array(value):
        return len(value.shape) > 1
    if isinstance(value, Mapping):
        return "bytes" in value
    if isinstance(value, bytes):
        return len(value) > _FEWEST_VALUES and b"\0" in value
    return isinstance(value, Image.Image) or is_path(value)


def in_memory(name: str, value: Any) -> NamedArray:
    is_lazy = type(value).__module__.startswith(("h5py", "zarr", "dask"))
    array = value if is_lazy else as_numpy(value)

    def as_images(arrangement: Arrangement) -> ImageSource:
        if is_lazy:
            return ValueImages(len(array), array.__getitem__, arrangement)
        return MemoryImages(arrangement.upright(array))

    def values(rows: slice) -> Any:
        return np.asarray(array[rows])

    return NamedArray("", name, array.shape, array.dtype, values, as_images)


class ValueImages(LazyImages):
    """Images of any kind and size, each fetched when it is needed."""

    def __init__(
        self, count: int, fetch: Callable[[int], Any], how: Arranging | Arrangement
    ) -> None:
        super().__init__(count)
        self._fetch, self._how = fetch, how
        self.shape = how.shape if isinstance(how, Arrangement) else None

    def _load(self, row: int) -> bytes | Pixels:
        with _asking:
            value = self._fetch(row)
            if isinstance(value, Image.Image):
                value.load()
        if isinstance(value, Mapping):
            value = value.get("bytes") or value.get("path")
        if value is None or isinstance(value, float):
            raise DatasetError("the sample has no image")
        if isinstance(value, str | os.PathLike):
            return Path(value).read_bytes()
        if isinstance(value, Image.Image):
            return as_pixels(ImageOps.exif_transpose(value))
        return value if isinstance(value, bytes) else self._upright(as_numpy(value))

    def _upright(self, array: Pixels) -> Pixels:
        if array.dtype.kind not in "biuf":
            raise DatasetError(f"an image must be numbers, not {array.dtype}")
        how = self._how
        if not isinstance(how, Arrangement):
            how = arrange("the image", array.shape, lambda: array[None], Ledger(), how)
        return how.upright_image(array)


def arranging_like(first: Any, ledger: Ledger, options: Arranging) -> Arranging:
    """Settle the side of the channels on one image, so that all are read alike."""
    how: Arranging = {"channels": options.get("channels"), "shape": options.get("shape")}
    if is_array(first):
        array = as_numpy(first)
        shape: Shape = array.shape
        axes = arrange("The first image", shape, lambda: array[None], ledger, how).axes
        if len(axes) == 3:
            how["channels"] = "first" if axes[0] else "last"
    return how
