"""Converting pixels between types and sizes."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from PIL import Image, ImageOps

Pixels = NDArray[Any]
ValueRange = tuple[float, float]


def natural_range(pixels: Pixels) -> ValueRange:
    """Return the stored values that stand for black and white."""
    if pixels.dtype.kind == "u" and pixels.dtype.itemsize <= 2:
        return 0, np.iinfo(pixels.dtype).max
    finite = pixels[np.isfinite(pixels)]
    low, high = float(finite.min(initial=0)), float(finite.max(initial=0))
    usual = [(0, white) for white in (1, 255, 65535) if low == 0 and high <= white]
    return usual[0] if usual else (low, high)


def rescale(pixels: Pixels, value_range: ValueRange, dtype: DTypeLike) -> Pixels:
    """Convert to uint8 in 0..255, or to floats in 0..1."""
    target = np.dtype(dtype)
    if target == pixels.dtype == np.uint8:
        return pixels
    low, high = value_range
    unit = pixels.astype(np.promote_types(target, np.float32))
    unit -= low
    unit /= high - low
    if target == np.uint8:
        return np.asarray(np.rint(np.nan_to_num(unit).clip(0, 1) * 255), np.uint8)
    return unit.astype(target, copy=False)


def colour_channels(pixels: Pixels) -> Pixels:
    """Return an N×H×W(×C) stack as N×H×W×1 or N×H×W×3, without alpha."""
    if pixels.ndim == 3:
        return pixels[..., None]
    return pixels[..., : 1 if pixels.shape[-1] < 3 else 3]


def crop_to(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    """Scale uint8 pixels to cover (width, height) and crop the centre, as RGB."""
    return np.asarray(ImageOps.fit(Image.fromarray(pixels).convert("RGB"), size))
