"""All that is kept of one image: its size, hash, pixel totals and a tiny copy."""

from collections import defaultdict
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from xxhash import xxh3_64_intdigest

from dataloupe_loaders.decoding import as_pixels
from dataloupe_loaders.errors import ImageError
from dataloupe_loaders.images import ImageSource, Rows
from dataloupe_loaders.pixels import Pixels, ValueRange, colour_channels, rescale

Records = NDArray[np.void]

GREY_PX, COLOUR_PX, LEVEL_BINS = 32, 8, 64
MODES = ("grey", "colour", "grey with alpha", "colour with alpha", "palette", "CMYK", "other")
RECORD = np.dtype(
    [
        ("digest", "u8"),
        ("moments", "f8", (2, 3)),  # the mean value and mean square of each channel, in 0..1
        ("width", "i4"),  # 0 if the image is unreadable
        ("height", "i4"),
        ("contrast", "f4"),
        ("sharpness", "f4"),
        ("levels", "f2", (3, LEVEL_BINS)),  # the share of each channel's pixels
        ("mode", "u1"),
        ("is_colour", "?"),
        ("is_eight_bit", "?"),
        ("is_flat", "?"),
        ("is_cut_out", "?"),  # on a white background, which is not overexposure
        ("highlights", "u1"),  # the bin of the brightest 2%, which a dark background does not lower
        ("grey", "u1", (GREY_PX, GREY_PX)),
        ("colour", "u1", (COLOUR_PX, COLOUR_PX, 3)),
    ]
)

_SMALL_PIXELS = 64 * 64
_WORKING_PX = 160
"""Larger images are reduced to about this, before sharpness is judged."""
_FILE_MODES = {"P": "palette", "PA": "palette", "CMYK": "CMYK", "LAB": "other", "1": "other"}
_BINNING = np.repeat(np.eye(LEVEL_BINS), 256 // LEVEL_BINS, axis=0)
_POWERS = (np.arange(256) / 255) ** np.array([[1], [2]])


def are_readable(records: Records) -> NDArray[np.bool_]:
    return records["width"] > 0


def is_light(images: ImageSource) -> bool:
    """Say whether the images are small and stacked, and so cost next to nothing to read."""
    shape = images.shape
    return images.is_stacked and shape is not None and shape[0] * shape[1] <= _SMALL_PIXELS


def measure(images: ImageSource, rows: Rows) -> Records:
    """Decode each image once. Small ones of one shape are then measured together."""
    records = np.zeros(len(rows), RECORD)
    if is_light(images):
        stack = images.read_many(rows)
        return _of_stack(stack, images.value_range(stack))
    stacks: dict[Any, dict[int, Pixels]] = defaultdict(dict)
    file_modes = {}
    for number, row in enumerate(rows.tolist()):
        try:
            image = images.decoded(row)
        except ImageError:
            continue
        if isinstance(image, Image.Image):
            if image.mode in _FILE_MODES:
                file_modes[number] = MODES.index(_FILE_MODES[image.mode])
            is_plain = image.mode in ("RGB", "L") and not image.has_transparency_data
            if is_plain and image.width * image.height > _SMALL_PIXELS:
                records[number] = _of_large(image)[0]  # without the cost of an array
                continue
            image = as_pixels(image)
        if image.shape[0] * image.shape[1] > _SMALL_PIXELS:
            records[number] = _of_stack(image[None], images.value_range(image))[0]
        elif image.size:
            stacks[image.shape, image.dtype, images.value_range(image)][number] = image
    for (_, _, value_range), members in stacks.items():
        records[list(members)] = _of_stack(np.stack(list(members.values())), value_range)
    records["mode"][list(file_modes)] = list(file_modes.values())
    return records


@lru_cache(maxsize=256)
def resampling(source_px: int, target_px: int) -> NDArray[np.float32]:
    """Return the matrix that resizes one axis with a triangle filter."""
    scale = source_px / target_px
    centres = (np.arange(target_px) + 0.5) * scale - 0.5
    weights = np.maximum(0, 1 - np.abs(np.arange(source_px) - centres[:, None]) / max(scale, 1))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


def resized(planes: Any, height: int, width: int) -> NDArray[np.float32]:
    """Resize the last two axes."""
    if planes.shape[-2:] == (height, width):
        return np.asarray(planes, np.float32)
    tall, wide = resampling(planes.shape[-2], height), resampling(planes.shape[-1], width)
    return np.asarray(tall @ planes @ wide.T)


def _of_stack(stored: Pixels, value_range: ValueRange) -> Records:
    levels = np.ascontiguousarray(rescale(stored, value_range, np.uint8))
    if stored.shape[1] * stored.shape[2] > _SMALL_PIXELS:
        records = _of_large(Image.fromarray(levels[0]))
    else:
        records = _of_levels(levels, _histograms(colour_channels(levels)), levels.shape[1:3])
    if stored.dtype != np.uint8:
        values = rescale(colour_channels(stored), value_range, np.float64)
        finite = np.isfinite(values)
        totals = [np.sum(values**power, axis=(1, 2), where=finite) for power in (1, 2)]
        records["moments"] = np.stack(totals, axis=1) / finite.sum(axis=(1, 2))[:, None].clip(1)
        records["digest"] = [xxh3_64_intdigest(np.ascontiguousarray(each).data) for each in stored]
        records["is_eight_bit"] = False
    return records


def _histograms(levels: Pixels) -> NDArray[np.intp]:
    count, *_, channels = levels.shape
    planes = np.moveaxis(levels, 3, 1).reshape(count * channels, -1)
    starts = np.arange(0, 256 * len(planes), 256)[:, None]
    counts = np.bincount((planes + starts).ravel(), minlength=256 * len(planes))
    return counts.reshape(count, -1, 256)


def _of_large(image: Image.Image) -> Records:
    counts = np.array(image.histogram()).reshape(1, -1, 256)
    factor = round(max(image.size) / _WORKING_PX)
    across, down = (max(1, min(side // GREY_PX, factor)) for side in image.size)
    working = np.asarray(image.reduce((across, down)))[None]
    records = _of_levels(working, counts[:, : 1 if counts.shape[1] < 3 else 3], image.size[::-1])
    # Together, the reduced copy and the full histogram change with any real change of a pixel.
    records["digest"] = xxh3_64_intdigest(counts.tobytes(), int(records["digest"][0]))
    return records


def _of_levels(levels: Pixels, counts: NDArray[Any], size: tuple[int, ...]) -> Records:
    """Describe uint8 images, which may be reduced copies of those whose histograms are given."""
    records = np.zeros(len(levels), RECORD)
    records["height"], records["width"] = size
    records["digest"] = [xxh3_64_intdigest(each.data, size[0] << 32 | size[1]) for each in levels]
    shares = counts / (size[0] * size[1])
    records["moments"] = _POWERS @ shares.transpose(0, 2, 1)
    records["levels"] = levels_by_bin = shares @ _BINNING
    records["is_eight_bit"], records["is_colour"] = True, counts.shape[1] == 3

    planes = np.ascontiguousarray(np.moveaxis(colour_channels(levels), 3, 1), np.float32)
    if has_alpha := levels.ndim == 4 and levels.shape[3] in (2, 4):
        planes += (128 - planes) * (1 - levels[:, None, :, :, -1] / np.float32(255))
    looks_colour = (counts != counts[:, :1]).any(axis=(1, 2))
    records["mode"] = looks_colour + 2 * has_alpha
    # The plain mean of the channels is the same after they are swapped, or their hue is turned.
    grey = np.einsum("nchw->nhw", planes) / planes.shape[1]
    records["grey"] = resized(grey, GREY_PX, GREY_PX) + 0.5
    records["colour"] = np.moveaxis(resized(planes, COLOUR_PX, COLOUR_PX), 1, 3) + 0.5
    means, squares = records["moments"].transpose(1, 0, 2)
    spread = np.sqrt((squares - means**2).clip(0).mean(axis=1))
    records["contrast"] = grey.std(axis=(1, 2)) / 255 if has_alpha else spread
    records["sharpness"] = _sharpness(grey)
    tiny = records["grey"]
    darkest = tiny.min(axis=(1, 2))
    border = np.concatenate([tiny[:, 0], tiny[:, -1], tiny[:, :, 0], tiny[:, :, -1]], axis=1)
    records["is_flat"] = darkest == tiny.max(axis=(1, 2))
    records["is_cut_out"] = ((border >= 245).mean(axis=1) > 0.6) & (darkest < 110)
    records["highlights"] = (levels_by_bin.cumsum(axis=2) < 0.98).sum(axis=2).max(axis=1)
    return records


def _sharpness(grey: NDArray[np.float32]) -> Any:
    """Compare curvature with slope at the strongest edges, whatever the contrast."""
    steps = (grey[:, 1:] - grey[:, :-1], (grey[:, :, 1:] - grey[:, :, :-1]).mT)
    slope = sum(map(_fourth_powers, steps))
    curvature = sum(_fourth_powers(each[:, 1:] - each[:, :-1]) for each in steps)
    return (curvature / np.maximum(slope, 1e-9)) ** 0.25 / 2


def _fourth_powers(values: NDArray[np.float32]) -> Any:
    squares = values * values
    return np.einsum("nhw,nhw->n", squares, squares)
