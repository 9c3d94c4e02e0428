"""A dataset as a little static HTML, which a saved notebook shows without a kernel."""

import base64
import io
from html import escape

import numpy as np
from PIL import Image

from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import ImageError
from dataloupe_loaders.summary import facts, heading

_PICTURES = 10
_HEIGHT_PX = 64


def describe_as_html(dataset: Dataset) -> str:
    """Summarise a dataset with a strip of evenly spaced pictures. Colours are the notebook's."""
    rows = np.unique(np.linspace(0, len(dataset) - 1, min(len(dataset), _PICTURES)).astype(int))
    strip = "".join(_figure(dataset, row) for row in rows.tolist())
    lines = "".join(
        f'<div><span style="display:inline-block;width:5em;opacity:0.7">{name}</span>'
        f"{escape(text)}</div>"
        for name, text in facts(dataset)
    )
    title = f"<div><strong>{escape(heading(dataset))}</strong></div>"
    # The classes keep MathJax from typesetting a label that has dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{title}{lines}<div>{strip}</div></div>'


def _figure(dataset: Dataset, row: int) -> str:
    sample = dataset.table.iloc[row]
    try:
        url, width = _picture(dataset, row)
    except ImageError:
        return ""  # it is now among the problems
    caption = str(sample["label"]) if isinstance(sample["label"], str | tuple) else ""
    return (
        f'<div title="{escape(sample["id"])}" style="display:inline-block;vertical-align:top;'
        f"margin:8px 6px 0 0;width:{width}px;overflow:hidden;white-space:nowrap;"
        f'text-overflow:ellipsis;text-align:center;font-size:11px">'
        f'<img src="{url}" alt="{escape(sample["id"])}" style="display:block;margin:0">'
        f"{escape(caption)}</div>"
    )


def _picture(dataset: Dataset, row: int) -> tuple[str, int]:
    images = dataset.image_source
    pixels = images.read(dataset.source_row(row), at_least_px=4 * _HEIGHT_PX)
    image = Image.fromarray(images.shown(pixels))
    if max(image.size) <= _HEIGHT_PX:
        scale = _HEIGHT_PX // max(image.size)
        image = image.resize((image.width * scale, image.height * scale), Image.Resampling.NEAREST)
    image.thumbnail((3 * _HEIGHT_PX, _HEIGHT_PX))
    out = io.BytesIO()
    image.save(out, "PNG")
    return f"data:image/png;base64,{base64.b64encode(out.getvalue()).decode()}", image.width
