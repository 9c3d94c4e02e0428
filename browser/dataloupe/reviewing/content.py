"""What tells a dataset and its images from all others, wherever they are and whatever their ids."""

import numpy as np
from xxhash import xxh3_64_intdigest

from dataloupe.scanning.store import Store
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import ImageError
from dataloupe_loaders.images import ImageSource, Rows
from dataloupe_loaders.wording import as_unicode

_FEW_ROWS = 256
_TASK = "Identifying images"


def place_of(dataset: Dataset) -> tuple[str, str | None]:
    """Return where a dataset lives, and the inode if that is a path."""
    if location := dataset.about.location:
        inode = str(location.stat().st_ino) if location.exists() else ""
        return as_unicode(str(location.resolve())), inode
    return dataset.about.url or f"memory {_hash(dataset.image_source, 0):016x}", None


class Contents:
    """Hashes of an image's file, or of its pixels if it has none. Stored reviews depend on them."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._hashes = np.zeros(len(dataset), np.uint64)

    def of(self, positions: Rows) -> list[str]:
        wanted = positions[self._hashes[positions] == 0]
        images, rows = self._dataset.image_source, self._dataset.source_rows(wanted)
        hashes = np.zeros(len(rows), np.uint64)
        # Reading thousands of photos at every start would be slow, so their hashes are cached.
        is_cached = len(rows) > _FEW_ROWS and not images.is_stacked
        with Store(images if is_cached else None, rows, "content", hashes.dtype) as store:
            store.fill(hashes, lambda some: _hashes(images, rows[some]), _FEW_ROWS, _TASK)
        self._hashes[wanted] = hashes
        return [f"{each:016x}" for each in self._hashes[positions].tolist()]


def _hashes(images: ImageSource, rows: Rows) -> list[int]:
    if images.is_stacked:
        return [xxh3_64_intdigest(pixels.tobytes()) for pixels in images.read_many(rows)]
    return [_hash(images, row) for row in rows.tolist()]


def _hash(images: ImageSource, row: int) -> int:
    try:
        data = images.original(row)
        return xxh3_64_intdigest(images.read(row).tobytes() if data is None else data)
    except ImageError:
        return 0
