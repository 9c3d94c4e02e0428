"""Image sources that decode one sample at a time, and remember which ones failed."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dataloupe_loaders import cache
from dataloupe_loaders.decoding import (
    Header,
    as_pixels,
    decode,
    decode_tiny,
    failure_reason,
    read_header,
)
from dataloupe_loaders.errors import DatasetError, ImageError, Problem
from dataloupe_loaders.images import ImageSource, Rows
from dataloupe_loaders.pixels import Pixels
from dataloupe_loaders.sources import Source

T = TypeVar("T")

MAX_FILE_BYTES = 2**30
_TINY_FILE_BYTES = 2**15


class LazyImages(ImageSource):
    def __init__(self, count: int) -> None:
        self._ids: Sequence[object] = range(count)
        self._is_checked = np.zeros(count, bool)
        self._failures: dict[int, str] = {}

    @abstractmethod
    def _load(self, row: int) -> bytes | Pixels:
        """Return an image file's bytes, or pixels. Any exception makes the sample a problem."""

    def __len__(self) -> int:
        return len(self._is_checked)

    def read(self, row: int, *, at_least_px: int | None = None) -> Pixels:
        image = self.decoded(row, at_least_px)
        if isinstance(image, Image.Image):
            return self._attempt(row, partial(as_pixels, image, at_least_px=at_least_px))
        return image

    def decoded(self, row: int, at_least_px: int | None = None) -> Image.Image | Pixels:
        loaded: bytes | Image.Image | Pixels = self._attempt(row, partial(self._load, row))
        if isinstance(loaded, bytes) and (tiny := decode_tiny(loaded)) is not None:
            loaded = tiny
        elif isinstance(loaded, bytes):
            loaded = self._attempt(row, partial(decode, loaded, at_least_px=at_least_px), loaded)
        self._is_checked[row] = True
        self._failures.pop(row, None)
        return loaded

    def original(self, row: int) -> bytes | None:
        loaded = self._attempt(row, partial(self._load, row))
        return loaded if isinstance(loaded, bytes) else None

    def header(self, row: int) -> Header | None:
        data = self.original(row)
        return None if data is None else self._attempt(row, partial(read_header, data), data)

    def name_rows(self, ids: Sequence[str]) -> None:
        self._ids = ids

    def problems(self) -> list[Problem]:
        failures = sorted(self._failures.copy().items())
        return [Problem(str(self._ids[row]), reason) for row, reason in failures]

    def checked(self) -> NDArray[np.bool_]:
        return self._is_checked

    def failed(self) -> NDArray[np.bool_]:
        mask = np.zeros(len(self), bool)
        mask[list(self._failures)] = True
        return mask

    def vouch_for(self, rows: Rows) -> None:
        self._is_checked[rows] = True

    def fail(self, rows: Iterable[int], reason: str) -> None:
        for row in rows:
            self._failures[row], self._is_checked[row] = reason, True

    def _attempt(self, row: int, work: Callable[[], T], data: bytes = b"") -> T:
        try:
            return work()
        except Exception as error:  # decoders and users' own classes raise all kinds
            reason = getattr(error, "strerror", None) or failure_reason(error, data)
            self.fail([row], reason)
            raise ImageError(str(self._ids[row]), reason) from error


class FileImages(LazyImages):
    """Image files in a folder or an archive."""

    def __init__(self, source: Source, names: list[str]) -> None:
        super().__init__(len(names))
        self._source, self.readers = source, source.readers
        self._names = names

    def _load(self, row: int) -> bytes:
        return self._source.read(self._names[row], refuse_over=MAX_FILE_BYTES)

    def read_tiny(self, row: int) -> Pixels | None:
        with suppress(OSError, DatasetError):
            data = self._source.read(self._names[row], refuse_over=_TINY_FILE_BYTES)
            if (pixels := decode_tiny(data)) is not None:
                self._is_checked[row] = True
                return pixels
        return None

    def fingerprint(self) -> tuple[str, str]:
        subject, stamps = self.stamps(np.arange(len(self)))
        return subject, cache.digest("\n".join(stamps))

    def stamps(self, rows: Rows) -> tuple[str, list[str]]:
        return str(self._source.path), [self._stamp(self._names[row]) for row in rows.tolist()]

    def _stamp(self, name: str) -> str:
        try:
            return f"{name}:{self._source.stamp(name)}"
        except OSError:
            return f"{name}:gone"
