"""Exact pixel statistics of each split, summed from the pass over the images and cached on disk."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dataloupe.scanning import scan
from dataloupe.scanning.records import GREY_PX, LEVEL_BINS, Records, are_readable, is_light, resized
from dataloupe_loaders import cache
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.images import Rows
from dataloupe_loaders.pixels import Pixels, colour_channels

MEASURES = ("brightness", "width", "height")
MOST_MEAN_IMAGES = 1000
_ROWS_AT_ONCE = 4096
Recorded = Callable[[Rows], Records]


@dataclass(frozen=True, eq=False)
class PixelStats:
    """Totals by split, in the order of ``dataset.splits``.

    A grey image counts as three equal channels and alpha is ignored, as after
    ``Image.convert("RGB")``. Values are scaled to 0..1.
    """

    histograms: NDArray[np.float64]
    """Split × channel × `LEVEL_BINS` pixel counts."""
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


def pixel_stats(dataset: Dataset, recorded: Recorded | None = None) -> PixelStats:
    """Sum up the records, which are made if need be. The result for arrays on disk is cached."""
    images = dataset.image_source
    if not is_light(images) or (fingerprint := images.fingerprint()) is None:
        return _summed(dataset, recorded)
    subject, version = fingerprint

    def build(folder: Path) -> None:
        stats = _summed(dataset, recorded)
        np.savez(folder / "stats.npz", **{f.name: getattr(stats, f.name) for f in fields(stats)})

    rows = dataset.source_rows(np.arange(len(dataset)))
    codes = (rows, _class_codes(dataset), dataset.table["split"].cat.codes.to_numpy())
    named = repr((dataset.classes, images.display_range))
    subject = cache.digest(subject, named, *(each.tobytes() for each in codes))
    version = cache.digest(version, str(LEVEL_BINS), *(each.name for each in fields(PixelStats)))
    with np.load(cache.entry("pixels", subject, version, build) / "stats.npz") as stored:
        return PixelStats(**stored)


def brightness(records: Records) -> NDArray[np.float64]:
    # Rounded, so that exactly 0.4 falls into the range that starts there.
    return np.asarray(records["moments"][:, 0].mean(axis=1).round(9))


def _summed(dataset: Dataset, recorded: Recorded | None) -> PixelStats:
    count, classes = len(dataset.splits), _class_codes(dataset)
    splits = dataset.table["split"].cat.remove_unused_categories().cat.codes.to_numpy()
    histograms, moments = np.zeros((count, 3, LEVEL_BINS)), np.zeros((len(dataset), 3, 3))
    per_sample = np.full((len(dataset), len(MEASURES)), np.nan)
    is_colour, is_eight_bit = np.zeros(count, bool), np.ones(count, bool)
    shape = dataset.image_source.shape if is_light(dataset.image_source) else None
    height, width = shape[:2] if shape else (GREY_PX, GREY_PX)
    class_sums = np.zeros((classes.max(initial=-1) + 1, height, width, 3), np.int64)

    def take(positions: Rows, some: Records) -> None:
        positions, some = positions[are_readable(some)], some[are_readable(some)]
        areas = some["width"].astype(float) * some["height"]
        per_sample[positions] = np.column_stack([brightness(some), some["width"], some["height"]])
        moments[positions] = np.insert(some["moments"], 0, 1, axis=1) * areas[:, None, None]
        for split in np.unique(splits[positions]):
            own = splits[positions] == split
            histograms[split] += np.tensordot(areas[own], some["levels"][own], 1)
            is_colour[split] |= some["is_colour"][own].any()
            is_eight_bit[split] &= some["is_eight_bit"][own].all()
        if len(class_sums) and len(positions):
            pictures, codes = _pictures(dataset, positions, some), classes[positions]
            for code in np.unique(codes[codes >= 0]):
                class_sums[code] += pictures[codes == code].sum(axis=0, dtype=np.uint32)

    if recorded is None:
        scan(dataset, take)
    else:
        for start in range(0, len(dataset), _ROWS_AT_ONCE):
            positions = np.arange(start, min(start + _ROWS_AT_ONCE, len(dataset)))
            take(positions, recorded(positions))
    counted = classes[(classes >= 0) & ~np.isnan(per_sample[:, 0])]
    sizes = np.bincount(counted, minlength=len(class_sums)).clip(1).reshape(-1, 1, 1, 1)
    class_means = np.rint(class_sums / sizes).astype(np.uint8)
    # Summing in row order gives the same figures whichever records came from the cache.
    by_split = [moments[splits == split].sum(axis=0) for split in range(count)]
    totals = np.reshape(by_split, (count, 3, 3))
    return PixelStats(histograms, totals, per_sample, class_means, is_colour, is_eight_bit)


def _pictures(dataset: Dataset, positions: Rows, records: Records) -> Pixels:
    """Return small images as they are, and others as their grey copy tinted by their colour one."""
    images = dataset.image_source
    if is_light(images):
        stored = images.read_many(dataset.source_rows(positions))
        return colour_channels(images.rescaled(stored, np.uint8))
    colour = np.moveaxis(records["colour"], 3, 1).astype(np.float32)
    tint = resized(colour - colour.mean(axis=1, keepdims=True), GREY_PX, GREY_PX)
    planes: Pixels = np.rint(tint + records["grey"][:, None]).clip(0, 255).astype(np.uint8)
    return planes.transpose(0, 2, 3, 1)


def _class_codes(dataset: Dataset) -> NDArray[np.int64]:
    """Return the class to average each sample into, or -1."""
    if 0 < len(dataset.classes) <= MOST_MEAN_IMAGES and not dataset.is_multilabel:
        return np.asarray(dataset.arrays(only="labels"))
    return np.full(len(dataset), -1)
