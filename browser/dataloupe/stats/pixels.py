"""Exact pixel statistics, from one pass over every image, cached on disk."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image

from dataloupe_loaders import cache
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import ImageError
from dataloupe_loaders.images import WORKERS, Rows
from dataloupe_loaders.pixels import Pixels, colour_channels, crop_to, rescale
from dataloupe_loaders.progress import reporting

MEASURES = ("brightness", "width", "height")
MOST_MEAN_IMAGES = 1000
_MEAN_PX = 64
_CHUNK_BYTES = 8 * 2**20
_CHUNK_FILES = 32


@dataclass(frozen=True, eq=False)
class PixelStats:
    """Totals by split, in the order of ``dataset.splits``.

    A grey image counts as three equal channels and alpha is ignored, as after
    ``Image.convert("RGB")``. Values are scaled to 0..1.
    """

    histograms: NDArray[np.int64]
    """Split × channel × 256 levels."""
    moments: NDArray[np.float64]
    """Split × (count, sum, sum of squares) × channel."""
    per_sample: NDArray[np.float64]
    """Sample × `MEASURES`, or NaN for an unreadable image."""
    class_means: NDArray[np.uint8]
    """Class × height × width × 3, or empty if there are too many classes."""
    is_colour: NDArray[np.bool_]
    """By split."""
    is_eight_bit: NDArray[np.bool_]
    """By split: whether every image is stored as uint8."""

    @cached_property
    def measures(self) -> pd.DataFrame:
        return pd.DataFrame(self.per_sample, columns=list(MEASURES))

    @property
    def unreadable(self) -> int:
        return int(np.isnan(self.per_sample[:, 0]).sum())

    @cached_property
    def only_size(self) -> list[int] | None:
        """Width and height, if every readable image has the same."""
        sizes = self.per_sample[~np.isnan(self.per_sample[:, 0]), 1:]
        return sizes[0].astype(int).tolist() if len(sizes) and (sizes == sizes[0]).all() else None

    def mean_and_std(self, split: int) -> tuple[list[float], list[float]] | None:
        """Return a split's mean and population standard deviation for each channel."""
        count, total, squares = self.moments[split, :, : 3 if self.is_colour.any() else 1]
        if not count.all():
            return None
        mean = total / count
        return mean.tolist(), np.sqrt(np.maximum(squares / count - mean**2, 0)).tolist()


def pixel_stats(dataset: Dataset) -> PixelStats:
    """Measure every image, or return the cached result for these very images and labels."""
    if (fingerprint := dataset.image_source.fingerprint()) is None:
        return _measure(dataset)
    subject, version = fingerprint

    def build(folder: Path) -> None:
        stats = _measure(dataset)
        np.savez(folder / "stats.npz", **{f.name: getattr(stats, f.name) for f in fields(stats)})

    rows = dataset.source_rows(np.arange(len(dataset)))
    codes = (rows, _class_codes(dataset), dataset.table["split"].cat.codes.to_numpy())
    subject = cache.digest(
        subject,
        repr((dataset.classes, dataset.image_source.display_range)),
        *(each.tobytes() for each in codes),
    )
    version = cache.digest(version, *(each.name for each in fields(PixelStats)))
    with np.load(cache.entry("pixels", subject, version, build) / "stats.npz") as stored:
        stats = PixelStats(**stored)
    # Checking the few that failed again gives their reasons, which the cache does not keep.
    failed = np.isnan(stats.per_sample[:, 0])
    dataset.image_source.vouch_for(rows[~failed])
    if failed.any():
        dataset[failed].check()
    return stats


@dataclass(frozen=True)
class _Tally:
    """What one stack of equally shaped images adds to the totals."""

    rows: Rows
    histogram: NDArray[Any]
    moments: NDArray[Any]
    per_sample: NDArray[Any]
    reduced: Pixels
    is_colour: bool
    is_eight_bit: bool


def _measure(dataset: Dataset) -> PixelStats:
    splits, classes = len(dataset.splits), _class_codes(dataset)
    histograms, moments = np.zeros((splits, 3, 256), np.int64), np.zeros((splits, 3, 3))
    per_sample = np.full((len(dataset), len(MEASURES)), np.nan)
    is_colour, is_eight_bit = np.zeros(splits, bool), np.ones(splits, bool)
    class_sums = np.zeros((classes.max(initial=-1) + 1, *_mean_size(dataset), 3), np.int64)
    for split, tally in _tallies(dataset):
        histograms[split] += tally.histogram
        moments[split] += tally.moments
        per_sample[tally.rows] = tally.per_sample
        is_colour[split] |= tally.is_colour
        is_eight_bit[split] &= tally.is_eight_bit
        codes = classes[tally.rows]
        for code in np.unique(codes[codes >= 0]):
            class_sums[code] += tally.reduced[codes == code].sum(axis=0, dtype=np.uint32)
    counted = classes[(classes >= 0) & ~np.isnan(per_sample[:, 0])]
    sizes = np.bincount(counted, minlength=len(class_sums)).clip(1).reshape(-1, 1, 1, 1)
    class_means = np.rint(class_sums / sizes).astype(np.uint8)
    return PixelStats(histograms, moments, per_sample, class_means, is_colour, is_eight_bit)


def _tallies(dataset: Dataset) -> Iterator[tuple[int, _Tally]]:
    images, split_column = dataset.image_source, dataset.table["split"]
    is_stacked = images.is_stacked and images.shape
    size = max(1, _CHUNK_BYTES // int(np.prod(images.shape or 1))) if is_stacked else _CHUNK_FILES
    chunks = [
        (number, rows[start : start + size])
        for number, split in enumerate(dataset.splits)
        for rows in [np.flatnonzero(split_column == split)]
        for start in range(0, len(rows), size)
    ]
    done = 0
    with (
        ThreadPoolExecutor(WORKERS) as pool,
        reporting("Measuring pixels", len(dataset), " images") as report,
    ):
        # A few chunks at a time bounds memory, and lets the program exit at once.
        for start in range(0, len(chunks), WORKERS):
            wave = chunks[start : start + WORKERS]
            results = pool.map(lambda chunk: _read_chunk(dataset, chunk[1]), wave)
            for (split, rows), tallies in zip(wave, results, strict=True):
                yield from ((split, tally) for tally in tallies)
                report(done := done + len(rows))


def _read_chunk(dataset: Dataset, rows: Rows) -> list[_Tally]:
    images = dataset.image_source
    if images.is_stacked:
        return [_tally(dataset, rows, images.read_many(dataset.source_rows(rows)))]
    tallies = []
    for number, row in enumerate(rows.tolist()):
        try:
            tallies.append(_tally(dataset, rows[number : number + 1], dataset.image(row)[None]))
        except ImageError:
            continue  # it stays NaN, and the image source lists it as a problem
    return tallies


def _tally(dataset: Dataset, rows: Rows, stored: Pixels) -> _Tally:
    value_range = dataset.image_source.value_range(stored)
    stored = colour_channels(stored)
    count, height, width, channels = stored.shape
    levels = np.ascontiguousarray(rescale(stored, value_range, np.uint8))
    sheet = levels.reshape(count * height, width, channels)
    # Pillow counts bytes several times faster than np.bincount.
    histogram = np.reshape(
        Image.fromarray(sheet if channels == 3 else sheet[..., 0]).histogram(), (-1, 256)
    )
    if is_eight_bit := stored.dtype == np.uint8:
        moments = (np.arange(256) / 255) ** np.arange(3)[:, None] @ histogram.T
    else:
        values = rescale(stored, value_range, np.float64).reshape(-1, channels)
        finite = np.isfinite(values)
        moments = np.array([(values**power).sum(axis=0, where=finite) for power in range(3)])
    brightness = levels.reshape(count, -1).sum(axis=1, dtype=np.uint64) / (levels[0].size * 255)
    per_sample = np.column_stack([brightness, np.full(count, width), np.full(count, height)])
    reduced = _reduced(dataset, levels)
    return _Tally(rows, histogram, moments, per_sample, reduced, channels == 3, is_eight_bit)


def _reduced(dataset: Dataset, levels: Pixels) -> Pixels:
    height, width = _mean_size(dataset)
    if levels.shape[1:3] == (height, width) or not _has_class_means(dataset):
        return levels[:, :height, :width]
    return np.stack(
        [
            crop_to(np.squeeze(each, 2) if each.shape[2] == 1 else each, (width, height))
            for each in levels
        ]
    )


def _mean_size(dataset: Dataset) -> tuple[int, int]:
    shape = dataset.image_source.shape
    return (shape[0], shape[1]) if shape and max(shape[:2]) <= _MEAN_PX else (_MEAN_PX, _MEAN_PX)


def _has_class_means(dataset: Dataset) -> bool:
    return 0 < len(dataset.classes) <= MOST_MEAN_IMAGES and not dataset.is_multilabel


def _class_codes(dataset: Dataset) -> NDArray[np.int64]:
    """Return the class to average each sample into, or -1."""
    if _has_class_means(dataset):
        return np.asarray(dataset.arrays(only="labels"))
    return np.full(len(dataset), -1)
