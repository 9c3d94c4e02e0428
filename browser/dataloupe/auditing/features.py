"""Model-free descriptions of an image, made from the tiny copies in its record."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dataloupe.jobs import in_order
from dataloupe.scanning.records import GREY_PX, Records, resampling
from dataloupe_loaders.images import WORKERS
from dataloupe_loaders.progress import reporting

Vectors = NDArray[np.float32]

_CELLS, _DIRECTIONS = 6, 8
_EDGE_VALUES = _DIRECTIONS * _CELLS**2
_FAINT = 5e-4
"""Keeps the square root from lifting compression noise on a plain background."""
_IMAGES_AT_ONCE = 256
MOST_FITTED = 20_000
_COPY_DIMENSIONS, _LOOK_DIMENSIONS = 192, 128
# A small dataset borrows the spread of this many ordinary images, or any two would seem unalike.
_PRIOR_IMAGES, _PRIOR_VARIANCE = 500, 1e-3

_STEPS = np.arange(GREY_PX)
TAPER = np.clip(np.minimum(_STEPS, _STEPS[::-1]) / 3, 0, 1).astype(np.float32)
"""Weights that fade out the borders, which a crop or a shift changes most."""
_POOLING = resampling(GREY_PX, _CELLS) * TAPER
_MIRRORED_DIRECTIONS = [4, 3, 2, 1, 0, 7, 6, 5]
_EDGE_PLACES = np.arange(_EDGE_VALUES).reshape(_DIRECTIONS, _CELLS, _CELLS)
_MIRROR = _EDGE_PLACES[_MIRRORED_DIRECTIONS, :, ::-1].ravel()


@dataclass(frozen=True)
class Projection:
    """Centres vectors and maps them to fewer dimensions, at unit length."""

    mean: Vectors
    matrix: Vectors

    def __call__(self, vectors: Vectors) -> Vectors:
        return unit(self.unscaled(vectors))

    def unscaled(self, vectors: Vectors) -> Vectors:
        return (vectors - self.mean) @ self.matrix

    @classmethod
    def whitening(cls, edges: Vectors, rows: NDArray[Any]) -> Self:
        """Weigh up what is rare in this dataset, so that only a copy comes close to an image."""
        sample = edges[spread(rows, MOST_FITTED // 2)]
        sample = np.concatenate([sample, mirrored(sample)]).astype(float)
        weight = len(rows) / (len(rows) + _PRIOR_IMAGES)
        mean = weight * sample.mean(axis=0) + (1 - weight) * 0.6 / np.sqrt(_EDGE_VALUES)
        covariance = weight * (sample - mean).T @ (sample - mean) / len(sample)
        prior = (1 - weight) * _PRIOR_VARIANCE * np.eye(_EDGE_VALUES)
        variances, axes = np.linalg.eigh(covariance + prior)
        matrix = (axes / np.sqrt(variances))[:, -_COPY_DIMENSIONS:]
        return cls(mean.astype(np.float32), matrix.astype(np.float32))

    @classmethod
    def principal(cls, sample: Vectors) -> Self:
        """Keep the main directions, and even out their sizes by half."""
        mean, largest = sample.mean(axis=0), slice(None, -_LOOK_DIMENSIONS - 1, -1)
        variances, axes = np.linalg.eigh(((sample - mean).T @ (sample - mean)).astype(float))
        variances, axes = variances[largest], axes[:, largest]
        floor = variances.mean() * (0.05 + 50 / len(sample)) + 1e-12
        return cls(mean, (axes / (variances.clip(0) + floor) ** 0.25).astype(np.float32))


def edges(grey: NDArray[Any]) -> Vectors:
    """Return how much slope there is in each of eight directions, in each cell of a grid."""
    down, right = np.gradient(grey.astype(np.float32), axis=(1, 2))
    # Each slope is a sum of its two nearest directions, which takes no trigonometry.
    across, along = np.abs(right), np.abs(down)
    diagonal = np.minimum(across, along)
    across, along, diagonal = across - diagonal, along - diagonal, diagonal * np.float32(2**0.5)
    is_right, is_down = right > 0, down > 0
    rightward = diagonal * is_right
    leftward = diagonal - rightward
    east, south = across * is_right, along * is_down
    south_east, south_west = rightward * is_down, leftward * is_down
    lower = (east, south_east, south, south_west)
    upper = (across - east, leftward - south_west, along - south, rightward - south_east)
    cells = np.stack([_POOLING @ each @ _POOLING.T for each in (*lower, *upper)], axis=1)
    amounts = cells.reshape(len(grey), -1)
    shares = amounts / (amounts.sum(axis=1, keepdims=True) + 1e-6)
    return np.asarray(np.sqrt(shares + _FAINT) - _FAINT**0.5)


def mirrored(edge_vectors: Vectors) -> Vectors:
    """Return the edges that the images would have in a mirror."""
    return edge_vectors[:, _MIRROR]


def appearance(records: Records, edge_vectors: Vectors) -> Vectors:
    """Return what an image looks like overall: its edges, its shading and its colours."""
    count = len(records)
    colour = records["colour"].astype(np.float32) / 255
    shading = colour.mean(axis=3)
    tint = (colour - shading[..., None]).reshape(count, 4, 2, 4, 2, 3).mean(axis=(2, 4))
    levels = np.sqrt(records["levels"].astype(np.float32).reshape(count, 3, 8, -1).sum(axis=3))
    parts = (edge_vectors, 0.2 * shading, 0.7 * tint, 0.2 * levels)
    return np.concatenate([each.reshape(count, -1) for each in parts], axis=1)


def in_chunks(
    work: Callable[[slice], NDArray[Any]],
    count: int,
    size: int = _IMAGES_AT_ONCE,
    task: str = "Describing images",
) -> NDArray[Any]:
    """Join work's results for slices that are small enough for the processor's cache."""
    slices = [slice(start, start + size) for start in range(0, max(count, 1), size)]
    joined = np.empty(0)
    with reporting(task, count, " images") as report:
        results = in_order(ThreadPoolExecutor(WORKERS), work, slices)
        for some, result in zip(slices, results, strict=True):
            if not some.start:
                joined = np.empty((count, *result.shape[1:]), result.dtype)
            joined[some] = result
            report(min(some.stop, count))
    return joined


def spread(rows: NDArray[Any], most: int) -> NDArray[Any]:
    """Return at most so many rows, the same ones every time."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.RandomState(0).permutation(len(rows))[:most])]


def unit(vectors: Vectors) -> Vectors:
    lengths = np.sqrt(np.vecdot(vectors, vectors))
    return np.asarray(vectors / (lengths[..., None] + 1e-12), np.float32)
