"""Decoding image files, and converting pixels between types and sizes."""

import io
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from PIL import Image, ImageOps

Pixels = NDArray[Any]
ValueRange = tuple[float, float]

# Pillow would otherwise try every decoder it has, and the one for EPS runs Ghostscript.
_DECODERS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "PPM", "AVIF", "JPEG2000")
_ARRAY_MODES = ("L", "LA", "RGB", "RGBA", "I", "F", "I;16", "I;16B", "I;16L")


def open_image(data: bytes) -> Image.Image:
    """Read an image file's header, whatever its extension says."""
    return Image.open(io.BytesIO(data), formats=_DECODERS)


def decode(data: bytes, *, at_least_px: int | None = None) -> Pixels:
    """Return a file's upright pixels. With at_least_px, a JPEG may decode smaller and faster."""
    image = open_image(data)
    if at_least_px and (scale := at_least_px / max(image.size)) < 1:
        image.draft(None, (max(1, int(image.width * scale)), max(1, int(image.height * scale))))
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode == "1":
        image = image.convert("L")
    elif image.mode not in _ARRAY_MODES:
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    # Pillow widens 16-bit PGM to 32 bits, after which a dark image would pass for an 8-bit one.
    pixels = np.array(image, np.uint16 if (image.format, image.mode) == ("PPM", "I") else None)
    return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)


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
