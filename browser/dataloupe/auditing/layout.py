"""A 2-D map in which each sample lies among its neighbours.

It is the negative sampling of LargeVis and UMAP, a whole round at a time in NumPy. The libraries
for those take longer to compile or to run than a map of 70,000 samples may take.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dataloupe.auditing.features import Vectors
from dataloupe_loaders.progress import reporting

_NEIGHBOURS = 12
_ROUNDS, _FEWEST_ROUNDS = 500, 150
_POINT_ROUNDS = 35_000_000
_PUSHES = 5


def lay_out(vectors: Vectors, neighbours: NDArray[Any]) -> NDArray[np.float32]:
    """Return x and y in 0..1, the same on every run. Points are complex numbers meanwhile."""
    count, random = len(vectors), np.random.RandomState(0)
    near = neighbours[:, :_NEIGHBOURS]
    near = np.where(near < 0, np.arange(count)[:, None], near).T.copy()
    start = np.pad(vectors[:, :2], ((0, 0), (0, 2)))[:, :2]
    start = start / (start.std() + 1e-9) * 3 + random.normal(0, 0.01, start.shape)
    points = (start @ [1, 1j]).astype(np.complex64)
    rounds = min(max(_POINT_ROUNDS // count, _FEWEST_ROUNDS), _ROUNDS)
    with reporting("Laying out the map", rounds, " rounds") as report:
        for done in range(rounds):
            rate = np.float32(1 - done / rounds)
            for partners in near[random.randint(len(near), size=2)]:
                pull = _pull(points[partners] - points)
                points += rate * pull
                np.subtract.at(points, partners, rate * pull / 2)
            # Rolling one shuffled copy pairs every point with strangers, without random reads.
            strangers = points[random.permutation(count)]
            for shift in random.randint(count, size=_PUSHES * (1 + (done > rounds // 4))):
                points += rate * _push(points - np.roll(strangers, shift))
            report(done + 1)
    flat = np.column_stack([points.real, points.imag])
    flat -= (flat.min(axis=0) + flat.max(axis=0)) / 2
    return np.asarray(flat / (2 * np.abs(flat).max() + 1e-9) + 0.5, np.float32)


def _pull(offsets: Any) -> Any:
    squared = offsets.real**2 + offsets.imag**2
    return offsets * (0.8 / (1 + squared))


def _push(offsets: Any) -> Any:
    squared = offsets.real**2 + offsets.imag**2
    return offsets * (1 / ((0.05 + squared) * (1 + squared)))
