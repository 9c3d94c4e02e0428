"""A region of the map as a filter value, such as 120.300-480.310-300.650, in thousandths."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

_STEPS = 1000
_MOST_CORNERS = 60
_CORNER = re.compile(r"(\d{1,4})\.(\d{1,4})")
_PIXELS_A_STEP = 2


def as_filter(corners: Sequence[Sequence[float]]) -> str:
    points = np.rint(np.array(corners, float).reshape(-1, 2).clip(0, 1) * _STEPS).astype(int)
    kept = points[:: -(-len(points) // _MOST_CORNERS)]
    return "-".join(dict.fromkeys(f"{x}.{y}" for x, y in kept.tolist()))


def inside(places: NDArray[np.float32], value: str) -> NDArray[np.bool_]:
    size = _STEPS * _PIXELS_A_STEP
    corners = [
        (int(x) * _PIXELS_A_STEP, int(y) * _PIXELS_A_STEP) for x, y in _CORNER.findall(value)
    ]
    region = Image.new("1", (size + 1, size + 1))
    if len(corners) > 2:
        ImageDraw.Draw(region).polygon(corners[: 4 * _MOST_CORNERS], fill=1)
    columns, rows = np.rint(places * size).astype(np.intp).T
    return np.asarray(np.asarray(region)[rows, columns])
