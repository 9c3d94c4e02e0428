"""One sample at full detail: its stored pixels, histograms and file."""

import io
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Self
from urllib.parse import urlsplit, urlunsplit

import numpy as np
from PIL import Image

from dataloupe.audit_columns import FINDINGS, MEASURES, VERDICTS
from dataloupe.index import Index
from dataloupe.ranges import as_text
from dataloupe.thumbnails import Picture, picture
from dataloupe_loaders.about import Recipe, python_literal
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.loading import CATALOG_PREFIX
from dataloupe_loaders.pixels import Pixels, colour_channels
from dataloupe_loaders.sources import is_image_name
from dataloupe_loaders.summary import describe_shape

_LONGEST_PX = 1280
_RAW_PX = 600
_EXPLAINING = {
    "leak": ("leak_of", "leak_score"),
    "duplicate": ("duplicate_group",),
    "suspect label": ("suggested_label", "label_score"),
    "dark": ("brightness",),
    "blown out": ("clipped",),
    "blurry": ("sharpness",),
    "odd colour mode": ("colour_mode",),
    "outlier": ("outlier_score",),
}


@dataclass(frozen=True, eq=False)
class Inspection:
    """A decoded sample, kept while it is open so that zooming and pointing are instant."""

    row: int
    stored: Pixels
    display: Pixels
    preview: Picture
    histograms: list[list[int]]
    description: str
    file: str | None
    """The true format, mode, depth and size, if the sample is an image file."""

    @classmethod
    def of(cls, dataset: Dataset, row: int) -> Self:
        stored = dataset.image(row)
        display = dataset.image_source.shown(stored)
        channels = colour_channels(display[None]).shape[-1]
        histograms = np.reshape(Image.fromarray(display).histogram(), (-1, 256))[:channels]
        preview = picture(display, _LONGEST_PX, raw_px=_RAW_PX)
        description = f"{describe_shape(stored.shape)}, {stored.dtype}"
        if stored.dtype != np.uint8:
            description += ", {:.4g} to {:.5g}".format(*dataset.image_source.shown_range(stored))
        header = dataset.image_source.header(dataset.source_row(row))
        file = str(header) if header else None
        return cls(row, stored, display, preview, histograms.tolist(), description, file)

    def values_at(self, x: int, y: int) -> list[str]:
        values = np.atleast_1d(self.stored[y, x]).tolist()
        return [f"{value:.6g}" if isinstance(value, float) else str(value) for value in values]

    def detail(self, left: int, top: int, right: int, bottom: int) -> Picture:
        """Return a region at a higher resolution than the preview has."""
        return picture(self.display[top:bottom, left:right], _LONGEST_PX, raw_px=_RAW_PX)


def fields_of(index: Index, row: int, ordering: str | None = None) -> dict[str, str | None]:
    """Return every column's value as text, or None where it is missing."""
    fields = {str(name): as_text(column.iat[row]) or None for name, column in index.table.items()}
    if "brightness" not in fields and (brightness := index.column("brightness")) is not None:
        fields["brightness"] = as_text(round(brightness.iat[row], 4)) or None
    if "outlier_score" not in fields:
        return fields
    # Of an audit's many columns, only those that explain a finding, or that order the grid.
    found = (fields[FINDINGS] or "").split(", ")
    wanted = {
        ordering,
        *(name for kind in found for name in (FINDINGS, *_EXPLAINING.get(kind, ())) if kind),
    }
    hidden = {*VERDICTS, *({*MEASURES} - {*index.analysis.dataset.table})} - wanted
    return {name: text for name, text in fields.items() if name not in hidden}


def links_of(index: Index, row: int) -> dict[str, list[str]]:
    """Return the sample's categories, each of which leads to the others that have it."""
    columns = index.table.select_dtypes("category")
    cells = {str(name): column.iat[row] for name, column in columns.items()}
    return {
        name: [*cell] if isinstance(cell, tuple) else [cell]
        for name, cell in cells.items()
        if as_text(cell) and name in index.facets
    }


def python_line(recipe: Recipe | None, sample_id: str) -> str:
    loading = replace(recipe, source=_shown(recipe.source)).as_python() if recipe else "ds"
    return f"{loading}.image({python_literal(sample_id)})"


def _shown(source: str) -> str:
    if "://" in source:
        # Visitors must not see the password or signature that opened a URL.
        url = urlsplit(source)
        return urlunsplit((url.scheme, url.netloc.rpartition("@")[2], url.path, "", ""))
    name = source.removeprefix(CATALOG_PREFIX)
    return source if Path(name).exists() else name


def as_file(dataset: Dataset, row: int) -> tuple[str, bytes]:
    """Return a name and the sample's own file, or else a file that holds its pixels exactly."""
    name = PurePosixPath(dataset.id_of(row)).name
    images, source_row = dataset.image_source, dataset.source_row(row)
    if (original := images.original(source_row)) is not None:
        header = None if is_image_name(name) else images.header(source_row)
        return f"{name}.{header.format.lower()}" if header else name, original
    pixels, out = dataset.image(row), io.BytesIO()
    if pixels.dtype == np.uint8 or (pixels.dtype == np.uint16 and pixels.ndim == 2):
        Image.fromarray(pixels).save(out, "PNG")
        return f"{name}.png", out.getvalue()
    np.save(out, pixels)
    return f"{name}.npy", out.getvalue()
