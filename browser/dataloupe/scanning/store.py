"""Results for single images, kept on disk so that a pass resumes and redoes only what changed."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from dataloupe_loaders import cache
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.home import cache_folder
from dataloupe_loaders.images import ImageSource, Rows
from dataloupe_loaders.progress import reporting

Take = Callable[[Rows, NDArray[Any]], object]

_VERSION = "1"
"""Raise this when what is stored changes meaning."""
_SAVE_EVERY_S = 1


class Store:
    """A folder of segments, each written whole. It keeps nothing of images in memory."""

    def __init__(
        self, images: ImageSource | None, rows: Rows, kind: str, dtype: np.dtype[Any]
    ) -> None:
        self._count, self._dtype = len(rows), np.dtype([("key", "u8"), ("value", dtype)])
        self._unsaved: list[NDArray[Any]] = []
        self._saved_at = time.monotonic()
        self._folder: Path | None = None
        if images is not None and (stamps := images.stamps(rows)):
            of_source, of_rows = stamps
            name = cache.digest(_VERSION, kind, str(dtype), of_source, repr(images.display_range))
            self._folder = cache_folder() / f"images-{name}"
            encoded = (stamp.encode(errors="surrogatepass") for stamp in of_rows)
            self._keys = np.fromiter(map(xxh3_64_intdigest, encoded), np.uint64, len(rows))
            self._is_whole = len(np.unique(rows)) == len(images)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._save()

    def recall(self, take: Take) -> Rows:
        """Hand take what is stored, and return the positions of the rest."""
        is_missing = np.ones(self._count, bool)
        if self._folder:
            order = np.argsort(self._keys)
            ordered = self._keys[order]
            for path in sorted(self._folder.glob("*.npy")):
                segment = self._load(path)
                places = ordered.searchsorted(segment["key"]).clip(max=self._count - 1)
                positions = order[places]
                is_useful = (ordered[places] == segment["key"]) & is_missing[positions]
                if is_useful.any():
                    take(positions[is_useful], segment["value"][is_useful])
                    is_missing[positions[is_useful]] = False
                elif self._is_whole:
                    with suppress(OSError):
                        path.unlink()
        return np.flatnonzero(is_missing)

    def add(self, positions: Rows, values: NDArray[Any]) -> None:
        if self._folder and len(positions):
            entries = np.empty(len(positions), self._dtype)
            entries["key"], entries["value"] = self._keys[positions], values
            self._unsaved.append(entries)
            if time.monotonic() > self._saved_at + _SAVE_EVERY_S:
                self._save()

    def fill(
        self, values: NDArray[Any], work: Callable[[Rows], Any], at_once: int, task: str
    ) -> None:
        """Fill values with what is stored, and have work make the rest, some positions at once."""
        with reporting(task, self._count, " images") as report:
            missing = self.recall(values.__setitem__)
            for start in range(0, len(missing), at_once):
                some = missing[start : start + at_once]
                values[some] = work(some)
                self.add(some, values[some])
                report(self._count - len(missing) + start + len(some))

    def _save(self) -> None:
        if self._folder and self._unsaved:
            segment = np.concatenate(self._unsaved)
            # Where the cache cannot be written, the pass only loses the means to resume.
            with suppress(DatasetError), cache.staging(self._folder) as staged:
                np.save(staged / "new.npy", segment)
                (staged / "new.npy").replace(self._folder / _name_of(segment))
        self._unsaved, self._saved_at = [], time.monotonic()

    def _load(self, path: Path) -> NDArray[Any]:
        with suppress(Exception):  # a damaged segment is as good as none
            segment: NDArray[Any] = np.load(path)
            if segment.dtype == self._dtype and self._count and path.name == _name_of(segment):
                return segment
        return np.empty(0, self._dtype)


def _name_of(segment: NDArray[Any]) -> str:
    return f"{xxh3_64_hexdigest(segment.view(np.uint8).data)}.npy"
