"""The arrays in NPY, NPZ and HDF5 files, none of which is read until it is needed."""

import io
import math
import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.lib import format as npy

from dataloupe_loaders import cache
from dataloupe_loaders.account import Ledger
from dataloupe_loaders.archives import Zip
from dataloupe_loaders.arrangement import Arrangement, Arranging, Shape, arrange
from dataloupe_loaders.compression import as_file, as_seekable, damage_reported, unpacked
from dataloupe_loaders.errors import DatasetError, damaged, needs_extra, wrong_content
from dataloupe_loaders.images import Block, ImageSource, MappedImages, MemoryImages
from dataloupe_loaders.lazy_images import FileImages, LazyImages
from dataloupe_loaders.named_arrays import NamedArray
from dataloupe_loaders.pixels import Pixels
from dataloupe_loaders.sources import Source, Span

NUMPY, HDF5 = (".npy", ".npz"), (".h5", ".hdf5", ".hdf", ".he5")
MAX_ARRAYS = 10_000
MAX_IMAGE_VALUES = 2**29
MAX_ROWS = 100_000_000
_CHUNK_CACHE_BYTES = 128 * 2**20


def arrays_in(source: Source, name: str) -> list[NamedArray]:
    where = source.describe(name)
    if name.lower().endswith(HDF5):
        arrays = list(_hdf5_arrays(where, name, as_file(source, name)))
    elif name.lower().endswith(".npy"):
        arrays = [_npy_array(source, name, name, "")]
    elif (head := source.read(name, 512)).startswith(b"PK"):
        with damage_reported(where):
            members = Zip(as_seekable(source, name))
            inside = members.ending_in(".npy")
            arrays = [_npy_array(members, each, name, each[:-4]) for each in inside]
    else:
        raise wrong_content(where, head, "an NPZ file")
    if [each.key for each in arrays] == ["arr_0"]:
        arrays[0].key = ""
    if huge := next(filter(_is_huge, arrays), None):
        raise DatasetError(
            f"{where}: {huge} has the shape {huge.shape}. "
            f"The limits are {MAX_ROWS:,} rows of {MAX_IMAGE_VALUES:,} values."
        )
    return arrays


def _is_huge(array: NamedArray) -> bool:
    """A header can promise any size at no cost to the file."""
    rows, *image_shape = array.shape or (0,)
    return rows > MAX_ROWS or math.prod(image_shape) > MAX_IMAGE_VALUES


def _npy_array(source: Source, name: str, file: str, key: str) -> NamedArray:
    where = source.describe(name)
    with source.open(name) as stream:
        try:
            is_first_version = npy.read_magic(stream) == (1, 0)
            read = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
            shape, is_fortran, dtype = read(stream)
        except Exception as error:  # NumPy passes on what Python's own parser raises
            raise wrong_content(where, source.read(name, 512), "an NPY array") from error
        header_bytes = stream.tell()
    size = math.prod(shape) * dtype.itemsize
    is_whole = min(shape, default=0) >= 0 and source.size(name) - header_bytes >= size
    if not (is_whole or dtype.hasobject):
        raise damaged(where, f"its header promises the shape {shape}")

    def locate() -> Span:
        if dtype.hasobject:
            raise DatasetError(
                f"{where}: it holds pickled Python objects, which could run code and so are never "
                "read. If you trust it, load it with NumPy and pass the arrays to dl.load."
            )
        span = unpacked(source, name)
        return Span(span.path, span.offset + header_bytes, size)

    def values(rows: slice) -> Any:
        span = locate()
        if not size:
            return np.empty(shape, dtype)
        order: Literal["C", "F"] = "F" if is_fortran else "C"
        return np.memmap(span.path, dtype, "r", span.offset, shape, order)[rows]

    def as_images(arrangement: Arrangement) -> ImageSource:
        if is_fortran:
            return MemoryImages(arrangement.upright(values(slice(None))))
        return _mapped(locate(), dtype, arrangement)

    return NamedArray(file, key, shape, dtype, values, as_images, dtype.hasobject)


def _mapped(span: Span, dtype: np.dtype[Any], arrangement: Arrangement) -> ImageSource:
    return MappedImages(Block(span, arrangement.stored_shape, arrangement.axes, dtype=dtype.str))


def _hdf5_arrays(where: str, name: str, path: Path) -> Iterator[NamedArray]:
    with needs_extra("hdf5", f"{where}: HDF5"):
        import h5py

    found: list[Any] = []

    def collect(key: str, item: Any) -> bool | None:
        # External and virtual datasets would read other files than the one that was opened.
        if isinstance(item, h5py.Dataset) and item.shape and not (item.external or item.is_virtual):
            found.append((key, item.shape, item.dtype, item.id.get_offset()))
        return len(found) > MAX_ARRAYS or None

    try:
        with _open_hdf5(path) as file:
            file.visititems(collect)
    except (OSError, RuntimeError, KeyError) as error:
        with path.open("rb") as raw:
            head = raw.read(512)
        if b"HDF" in head:
            raise damaged(where, error) from error
        raise wrong_content(where, head, "an HDF5 file") from error
    if len(found) > MAX_ARRAYS:
        raise DatasetError(
            f"{where}: it has over {MAX_ARRAYS:,} arrays. Images must be the rows of one."
        )
    for key, shape, dtype, offset in found:
        values = partial(_hdf5_values, where, path, key)
        as_images: Callable[[Arrangement], ImageSource] = partial(ChunkedImages, path, key, shape)
        if offset is not None:
            span = Span(path, offset, math.prod(shape) * dtype.itemsize)
            as_images = partial(_mapped, span, dtype)
        yield NamedArray(name, key, shape, dtype, values, as_images)


def _open_hdf5(path: Path) -> Any:
    import h5py

    return h5py.File(path, "r", locking=False, rdcc_nbytes=_CHUNK_CACHE_BYTES, rdcc_nslots=10_007)


def _hdf5_values(where: str, path: Path, key: str, rows: slice) -> Any:
    try:
        with _open_hdf5(path) as file:
            return file[key][rows]
    except OSError as error:
        raise damaged(where, error) from error


class NpyFiles(FileImages):
    """NPY files that hold one image each."""

    def __init__(self, source: Source, names: list[str], how: Arranging) -> None:
        super().__init__(source, names)
        self._how = how

    def _load(self, row: int) -> Pixels:  # type: ignore[override]
        stored = npy.read_array(io.BytesIO(super()._load(row)))
        arrangement = arrange("the array", stored.shape, lambda: stored[None], Ledger(), self._how)
        return arrangement.upright_image(stored)


class ChunkedImages(LazyImages):
    """An HDF5 array that is chunked or compressed, and so cannot be memory-mapped."""

    def __init__(self, path: Path, key: str, shape: Shape, arrangement: Arrangement) -> None:
        super().__init__(shape[0])
        self.shape = arrangement.shape
        self._path, self._key, self._arrangement = path, key, arrangement
        self._stamp = cache.file_stamp(path)
        self._opened: tuple[int, Any] | None = None

    def _load(self, row: int) -> Pixels:
        cache.check_unchanged(self._path, self._stamp)
        if self._opened is None or self._opened[0] != os.getpid():  # a forked handle is unsafe
            self._opened = os.getpid(), _open_hdf5(self._path)[self._key]
        return self._arrangement.upright_image(self._opened[1][row])

    def fingerprint(self) -> tuple[str, str]:
        return f"{self._path} {self._key} {self._arrangement}", self._stamp

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_opened": None}
