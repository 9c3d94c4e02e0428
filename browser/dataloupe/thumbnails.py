"""Pictures sized for the screen: raw pixels when tiny, compressed otherwise."""

import asyncio
import io
import math
import statistics
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache
from PIL import Image

from dataloupe.jobs import in_pool
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import ImageError
from dataloupe_loaders.images import WORKERS
from dataloupe_loaders.pixels import Pixels

TINY_PX = 64
"""Images up to this size are sent as they are, and enlarged with crisp pixels."""

TILE_BOUNDS_PX = (16, 400)

_CACHE_BYTES = 96 * 2**20
_INLINE_S = 0.03
_TURN_S = 0.06
"""How long one request may decode before it answers, so that stale work is soon dropped."""


class Picture(NamedTuple):
    width: int = 0
    height: int = 0
    channels: int = 0
    """Of raw pixels. 0 means that data is a PNG or JPEG file."""
    data: bytes = b""
    is_exact: bool = True
    """Whether it has every pixel of the original, so that asking for more is pointless."""
    error: str | None = None

    def header(self) -> list[object]:
        return [self.width, self.height, self.channels, len(self.data), self.is_exact, self.error]


def picture(
    pixels: Pixels, longest_px: int, *, raw_px: int = TINY_PX, quality: int = 88
) -> Picture:
    """Fit uint8 pixels within longest_px, and compress them if they exceed raw_px squared."""
    height, width = pixels.shape[:2]
    fits = max(width, height) <= longest_px
    if fits and width * height <= raw_px**2:
        return Picture(width, height, pixels.size // (width * height), pixels.tobytes())
    image = Image.fromarray(pixels)
    image.thumbnail((longest_px, longest_px), Image.Resampling.BILINEAR)
    is_lossless = fits and width * height <= 4 * TINY_PX**2
    out = io.BytesIO()
    if is_lossless or image.has_transparency_data:
        image.save(out, "PNG", compress_level=1)
    else:
        image.save(out, "JPEG", quality=quality)
    return Picture(image.width, image.height, 0, out.getvalue(), is_lossless)


def display_pixels(dataset: Dataset, row: int, at_least_px: int) -> Pixels:
    """Return a sample's image as uint8, perhaps reduced to about at_least_px."""
    pixels = dataset.image_source.read(dataset.source_row(row), at_least_px=at_least_px)
    return dataset.image_source.shown(pixels)


class Thumbnails:
    """The grid's pictures for one dataset. All datasets share one bounded cache."""

    _cache: LRUCache[tuple[object, int, int], Picture] = LRUCache(
        _CACHE_BYTES, getsizeof=lambda each: len(each.data) + 300
    )
    _lock = threading.Lock()

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._images = images = dataset.image_source
        self._key = object()
        self.is_instant = images.is_stacked and max((images.shape or ())[:2]) <= TINY_PX
        self.typical_size = height, width = self._typical_size()
        self._is_tiny = width * height <= TINY_PX**2 and not images.readers
        self.is_worth_preparing = not (self.is_instant or images.readers)
        self.aspect = min(max(width / height, 0.5), 6)
        # 56 pixels doubles MNIST exactly, and puts over 200 captioned tiles on a laptop's screen.
        self.default_tile_px = min(max(56, round(math.sqrt(width * height))), 144)

    def ready(self, rows: Sequence[int], size_px: int) -> dict[int, Picture]:
        """Return the pictures that take no decoding, or next to none."""
        if self.is_instant:
            stored = self._images.read_many(self._dataset.source_rows(np.array(rows, np.intp)))
            stack = self._images.shown(stored)
            return {row: picture(pixels, TINY_PX) for row, pixels in zip(rows, stack, strict=True)}
        with self._lock:
            found = {row: self._cache.get((self._key, row, size_px)) for row in rows}
        made = {row: each for row, each in found.items() if each}
        deadline = time.monotonic() + _INLINE_S
        for row in (row for row in rows if row not in made) if self._is_tiny else ():
            pixels = self._images.read_tiny(self._dataset.source_row(row))
            if pixels is None or time.monotonic() > deadline:
                break
            made[row] = picture(pixels, size_px)
        return made

    def is_quick(self, row: int) -> bool:
        """Say whether an image can be read at once, without holding up other visitors."""
        source_row = self._dataset.source_row(row)
        return self.is_instant or (self._is_tiny and self._images.read_tiny(source_row) is not None)

    def keep(self, row: int, size_px: int) -> Picture:
        """Return a picture from the cache, into which it is put if need be."""
        with self._lock:
            if found := self._cache.get(key := (self._key, row, size_px)):
                return found
        made = self.make(row, size_px)
        if not (made.error and self._images.readers):  # a network may recover
            with self._lock:
                self._cache[key] = made
        return made

    async def some(self, rows: Sequence[int], size_px: int) -> dict[int, Picture]:
        """Return as many pictures as can be had in one short turn, first rows first."""
        made = self.ready(rows, size_px)
        if len(made) == len(rows):
            return made
        queue = deque(row for row in rows if row not in made)
        readers = self._images.readers
        threads = 1 if self._is_tiny else readers or WORKERS  # tiny images are mostly Python's work
        turn = partial(in_pool, self._work, queue, size_px, made, waits=readers > 0)
        await asyncio.gather(*(turn() for _ in range(min(len(queue), threads))))
        return made

    def make(self, row: int, size_px: int, **encoding: int) -> Picture:
        try:
            pixels = display_pixels(self._dataset, row, size_px)
        except ImageError as error:
            return Picture(error=error.reason)
        made = picture(pixels, size_px, **encoding)
        # The decoder may have reduced an image that just fits.
        return made._replace(is_exact=False) if max(pixels.shape[:2]) >= size_px - 1 else made

    def _work(self, queue: deque[int], size_px: int, made: dict[int, Picture]) -> None:
        deadline = time.monotonic() + _TURN_S
        while time.monotonic() < deadline:
            try:
                row = queue.popleft()
            except IndexError:
                return
            made[row] = self.keep(row, size_px)

    def _typical_size(self) -> tuple[int, int]:
        if self._images.shape:
            return self._images.shape[0], self._images.shape[1]
        step = max(1, math.ceil(len(self._dataset) / 5))
        sizes = []
        for row in range(0, len(self._dataset), step):
            with suppress(ImageError):
                sizes.append(self._images.size(self._dataset.source_row(row))[::-1])
        sizes = sizes or [(1, 1)]
        aspect = statistics.median_low(width / height for height, width in sizes)
        return next(size for size in sizes if size[1] / size[0] == aspect)
