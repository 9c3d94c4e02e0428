"""The one pair of values that stand for black and white in all of a dataset's arrays."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.errors import DatasetError, ImageError
from dataloupe_loaders.images import ImageSource
from dataloupe_loaders.pixels import Pixels, ValueRange

_SCANNED_BYTES = 256 * 2**20
_CHUNK_BYTES = 16 * 2**20
_PROBED_IMAGES = 64
_WHITES = (1, 15, 255, 1023, 4095, 16383, 65535)


def shared_range(sources: Sequence[ImageSource], ledger: Ledger) -> ValueRange | None:
    """Return the range of the images that are not uint8, judged from all or from a spread."""
    low, high, are_whole = np.inf, -np.inf, True
    for pixels in (each for images in sources for each in _spread(images, len(sources))):
        finite = pixels[np.isfinite(pixels)] if pixels.dtype.kind == "f" else pixels
        if finite.size:
            low, high = min(low, float(finite.min())), max(high, float(finite.max()))
        are_whole &= pixels.dtype.kind != "f"
    if low > high:
        return None
    if low >= 0 and high <= 1:
        return 0, 1
    if low >= 0 and (are_whole or 64 <= high <= 255):
        low, high = 0, next((white for white in _WHITES if high <= white), high)
    elif low >= 0 or low == high:
        low, high = min(low, 0), max(high, 0)
    if (low, high) not in ((0, 255), (0, 65535)):
        ledger.note(
            f"Values from {low:.4g} to {high:.5g} are shown as black to white in every image. "
            "Pass value_range=(low, high) for another range."
        )
    return low, high


def checked_range(given: object) -> ValueRange:
    try:
        low, high = map(float, given)  # type: ignore[call-overload]
    except (TypeError, ValueError):
        low = high = np.nan
    if not -np.inf < low < high < np.inf:
        raise DatasetError(f"value_range must be (low, high) with low < high, not {given!r}.")
    return low, high


def _spread(images: ImageSource, sharers: int) -> Iterator[Pixels]:
    if not images.is_stacked:
        for row in _evenly(len(images), _PROBED_IMAGES).tolist():
            with suppress(ImageError):
                if (pixels := images.read(row)).dtype == np.uint8:
                    return
                yield pixels
    elif (first := images.read(0)).dtype != np.uint8:
        rows = _evenly(len(images), max(_PROBED_IMAGES, _SCANNED_BYTES // sharers // first.nbytes))
        chunk_count = min(len(rows), 1 + len(rows) * first.nbytes // _CHUNK_BYTES)
        yield from map(images.read_many, np.array_split(rows, chunk_count))


def _evenly(count: int, most: int) -> Pixels:
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)
