"""One sample at full detail: its stored pixels, histograms and file."""

import io
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Self
from urllib.parse import urlsplit, urlunsplit

import numpy as np
import pandas as pd
from PIL import Image

from dataloupe.index import Index
from dataloupe.stats.pixels import MEASURES
from dataloupe.thumbnails import Picture, picture
from dataloupe_loaders.about import python_literal
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.loading import CATALOG_PREFIX
from dataloupe_loaders.pixels import Pixels, colour_channels
from dataloupe_loaders.summary import describe_shape

_LONGEST_PX = 1280
_RAW_PX = 600


@dataclass(frozen=True, eq=False)
class Inspection:
    """A decoded sample, kept while it is open so that zooming and pointing are instant."""

    row: int
    stored: Pixels
    display: Pixels
    preview: Picture
    histograms: list[list[int]]

    @classmethod
    def of(cls, dataset: Dataset, row: int) -> Self:
        stored = dataset.image(row)
        display = dataset.image_source.rescaled(stored, np.uint8)
        channels = colour_channels(display[None]).shape[-1]
        histograms = np.reshape(Image.fromarray(display).histogram(), (-1, 256))[:channels]
        preview = picture(display, _LONGEST_PX, raw_px=_RAW_PX)
        return cls(row, stored, display, preview, histograms.tolist())

    @property
    def description(self) -> str:
        return f"{describe_shape(self.stored.shape)}, {self.stored.dtype}"

    def values_at(self, x: int, y: int) -> list[str]:
        values = np.atleast_1d(self.stored[y, x]).tolist()
        return [f"{value:.6g}" if isinstance(value, float) else str(value) for value in values]

    def detail(self, left: int, top: int, right: int, bottom: int) -> Picture:
        """Return a region at a higher resolution than the preview has."""
        return picture(self.display[top:bottom, left:right], _LONGEST_PX, raw_px=_RAW_PX)


def fields_of(index: Index, row: int) -> dict[str, str | None]:
    """Return every column's value as text, or None where it is missing."""
    columns = {name: index.column(name) for name in index.sortable if name not in MEASURES[1:]}
    values = {name: column.iat[row] for name, column in columns.items() if column is not None}
    return {
        name: None if pd.isna(value) else f"{value:.4g}" if isinstance(value, float) else str(value)
        for name, value in values.items()
    }


def python_line(dataset: Dataset, sample_id: str) -> str:
    recipe = dataset.about.recipe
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
    name = PurePosixPath(str(dataset.table["id"].iat[row])).name
    if (original := dataset.image_source.original(dataset.source_row(row))) is not None:
        return name, original
    pixels, out = dataset.image(row), io.BytesIO()
    if pixels.dtype == np.uint8:
        Image.fromarray(pixels).save(out, "PNG")
        return f"{name}.png", out.getvalue()
    np.save(out, pixels)
    return f"{name}.npy", out.getvalue()
