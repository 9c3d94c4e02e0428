"""Image sources: they hand out pixels by row, and read nothing until asked."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from PIL import Image, UnidentifiedImageError

from dataloupe_loaders import cache
from dataloupe_loaders.compression import DAMAGE
from dataloupe_loaders.errors import DatasetError, ImageError, Problem, explain_content
from dataloupe_loaders.pixels import Pixels, ValueRange, decode, natural_range, rescale
from dataloupe_loaders.sources import Source, Span

Rows = NDArray[np.intp]


class ImageSource(ABC):
    """Pixels by row. Implementations pickle, and any thread may call them."""

    shape: tuple[int, ...] | None = None
    """The shape of every image, where it is known without decoding."""

    is_stacked = False
    """Whether `read_many` is a mere copy, so that a screenful costs about a millisecond."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def read(self, row: int, *, at_least_px: int | None = None) -> Pixels:
        """Return one upright image. With at_least_px it may come reduced to about that size."""

    def read_many(self, rows: Rows) -> Pixels:
        """Return images of one shape as a stack."""
        return np.stack([self.read(row) for row in rows.tolist()])

    def value_range(self, pixels: Pixels) -> ValueRange:
        """Return the values that stand for black and white in pixels from this source."""
        return natural_range(pixels)

    def rescaled(self, pixels: Pixels, dtype: DTypeLike) -> Pixels:
        """Return pixels from this source in the usual range of dtype."""
        return rescale(pixels, self.value_range(pixels), dtype)

    def original(self, row: int) -> bytes | None:
        """Return the image's own file, if it has one."""
        return None

    def fingerprint(self) -> tuple[str, str] | None:
        """Return what these images are and which version, or None if that cannot be told."""
        return None

    def problems(self) -> list[Problem]:
        """Return the images that have failed to decode so far."""
        return []


class MemoryImages(ImageSource):
    """An N×H×W or N×H×W×C array."""

    is_stacked = True

    def __init__(self, stack: Pixels) -> None:
        self._stack = stack
        self._range = natural_range(stack)
        self.shape = stack.shape[1:]

    def __len__(self) -> int:
        return len(self._stack)

    def read(self, row: int, *, at_least_px: int | None = None) -> Pixels:
        return np.array(self._stack[row])

    def read_many(self, rows: Rows) -> Pixels:
        return self._stack[rows]

    def value_range(self, pixels: Pixels) -> ValueRange:
        return self._range


@dataclass(frozen=True)
class Block:
    """Fixed-size records of uint8 pixels in a file.

    Each record is `label_bytes` to skip and then an image of `stored_shape`, which `axes`
    turns into height, width and channels.
    """

    span: Span
    stored_shape: tuple[int, ...]
    axes: tuple[int, ...]
    label_bytes: int = 0

    def records(self) -> NDArray[np.uint8]:
        record_bytes = self.label_bytes + int(np.prod(self.stored_shape))
        shape = (self.span.size // record_bytes, record_bytes)
        if not shape[0]:
            return np.empty(shape, np.uint8)
        try:
            return np.asarray(np.memmap(self.span.path, np.uint8, "r", self.span.offset, shape))
        except (OSError, ValueError) as error:
            raise DatasetError(f"{self.span.path} is gone or changed; load it again.") from error

    def stack(self) -> Pixels:
        images = self.records()[:, self.label_bytes :].reshape(-1, *self.stored_shape)
        return images.transpose(0, *(axis + 1 for axis in self.axes))

    @classmethod
    def whole_file(
        cls, path: Path, stored_shape: tuple[int, ...], axes: tuple[int, ...]
    ) -> "Block":
        return cls(Span(path, 0, path.stat().st_size), stored_shape, axes)


class MappedImages(ImageSource):
    """Memory-mapped blocks, end to end. A pickle holds their locations, not their pixels."""

    is_stacked = True
    shape: tuple[int, ...]

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = tuple(blocks)
        self._stacks = [block.stack() for block in blocks]
        self._stamps = [cache.file_stamp(block.span.path) for block in blocks]
        self._starts = np.cumsum([0, *map(len, self._stacks)])
        self.shape = self._stacks[0].shape[1:]

    def __len__(self) -> int:
        return int(self._starts[-1])

    def read(self, row: int, *, at_least_px: int | None = None) -> Pixels:
        number = int(self._starts.searchsorted(row, "right")) - 1
        return np.array(self._stacks[number][row - self._starts[number]], order="C")

    def read_many(self, rows: Rows) -> Pixels:
        images = np.empty((len(rows), *self.shape), np.uint8)
        numbers = self._starts.searchsorted(rows, "right") - 1
        for number in np.unique(numbers):
            inside = numbers == number
            taken = self._stacks[number][rows[inside] - self._starts[number]]
            # Interleaving colour planes one by one is several times faster than NumPy's own copy.
            images[inside] = taken if taken.ndim == 3 else np.stack(np.moveaxis(taken, 3, 0), 3)
        return images

    def fingerprint(self) -> tuple[str, str]:
        return repr(self._blocks), repr(self._stamps)

    def __reduce__(self) -> tuple[Any, ...]:
        return MappedImages, (self._blocks,), self._stamps

    def __setstate__(self, stamps: list[str]) -> None:
        # The labels that were pickled with these images belong to the files as they were then.
        for block, then, now in zip(self._blocks, stamps, self._stamps, strict=True):
            if then != now:
                raise DatasetError(f"{block.span.path} has changed; load it again.")


class FileImages(ImageSource):
    """Image files in a folder or an archive."""

    def __init__(self, source: Source, names: list[str]) -> None:
        self._source = source
        self._names = names
        self._failures: dict[int, str] = {}

    def __len__(self) -> int:
        return len(self._names)

    def read(self, row: int, *, at_least_px: int | None = None) -> Pixels:
        data = self.original(row)
        try:
            return decode(data, at_least_px=at_least_px)
        except UnidentifiedImageError as error:
            reason = explain_content(data[:64]) or "not an image format that can be decoded"
            raise self._failed(row, reason) from error
        except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
            raise self._failed(row, str(error)) from error

    def original(self, row: int) -> bytes:
        try:
            return self._source.read(self._names[row])
        except (OSError, *DAMAGE) as error:
            raise self._failed(row, getattr(error, "strerror", None) or str(error)) from error

    def fingerprint(self) -> tuple[str, str] | None:
        try:
            stamps = [f"{name}:{self._source.stamp(name)}" for name in self._names]
        except OSError:
            return None
        return str(self._source.path), cache.digest("\n".join(stamps))

    def problems(self) -> list[Problem]:
        failures = sorted(self._failures.copy().items())
        return [Problem(self._names[row], reason) for row, reason in failures]

    def _failed(self, row: int, reason: str) -> ImageError:
        self._failures[row] = reason
        return ImageError(self._names[row], reason)
