"""A contact sheet: captioned pictures in one PNG, for papers and slides."""

import io
import math
import os
from pathlib import Path

import numpy as np
from captcha.image import DEFAULT_FONTS
from PIL import Image, ImageDraw, ImageFont, ImageOps

from dataloupe.exporting.credits import public_ids, public_title, share_of
from dataloupe.exporting.sampling import fair_order
from dataloupe.thumbnails import TINY_PX, Thumbnails, display_pixels
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError, ImageError
from dataloupe_loaders.images import Rows
from dataloupe_loaders.progress import reporting

MOST_PICTURES = 2500
_GAP_PX, _FONT_PX, _LINE_PX = 10, 15, 22
_INK = "#33363d"


def contact_sheet(dataset: Dataset, count: int, font: str | os.PathLike[str] | None) -> bytes:
    rows = _chosen(dataset, count)
    shown = dataset[rows]
    captions = shown.table["label"].astype("str").fillna(public_ids(shown)).tolist()
    face, (width, height) = _font(font), _tile_size(shown)
    pitch_x, pitch_y = width + _GAP_PX, height + _LINE_PX + _GAP_PX // 2
    columns = min(len(rows), math.ceil(math.sqrt(len(rows) * min(1, pitch_y / pitch_x))))
    bottom = _GAP_PX + math.ceil(len(rows) / columns) * pitch_y

    credit = f"{public_title(dataset)}: {share_of(len(rows), dataset)} samples"
    if (licence := dataset.about.credit.licence.partition(";")[0]).startswith(("CC", "MIT")):
        credit += f" ({licence})"
    sheet_width = max(columns * pitch_x, math.ceil(face.getlength(credit)) + _GAP_PX) + _GAP_PX
    sheet = Image.new("RGB", (sheet_width, bottom + _LINE_PX + _GAP_PX), "white")
    pen = ImageDraw.Draw(sheet)
    with reporting("Drawing the sheet", len(rows), " images") as report:
        for number, caption in enumerate(captions):
            left = _GAP_PX + number % columns * pitch_x
            base = _GAP_PX + number // columns * pitch_y + height
            tile = _tile(shown, number, (width, height))
            sheet.paste(tile, (left + (width - tile.width) // 2, base - tile.height), tile)
            pen.text((left + width / 2, base + 2), _fitted(caption, face, width), _INK, face, "ma")
            report(number + 1)
    pen.text((_GAP_PX, bottom + 4), credit, _INK, face)
    out = io.BytesIO()
    sheet.save(out, "PNG", compress_level=3)
    return out.getvalue()


def _chosen(dataset: Dataset, count: int) -> Rows:
    rows = np.sort(fair_order(dataset)[:count])
    if len(rows) > MOST_PICTURES:
        raise DatasetError(
            f"A contact sheet holds up to {MOST_PICTURES:,} pictures, not {len(rows):,}. "
            "Export fewer, or a gallery."
        )
    is_as_stored = (np.diff(dataset.source_rows(rows)) > 0).all()
    if len(rows) < len(dataset) and dataset.classes and is_as_stored:
        # A random sample that nobody has sorted reads best class by class.
        return rows[np.argsort(dataset.arrays(only="labels")[rows], kind="stable")]
    return rows


def _font(path: str | os.PathLike[str] | None) -> ImageFont.FreeTypeFont:
    # The captcha package's font covers Latin, Greek and Cyrillic; Pillow's is mostly ASCII.
    try:
        return ImageFont.truetype(Path(path or DEFAULT_FONTS[0]), _FONT_PX)
    except OSError as error:
        raise DatasetError(f"{path}: not a font that can be read.") from error


def _tile_size(dataset: Dataset) -> tuple[int, int]:
    height, width = Thumbnails(dataset).typical_size
    is_tiny = max(width, height) <= TINY_PX
    scale = 128 // max(width, height) if is_tiny else min(1, 224 / max(width, height))
    return max(round(width * scale), 64), max(round(height * scale), 32)


def _tile(dataset: Dataset, row: int, size: tuple[int, int]) -> Image.Image:
    try:
        image = Image.fromarray(display_pixels(dataset, row, max(size))).convert("RGBA")
    except ImageError:
        image = Image.new("RGBA", size, "#eeeff3")
        ImageDraw.Draw(image).text((size[0] / 2, size[1] / 2), "unreadable", "#b3261e", anchor="mm")
    is_tiny = max(image.size) <= TINY_PX
    method = Image.Resampling.NEAREST if is_tiny else Image.Resampling.LANCZOS
    return ImageOps.contain(image, size, method)


def _fitted(text: str, face: ImageFont.FreeTypeFont, width_px: int) -> str:
    shown = text = " ".join(text.split())[:100]
    while face.getlength(shown) > width_px + _GAP_PX / 2:
        text = text[:-1]
        shown = f"{text}…"
    return shown
