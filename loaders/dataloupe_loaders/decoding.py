"""Image files as the pixels that a photo viewer would show."""

import io
import struct
import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from dataloupe_loaders.errors import explain_content, needs_extra
from dataloupe_loaders.pixels import Pixels

MAX_MEGAPIXELS = 178  # where Pillow draws the line too

# Pillow would otherwise try every decoder it has, and the one for EPS runs Ghostscript.
_DECODERS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "PPM", "AVIF", "JPEG2000")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_ARRAY_MODES = ("L", "LA", "RGB", "RGBA", "I", "F", "I;16", "I;16B", "I;16L")
_MODE_NAMES = {
    **dict.fromkeys(("L", "I", "I;16", "I;16B", "I;16L"), "grey"),
    "1": "black and white",
    "F": "float grey",
    "LA": "grey with alpha",
    "P": "palette",
    "PA": "palette with alpha",
    "LAB": "Lab",
}
_MODE_BITS = {"1": 1, "I": 32, "F": 32, "I;16": 16, "I;16B": 16, "I;16L": 16}
_PNG_DEPTH, _PNG_COLOUR_TYPE = 24, 25  # offsets in the file
_PNG_START, _PNG_HEAD = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", struct.Struct(">16sIIBB3s4x")
_PNG_MODES = {0: "L", 2: "RGB", 4: "LA", 6: "RGBA"}
_PLAIN_CHUNKS = (b"IDAT", b"pHYs", b"sRGB", b"gAMA", b"cHRM", b"tIME", b"sBIT", b"bKGD")
_TINY_PIXELS = 64 * 64
_TURNS = {
    2: "mirrored",
    3: "turned 180°",
    4: "flipped",
    5: "mirrored and turned 90°",
    6: "turned 90°",
    7: "mirrored and turned 270°",
    8: "turned 270°",
}


@dataclass(frozen=True)
class Header:
    """What a file says of itself. The size is the upright one."""

    width: int
    height: int
    format: str
    mode: str
    bits: int
    """For each channel."""
    remarks: tuple[str, ...]

    def __str__(self) -> str:
        kind = f"{self.width}×{self.height} {self.format}, {self.bits}-bit {self.mode}"
        return ", ".join([kind, *self.remarks])


def read_header(data: bytes) -> Header:
    image = _open(data)
    # A PNG's EXIF may follow its pixels, and getexif would decode them to look.
    has_exif = image.format != "PNG" or "exif" in image.info
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1) if has_exif else 1
    is_sideways = orientation in (5, 6, 7, 8) and image.format != "TIFF"  # which Pillow has turned
    width, height = image.size[::-1] if is_sideways else image.size
    mode = "LA" if image.format == "PNG" and data[_PNG_COLOUR_TYPE] == 4 else image.mode
    bits, frames = _bits(image, data), getattr(image, "n_frames", 1)
    remarks = []
    if "transparency" in image.info:
        remarks.append("with transparency")
    if bits > 8 and image.mode not in _MODE_BITS:
        remarks.append("read as 8-bit")
    if frames > 1:
        remarks.append(f"first of {frames:,} frames")
    if orientation in _TURNS:
        remarks.append(f"{_TURNS[orientation]} by EXIF")
    mode = _MODE_NAMES.get(mode, mode)
    return Header(width, height, str(image.format), mode, bits, tuple(remarks))


def decode(data: bytes, *, at_least_px: int | None = None) -> Image.Image:
    """Return a file's upright image. With at_least_px it may come smaller, and much sooner."""
    image = _open(data)
    if at_least_px and (scale := at_least_px / max(image.size)) < 1:
        image.draft(None, (max(1, int(image.width * scale)), max(1, int(image.height * scale))))
    if image.format == "PNG" and image.mode in ("L", "RGB") and "transparency" in image.info:
        image.info["transparency"] = _eight_bit_key(image.info["transparency"], data[_PNG_DEPTH])
    ImageOps.exif_transpose(image, in_place=True)  # which also decodes it
    return image


def decode_tiny(data: bytes) -> Pixels | None:
    """Return a small, plain PNG's pixels, in a third of the time that opening it would take."""
    if len(data) < _PNG_HEAD.size:
        return None
    start, width, height, bits, kind, is_unusual = _PNG_HEAD.unpack_from(data)
    if (start, bits, is_unusual) != (_PNG_START, 8, b"\0\0\0") or kind not in _PNG_MODES:
        return None
    parts, at = [], _PNG_HEAD.size
    while (name := data[at + 4 : at + 8]) in _PLAIN_CHUNKS:
        end = at + 8 + int.from_bytes(data[at : at + 4])
        if name == b"IDAT":
            parts.append(data[at + 8 : end])
        at = end + 4
    is_sound = zlib.crc32(data[12:29]) == int.from_bytes(data[29:33]) and name == b"IEND"
    if not (is_sound and 0 < width * height <= _TINY_PIXELS):
        return None
    mode = _PNG_MODES[kind]
    try:
        image = Image.frombytes(mode, (width, height), b"".join(parts), "zip", mode)
    except ValueError:
        return None
    shape = (height, width) if mode == "L" else (height, width, len(mode))
    return np.frombuffer(bytearray(image.tobytes()), np.uint8).reshape(shape)


def as_pixels(image: Image.Image, *, at_least_px: int | None = None) -> Pixels:
    """Return an image of any mode as grey or RGB, with alpha if it has transparency."""
    # Pillow widens 16-bit PGM to 32 bits, after which a dark image would pass for an 8-bit one.
    dtype = np.uint16 if (image.format, image.mode) == ("PPM", "I") else None
    key = image.info.get("transparency") if image.mode == "I;16" else None
    image = _in_array_mode(image)
    factor = max(image.size) // (2 * at_least_px) if at_least_px else 1
    if factor > 1 and not image.mode.startswith("I;"):
        image = image.reduce(factor)
    pixels = np.array(image, dtype)
    pixels = pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    if key is not None:
        return np.dstack([pixels, (pixels != key) * np.uint16(65535)])
    return pixels


def failure_reason(error: Exception, data: bytes) -> str:
    """Say why a file did not decode."""
    if isinstance(error, UnidentifiedImageError):
        return explain_content(data[:64]) or "not an image that can be decoded, or cut short"
    if isinstance(error, Image.DecompressionBombError):
        return f"the image is too large: the limit is {MAX_MEGAPIXELS} megapixels"
    if "truncated" in str(error).lower():
        return "the file is cut short (truncated)"
    return str(error) or type(error).__name__


def _open(data: bytes) -> Image.Image:
    """Read a file's header, whatever its extension says."""
    is_heif = data[4:8] == b"ftyp" and data[8:12] in _HEIF_BRANDS and b"avif" not in data[:40]
    image = Image.open(io.BytesIO(data), formats=_heif_decoder() if is_heif else _DECODERS)
    if image.width * image.height > MAX_MEGAPIXELS * 10**6:
        raise Image.DecompressionBombError
    return image


@cache
def _heif_decoder() -> tuple[str]:
    with needs_extra("heif", "HEIF"):
        import pillow_heif
    pillow_heif.register_heif_opener()
    return ("HEIF",)


def _in_array_mode(image: Image.Image) -> Image.Image:
    if image.mode in ("1", "L", "RGB") and "transparency" in image.info:
        return image.convert("RGBA" if image.mode == "RGB" else "LA")
    if image.mode in _ARRAY_MODES:
        return image
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        from PIL import ImageCms

        with suppress(ImageCms.PyCMSError):  # a viewer also shows what has a broken profile
            srgb = ImageCms.createProfile("sRGB")
            in_srgb = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")
            return in_srgb or image
    grey_or_rgb = "L" if image.mode == "1" else "RGB"
    return image.convert("RGBA" if image.has_transparency_data else grey_or_rgb)


def _eight_bit_key(key: int | tuple[int, ...], bits: int) -> int | tuple[int, ...]:
    """Pillow brings a PNG's pixels to 8 bits, but not the colour that is transparent."""
    if isinstance(key, tuple):
        return tuple(value >> (bits - 8) for value in key)
    return int(key * 255 // (2**bits - 1))


def _bits(image: Image.Image, data: bytes) -> int:
    if image.format == "PNG":
        return data[_PNG_DEPTH]
    if image.format == "TIFF":
        return int(np.max(image.getexif().get(ExifTags.Base.BitsPerSample, 1)))
    if image.format == "PPM" and image.mode == "I":
        return 16
    return int(image.info.get("bit_depth") or _MODE_BITS.get(image.mode, 8))
