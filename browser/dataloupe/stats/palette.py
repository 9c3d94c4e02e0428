"""Colours that Python hands to the page. They are Okabe and Ito's, safe for colour blindness."""

import colorsys
from collections.abc import Iterable, Sequence
from itertools import cycle

import numpy as np

_BLUE, _ORANGE, _GREEN = "#0072b2", "#e69f00", "#009e73"
_PINK, _SKY, _VERMILION = "#cc79a7", "#56b4e9", "#d55e00"
_MORE = ("#7b5ee0", "#999933", "#aa3366", "#8c6239", "#22c3b0", "#ee6677")
_VIRIDIS = ((72, 36, 117), (59, 82, 139), (33, 145, 140), (94, 201, 98), (221, 210, 24))
_USUAL = {
    **dict.fromkeys(("train", "training", "all"), _BLUE),
    **dict.fromkeys(("test", "testing"), _ORANGE),
    **dict.fromkeys(("val", "valid", "validation", "dev"), _GREEN),
    "extra": _PINK,
}


def split_colours(splits: Sequence[str]) -> dict[str, str]:
    """Give each split its colour, which for the usual names is the same in every dataset."""
    spare = cycle((_SKY, _VERMILION, _PINK, _GREEN))
    colours: dict[str, str] = {}
    for split in splits:
        usual = _USUAL.get(split)
        colours[split] = usual if usual and usual not in colours.values() else next(spare)
    return colours


def category_colours(count: int) -> list[str]:
    """Return distinct colours. Past a dozen, no set is safe for colour blindness."""
    known = [_BLUE, _ORANGE, _GREEN, _VERMILION, _PINK, _SKY, *_MORE]
    spread = (colorsys.hls_to_rgb(n * 0.618 % 1, 0.38 + 0.12 * (n % 3), 0.62) for n in range(count))
    return known[:count] if count <= len(known) else [_hex(np.multiply(rgb, 255)) for rgb in spread]


def ramp_colours(count: int) -> list[str]:
    """Return evenly spaced colours of viridis, without the ends that vanish on white or black."""
    stops, places = range(len(_VIRIDIS)), np.linspace(0, len(_VIRIDIS) - 1, count)
    channels = [np.interp(places, stops, channel) for channel in np.transpose(_VIRIDIS)]
    return [_hex(rgb) for rgb in zip(*channels, strict=True)]


def _hex(rgb: Iterable[float]) -> str:
    return "#" + bytes(round(value) for value in rgb).hex()
