"""A gallery: the app's own page and a dataset's samples, in one HTML file."""

import base64
import json
import math
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Template

from dataloupe.exporting.credits import is_subset, public_ids, public_recipe, public_title, share_of
from dataloupe.exporting.gallery_pictures import BLOCK_ROWS, Pictures, packed
from dataloupe.exporting.sampling import fair_order
from dataloupe.facets import facets_of
from dataloupe.page import assets, messages
from dataloupe.ranges import as_text
from dataloupe.stats.labels import label_stats
from dataloupe.stats.pixels import pixel_stats
from dataloupe.thumbnails import TILE_BOUNDS_PX
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError

_PARTS = ("shell", "histograms", "toolbar", "grid", "inspector", "splits")
_PAGE_BYTES = 800_000
"""About what the code, BokehJS and the charts take."""
_ROW_BYTES = 24


def gallery(dataset: Dataset, count: int, max_bytes: int | None) -> tuple[bytes, int]:
    """Return a page with as many of count samples as fit in max_bytes, and how many that is."""
    if is_subset(dataset):
        # To its readers, the classes that a filter left out would look like faults.
        dataset = dataset.without_empty_classes()
    order = fair_order(dataset)[:count]
    room_bytes = max_bytes and max_bytes - _PAGE_BYTES
    pictures = Pictures(dataset, order, room_bytes)
    count = len(order)
    if room_bytes is not None:
        count = min(count, int(room_bytes / (pictures.bytes_each + _ROW_BYTES)))
    whole = _label_figures(dataset)
    while count > 0:
        rows = np.sort(order[:count])
        blocks = list(pictures.blocks(rows))
        # The estimate is checked on the pictures alone first, which spares a pass over the pixels.
        size = sum(map(len, blocks)) + _ROW_BYTES * count + _PAGE_BYTES
        if max_bytes is None or size < max_bytes:
            page = _page(whole | _content(dataset, dataset[rows], pictures), blocks)
            if max_bytes is None or (size := len(page)) < max_bytes:
                return page, count
        fitting = int(count * 0.995 * (max_bytes - _PAGE_BYTES) / (size - _PAGE_BYTES))
        count = min(count - 1, fitting)
    raise DatasetError(
        "A gallery needs about 1 MB for its page, and room for a picture. Raise max_mb."
    )


def _label_figures(dataset: Dataset) -> dict[str, Any]:
    """These describe every sample: an even sample's would only show that it is even."""
    stats = label_stats(facets_of(dataset))
    return {"labels": messages.labels(stats), "labelCharts": messages.charts(dataset, stats)}


def _content(dataset: Dataset, included: Dataset, pictures: Pictures) -> dict[str, Any]:
    stats = pixel_stats(included)
    pixels, means = messages.pixels(included, stats)
    # Rounding down keeps each image in the bar of the chart that counted it.
    measures = stats.measures * 10_000 // 1 / 10_000
    sizes = stats.measures[["width", "height"]].fillna(0).astype(int)
    added = measures.drop(columns=included.table.columns, errors="ignore")
    table = pd.concat([included.table, added], axis=1).assign(id=public_ids(included))
    recipe, about = public_recipe(dataset), messages.about(dataset)
    about["title"] = public_title(dataset)
    about["facts"]["Samples"] = share_of(len(included), dataset)
    return {
        "about": about,
        "subtitle": _subtitle(included, dataset),
        "scope": _scope(len(included), len(dataset)),
        "loading": recipe.as_python() if recipe else "ds",
        "blockRows": BLOCK_ROWS,
        "aspect": pictures.thumbnails.aspect,
        "tilePx": pictures.thumbnails.default_tile_px,
        "tileBoundsPx": TILE_BOUNDS_PX,
        "isRescaled": not stats.is_eight_bit.all(),
        "sizes": [sizes["width"].tolist(), sizes["height"].tolist()],
        "fields": list(included.table.columns),
        "columns": {str(name): _column(column) for name, column in table.items()},
        "facets": [
            messages.facet(facet) | {"members": facet.members().T.tolist()}
            for facet in messages.shown_facets(facets_of(included))
        ],
        "pixels": pixels,
        "means": base64.b64encode(means).decode(),
        "pixelCharts": messages.charts(included, stats),
    }


def _subtitle(included: Dataset, dataset: Dataset) -> str:
    parts = []
    if len(included) < len(dataset):
        parts.append(f"{share_of(len(included), dataset)} samples, spread evenly")
    if is_subset(dataset):
        parts.append(f"{len(dataset):,} chosen from {len(dataset.image_source):,} samples")
    return "; ".join(parts)


def _scope(included: int, total: int) -> str:
    if included == total:
        return f"These figures describe all {total:,} samples."
    return (
        f"Split and label figures describe all {total:,} samples. Pixel figures, mean images and "
        f"the bars beside the grid describe the {included:,} in this file."
    )


def _column(column: "pd.Series[Any]") -> dict[str, Any]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        names = [*map(as_text, column.cat.categories)]
        return {"names": names, "values": column.cat.codes.tolist()}
    if column.dtype.kind in "iuf":
        # By way of text, a float32 keeps its short spelling.
        numbers = pd.to_numeric(column.astype("str")) if column.dtype == np.float32 else column
        values = [v if pd.notna(v) and math.isfinite(v) else None for v in numbers.tolist()]
        return {"names": None, "values": values}
    return {"names": None, "values": [as_text(value) or None for value in column.tolist()]}


def _page(content: dict[str, Any], blocks: list[str]) -> bytes:
    from bokeh.resources import Resources

    bokeh = Resources(mode="inline", components=["bokeh"], log_level="warn").js_raw
    template = Template(assets.read("gallery.html"), autoescape=True)
    page: str = template.render(
        title=content["about"]["title"],
        head=assets.read("head.html"),
        styles={part: assets.styles(part) for part in _PARTS},
        script=assets.script("gallery"),
        content=packed(json.dumps(content, allow_nan=False, separators=(",", ":")).encode()),
        bokeh=packed("\n".join(bokeh).encode()),
        blocks=blocks,
    )
    return page.encode()
