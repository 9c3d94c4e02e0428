"""Several image sources as one, such as those of a dataset's splits or shards."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dataloupe_loaders import cache
from dataloupe_loaders.decoding import Header
from dataloupe_loaders.errors import Problem
from dataloupe_loaders.images import ImageSource, Rows
from dataloupe_loaders.pixels import Pixels


class JoinedImages(ImageSource):
    def __init__(self, parts: Sequence[ImageSource]) -> None:
        self._parts = parts
        self._starts = np.cumsum([0, *map(len, parts)])
        self.readers = max(part.readers for part in parts)
        self.shape = parts[0].shape if len({part.shape for part in parts}) == 1 else None
        self.is_stacked = bool(self.shape) and all(part.is_stacked for part in parts)
        if self.is_stacked:
            self._dtype, *others = {part.read(0).dtype for part in parts}
            self.is_stacked = not others

    def __len__(self) -> int:
        return int(self._starts[-1])

    def read(self, row: int, *, at_least_px: int | None = None) -> Pixels:
        part, own_row = self._locate(row)
        return part.read(own_row, at_least_px=at_least_px)

    def decoded(self, row: int) -> Image.Image | Pixels:
        part, own_row = self._locate(row)
        return part.decoded(own_row)

    def read_many(self, rows: Rows) -> Pixels:
        if not (self.is_stacked and self.shape):
            return super().read_many(rows)
        images = np.empty((len(rows), *self.shape), self._dtype)
        for part, inside, own_rows in self._divide(rows):
            images[inside] = part.read_many(own_rows)
        return images

    def original(self, row: int) -> bytes | None:
        part, own_row = self._locate(row)
        return part.original(own_row)

    def header(self, row: int) -> Header | None:
        part, own_row = self._locate(row)
        return part.header(own_row)

    def fingerprint(self) -> tuple[str, str] | None:
        known = [each for part in self._parts if (each := part.fingerprint())]
        if len(known) < len(self._parts):
            return None
        subjects, versions = zip(*known, strict=True)
        return cache.digest(*subjects), cache.digest(*versions)

    def name_rows(self, ids: Sequence[str]) -> None:
        for part, start in zip(self._parts, self._starts, strict=False):
            part.name_rows(ids[start : start + len(part)])

    def problems(self) -> list[Problem]:
        return [problem for part in self._parts for problem in part.problems()]

    def checked(self) -> NDArray[np.bool_]:
        return np.concatenate([part.checked() for part in self._parts])

    def failed(self) -> NDArray[np.bool_]:
        return np.concatenate([part.failed() for part in self._parts])

    def vouch_for(self, rows: Rows) -> None:
        for part, _, own_rows in self._divide(rows):
            part.vouch_for(own_rows)

    def _locate(self, row: int) -> tuple[ImageSource, int]:
        number = int(self._starts.searchsorted(row, "right")) - 1
        return self._parts[number], row - int(self._starts[number])

    def _divide(self, rows: Rows) -> Iterator[tuple[ImageSource, NDArray[np.bool_], Rows]]:
        numbers = self._starts.searchsorted(rows, "right") - 1
        for number in np.unique(numbers):
            inside = numbers == number
            yield self._parts[number], inside, rows[inside] - self._starts[number]


def joined(parts: Sequence[ImageSource]) -> ImageSource:
    return parts[0] if len(parts) == 1 else JoinedImages(parts)
