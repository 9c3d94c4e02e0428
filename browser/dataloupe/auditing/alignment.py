"""Laying two tiny images over each other, to see whether their fine detail is the same."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dataloupe.auditing.features import TAPER
from dataloupe.scanning.records import GREY_PX

Images = NDArray[np.float32]

_LAST = GREY_PX - 1
_STEPS = np.arange(GREY_PX, dtype=np.float32)
_OUTWARD = (_STEPS - _LAST / 2) / (GREY_PX / 2)
_WINDOW = (TAPER[:, None] * TAPER)[None]
_MOST_SHIFT_PX = 2.5
"""Each image moves half the way, so this allows a shift of 15%, or a crop of 30%."""
_STAGES = ((1.5, 5, 3), (0.8, 2.5, 2))
"""The band of detail that is matched, as two blurs in pixels, and the number of steps."""


def overlay(first: Images, second: Images) -> tuple[Images, Images]:
    """Return the part that each pair has in common, after the shift and stretch that fit best."""
    warps = np.zeros((len(first), 4), np.float32)  # shift and stretch downwards, then across
    for fine, coarse, steps in _STAGES:
        one, other = _detail(first, fine, coarse), _detail(second, fine, coarse)
        for _ in range(steps):
            warps = (warps + _improvement(one, other, warps)).clip(-_MOST_SHIFT_PX, _MOST_SHIFT_PX)
    (down, up), (right, left) = _shared(warps[:, :2]), _shared(warps[:, 2:])
    return down @ first @ right.mT, up @ second @ left.mT


def agreement(first: Images, second: Images) -> NDArray[np.float32]:
    """Return the correlation of the finest detail, in which only copies agree."""
    one, other = (_standard(_detail(each, 0.5, 1.3), _WINDOW) for each in (first, second))
    return np.asarray((one * other).sum(axis=(1, 2)))


def _improvement(one: Images, other: Images, warps: Any) -> Any:
    """Take one Gauss-Newton step, as Lucas and Kanade do."""
    downward, rightward = (each[:, :1] + each[:, 1:] * _OUTWARD for each in np.hsplit(warps, 2))
    moved, weights = [], _WINDOW
    for images, sign in ((one, -1), (other, 1)):
        rows, columns = _STEPS + sign * downward, _STEPS + sign * rightward
        moved.append(_sampling(rows) @ images @ _sampling(columns).mT)
        weights = weights * _is_inside(rows)[:, :, None] * _is_inside(columns)[:, None]
    one, other = (_standard(each, weights) for each in moved)
    down, across = (slope * weights for slope in np.gradient(one + other, axis=(1, 2)))
    slopes = np.stack([down, down * _OUTWARD[:, None], across, across * _OUTWARD], axis=1)
    slopes = slopes.reshape(len(one), 4, -1)
    curvature = slopes @ slopes.mT + 1e-3 * np.eye(4, dtype=np.float32)
    return 1.3 * np.linalg.solve(curvature, slopes @ (one - other).reshape(len(one), -1, 1))[..., 0]


def _shared(warps: Any) -> tuple[Images, Images]:
    """Return, for one axis, the matrices that spread each image's share over the whole frame."""
    shift, stretch = warps[:, :1], warps[:, 1:]
    start, end = 0.7 + np.abs(shift - stretch), _LAST - 0.7 - np.abs(shift + stretch)
    places = start + (end - start) * _STEPS / _LAST
    offsets = shift + stretch * (places - _LAST / 2) / (GREY_PX / 2)
    return _sampling(places - offsets), _sampling(places + offsets)


def _sampling(places: Any) -> Images:
    return np.asarray(np.maximum(0, 1 - np.abs(places.clip(0, _LAST)[:, :, None] - _STEPS)))


def _is_inside(places: Any) -> Any:
    return (places > -0.5) & (places < GREY_PX - 0.5)


def _detail(images: Images, fine: float, coarse: float) -> Images:
    """Keep one band of detail, and even out its strength so that no single edge decides."""
    band = _blurred(images, fine) - _blurred(images, coarse)
    energy = band * band
    floor = 0.1 * energy.mean(axis=(1, 2), keepdims=True)
    return np.asarray(band / np.sqrt(_blurred(energy, 3) + floor + 1e-2))


def _standard(images: Images, weights: Any) -> Images:
    centred = (images - _totals(images * weights) / _totals(weights)) * weights
    return np.asarray(centred / (np.sqrt(_totals(centred * centred)) + 1e-3))


def _totals(images: Any) -> Any:
    return images.sum(axis=(1, 2), keepdims=True)


def _blurred(images: Images, sigma_px: float) -> Images:
    return _gaussian(sigma_px) @ images @ _gaussian(sigma_px).T


@cache
def _gaussian(sigma_px: float) -> Images:
    weights = np.exp(-0.5 * ((_STEPS[:, None] - _STEPS) / sigma_px) ** 2)
    weights[weights < 1e-6] = 0  # subnormal numbers would slow every product tenfold
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)
