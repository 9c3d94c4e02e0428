"""The images in a Parquet column, read a row group at a time."""

import threading
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from cachetools import LRUCache, cached

from dataloupe_loaders import cache
from dataloupe_loaders.arrangement import Arrangement
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.huggingface import open_parquet
from dataloupe_loaders.lazy_images import LazyImages
from dataloupe_loaders.pixels import Pixels
from dataloupe_loaders.seekable import Seekable

_KEPT_BYTES = 256 * 2**20
_LARGEST_KEPT_BYTES = 64 * 2**20
_SPILLED_ROWS = 64


class ParquetImages(LazyImages):
    arrangement: Arrangement | None = None
    """Set if the cells are lists of pixels, and not image files."""

    def __init__(self, file: Seekable, leaf: str, group_rows: list[int]) -> None:
        super().__init__(sum(group_rows))
        self._file, self._leaf = file, leaf
        self._starts = np.cumsum([0, *group_rows])

    def cell(self, row: int) -> Any:
        group = int(self._starts.searchsorted(row, "right")) - 1
        cells, _ = _row_group(self._file, self._leaf, group)
        return cells[row - int(self._starts[group])].as_py()

    def _load(self, row: int) -> bytes | Pixels:
        if (cell := self.cell(row)) is None:
            raise DatasetError("the row has no image")
        return self.arrangement.upright_image(np.array(cell)) if self.arrangement else bytes(cell)

    def fingerprint(self) -> tuple[str, str]:
        return f"{self._file.path} {self._leaf}", self._file.stamp


@cached(LRUCache(_KEPT_BYTES, getsizeof=lambda entry: entry[1]), condition=threading.Condition())
def _row_group(stored: Seekable, leaf: str, group: int) -> tuple[Any, int]:
    """Return a row group's image files, and the memory that they take."""
    file = open_parquet(str(stored.path), stored)
    if file.metadata.row_group(group).total_byte_size <= _LARGEST_KEPT_BYTES:
        cells = file.read_row_group(group, [leaf], use_threads=False).flatten().column(0)
        return cells, min(cells.nbytes, _KEPT_BYTES)

    def spill(folder: Path) -> None:
        batches = file.iter_batches(_SPILLED_ROWS, [group], [leaf], use_threads=False)
        first = next(batches)
        with pa.ipc.new_file(folder / "images.arrow", first.schema) as writer:
            for batch in chain([first], batches):
                writer.write(batch)

    # Parquet cannot seek within a row group, and pandas writes a whole table as one.
    folder = cache.entry("parquet", f"{stored.path} {leaf} {group}", stored.stamp, spill)
    mapped = pa.ipc.open_file(pa.memory_map(str(folder / "images.arrow")))
    return mapped.read_all().flatten().column(0), _KEPT_BYTES // 256
