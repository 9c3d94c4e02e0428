"""Image sources: they hand out pixels by row, and read nothing until asked."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from PIL import Image

from dataloupe_loaders import cache
from dataloupe_loaders.decoding import Header
from dataloupe_loaders.errors import DatasetError, Problem
from dataloupe_loaders.pixels import Pixels, ValueRange, natural_range, rescale
from dataloupe_loaders.sources import Span

Rows = NDArray[np.intp]

_MOST_TOUCHED_BYTES = 2**26
WORKERS = min(os.cpu_count() or 1, 16)
"""How many threads decode at once."""


class ImageSource(ABC):
    """Pixels by row. Implementations pickle, and any thread may call them."""

    shape: tuple[int, ...] | None = None
    """The shape of every image, where it is known without decoding."""

    is_stacked = False
    """Whether `read_many` is a mere copy, so that a screenful costs about a millisecond."""

    readers = 0
    """How many threads should read at once, where reading is mostly waiting."""

    display_range: ValueRange | None = None
    """The values that stand for black and white in all images that are not uint8."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def read(self, row: int, *, at_least_px: int | None = None) -> Pixels:
        """Return one upright image. With at_least_px it may come reduced to about that size."""

    def decoded(self, row: int) -> Image.Image | Pixels:
        """Like `read`, but an image file stays a Pillow image in its own mode."""
        return self.read(row)

    def read_tiny(self, row: int) -> Pixels | None:
        """Return an image if that is sure to take only microseconds."""
        return None

    def read_many(self, rows: Rows) -> Pixels:
        """Return images of one shape as a stack."""
        return np.stack([self.read(row) for row in rows.tolist()])

    def value_range(self, pixels: Pixels) -> ValueRange:
        """Return the values that stand for black and white in pixels from this source."""
        if self.display_range is None or pixels.dtype == np.uint8:
            return natural_range(pixels)
        return self.display_range

    def rescaled(self, pixels: Pixels, dtype: DTypeLike) -> Pixels:
        """Return pixels from this source in the usual range of dtype."""
        return rescale(pixels, self.value_range(pixels), dtype)

    def shown_range(self, pixels: Pixels) -> ValueRange:
        """Like `value_range`, but a 12-bit picture in a 16-bit file does not come out black."""
        if self.display_range is None and pixels.dtype == np.uint16 and 0 < pixels.max() < 4096:
            return 0, int(pixels.max())
        return self.value_range(pixels)

    def shown(self, pixels: Pixels) -> Pixels:
        """Return pixels from this source as uint8 for the screen."""
        return rescale(pixels, self.shown_range(pixels), np.uint8)

    def original(self, row: int) -> bytes | None:
        """Return the image's own file, if it has one."""
        return None

    def header(self, row: int) -> Header | None:
        """Return what the image's own file says of it, without decoding it."""
        return None

    def size(self, row: int) -> tuple[int, int]:
        """Return an image's width and height, without decoding it if that can be avoided."""
        if not self.shape and (header := self.header(row)):
            return header.width, header.height
        height, width, *_ = self.shape or self.read(row).shape
        return width, height

    def fingerprint(self) -> tuple[str, str] | None:
        """Return what these images are and which version, or None if that cannot be told."""
        return None

    def stamps(self, rows: Rows) -> tuple[str, list[str]] | None:
        """Like `fingerprint`, with a version for each row that changes when its image may have."""
        if (known := self.fingerprint()) is None:
            return None
        return known[0], [f"{known[1]}:{row}" for row in rows.tolist()]

    def problems(self) -> list[Problem]:
        """Return the images that have failed to decode so far."""
        return []

    def checked(self) -> NDArray[np.bool_]:
        """Return, for each row, whether it is known if the image can be read."""
        return np.ones(len(self), bool)

    def failed(self) -> NDArray[np.bool_]:
        """Return, for each row, whether its image has failed to decode."""
        return np.zeros(len(self), bool)

    def vouch_for(self, rows: Rows) -> None:  # noqa: B027
        """Learn that these very images have decoded before."""

    def name_rows(self, ids: Sequence[str]) -> None:  # noqa: B027
        """Learn the ids by which problems should name the rows."""


class MemoryImages(ImageSource):
    """An N×H×W or N×H×W×C array."""

    is_stacked = True
    shape: tuple[int, ...]

    def __init__(self, stack: Pixels) -> None:
        self._stack = stack
        self.shape = stack.shape[1:]

    def __len__(self) -> int:
        return len(self._stack)

    def read(self, row: int, *, at_least_px: int | None = None) -> Pixels:
        return _native(self._stack[row])

    def read_many(self, rows: Rows) -> Pixels:
        return _native(self._stack[rows])


@dataclass(frozen=True)
class Block:
    """Fixed-size records of pixels in a file.

    Each record is `label_bytes` to skip and then an image of `stored_shape`, which `axes`
    turns into height, width and channels.
    """

    span: Span
    stored_shape: tuple[int, ...]
    axes: tuple[int, ...]
    label_bytes: int = 0
    dtype: str = "u1"

    def records(self) -> NDArray[np.uint8]:
        image_bytes = math.prod(self.stored_shape) * np.dtype(self.dtype).itemsize
        record_bytes = self.label_bytes + image_bytes
        shape = (self.span.size // record_bytes, record_bytes)
        if not shape[0]:
            return np.empty(shape, np.uint8)
        try:
            return np.asarray(np.memmap(self.span.path, np.uint8, "r", self.span.offset, shape))
        except (OSError, ValueError) as error:
            raise DatasetError(f"{self.span.path} is gone or changed; load it again.") from error

    def stack(self) -> Pixels:
        values = self.records()[:, self.label_bytes :].view(self.dtype)
        stored = values.reshape(-1, *self.stored_shape)
        return stored.transpose(0, *(axis + 1 for axis in self.axes))

    @classmethod
    def whole_file(
        cls, path: Path, stored_shape: tuple[int, ...], axes: tuple[int, ...], dtype: str = "u1"
    ) -> "Block":
        return cls(Span(path, 0, path.stat().st_size), stored_shape, axes, dtype=dtype)


class MappedImages(MemoryImages):
    """A memory-mapped block. A pickle holds its location, not its pixels."""

    def __init__(self, block: Block) -> None:
        super().__init__(block.stack())
        self._block = block
        self._stamp = cache.file_stamp(block.span.path)
        self._touched_bytes = 0

    def read_many(self, rows: Rows) -> Pixels:
        pixels = super().read_many(rows)
        self._touched_bytes += pixels.nbytes
        if self._touched_bytes > _MOST_TOUCHED_BYTES:
            # Pages count towards this process for as long as its mapping of them lasts.
            with suppress(DatasetError, OSError):
                cache.check_unchanged(self._block.span.path, self._stamp)
                self._stack = self._block.stack()
            self._touched_bytes = 0
        return pixels

    def fingerprint(self) -> tuple[str, str]:
        return repr(self._block), self._stamp

    def __reduce__(self) -> tuple[Any, ...]:
        return MappedImages, (self._block,), (self._stamp, self.display_range)

    def __setstate__(self, state: tuple[str, ValueRange | None]) -> None:
        stamp, self.display_range = state
        # The labels that were pickled with these images belong to the file as it was then.
        if stamp != self._stamp:
            raise DatasetError(f"{self._block.span.path} has changed; load it again.")


def _native(pixels: Pixels) -> Pixels:
    """Return pixels of their own, in C order and in this machine's byte order."""
    if pixels.ndim == 4 and not pixels.flags.c_contiguous:
        # Interleaving colour planes one by one is several times faster than NumPy's own copy.
        pixels = np.stack([*np.moveaxis(pixels, 3, 0)], 3)
    return np.require(pixels, pixels.dtype.newbyteorder("="), ["C", "OWNDATA", "ENSUREARRAY"])
