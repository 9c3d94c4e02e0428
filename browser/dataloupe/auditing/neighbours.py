"""Nearest neighbours by cosine, from Faiss: exact on small sets, by cluster on large ones."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dataloupe.auditing.features import Vectors, spread
from dataloupe_loaders.progress import reporting

_MOST_EXACT_PAIRS = 600_000_000
_QUERIES_AT_ONCE = 2**15


class Neighbours(NamedTuple):
    likeness: NDArray[np.float32]
    """Query × rank, falling."""
    rows: NDArray[np.int64]
    """-1 where there are too few."""


class Searcher:
    def __init__(self, vectors: Vectors, probes: int = 12) -> None:
        self._probes = probes
        """How many clusters each query searches."""
        self._vectors = np.ascontiguousarray(vectors)
        self._clusters: tuple[Vectors, list[Any]] | None = None

    @staticmethod
    def is_exact(queries: int, vectors: int) -> bool:
        return queries * vectors <= _MOST_EXACT_PAIRS

    def nearest(self, queries: Vectors, count: int, task: str) -> Neighbours:
        is_exact = self.is_exact(len(queries), len(self._vectors))
        found = []
        with reporting(task, len(queries), " images") as report:
            for start in range(0, len(queries), _QUERIES_AT_ONCE):
                some = np.ascontiguousarray(queries[start : start + _QUERIES_AT_ONCE])
                found.append(
                    _exact(some, self._vectors, count) if is_exact else self._probed(some, count)
                )
                report(start + len(some))
        likeness, rows = map(np.concatenate, zip(*found, strict=True))
        return Neighbours(np.where(rows < 0, 0, likeness), rows)

    def around_each(self, count: int, task: str) -> Neighbours:
        """Return each vector's nearest others."""
        likeness, rows = self.nearest(self._vectors, count + 1, task)
        order = np.argsort(rows == np.arange(len(rows))[:, None], axis=1, kind="stable")[:, :count]
        return Neighbours(
            np.take_along_axis(likeness, order, 1), np.take_along_axis(rows, order, 1)
        )

    def _probed(self, queries: Vectors, count: int) -> tuple[Any, Any]:
        """Search each cluster with all the queries near it: one matrix product beats many scans."""
        import faiss

        centres, members = self._clusters = self._clusters or _clustered(self._vectors)
        askers = _by_cluster(_exact(queries, centres, self._probes)[1], len(centres))
        best = faiss.ResultHeap(len(queries), count, keep_max=True)
        for own, asking in zip(members, askers, strict=True):
            if len(own) and len(asking):
                likeness, places = _exact(queries[asking], self._vectors[own], min(count, len(own)))
                best.add_result_subset(asking, likeness, own[places])
        best.finalize()
        return best.D, best.I


def _exact(queries: Vectors, vectors: Vectors, count: int) -> tuple[Any, Any]:
    import faiss

    likeness, rows = faiss.knn(queries, vectors, count, faiss.METRIC_INNER_PRODUCT)
    return likeness, rows


def _clustered(vectors: Vectors) -> tuple[Vectors, list[Any]]:
    import faiss

    count = math.isqrt(len(vectors))
    means = faiss.Kmeans(
        vectors.shape[1], count, niter=8, spherical=True, min_points_per_centroid=1
    )
    means.train(spread(vectors, 64 * count))
    return means.centroids, _by_cluster(_exact(vectors, means.centroids, 1)[1], count)


def _by_cluster(nearest: NDArray[Any], count: int) -> list[Any]:
    order = np.argsort(nearest, axis=None, kind="stable")
    ends = np.bincount(nearest.ravel(), minlength=count).cumsum()
    return np.split(order // nearest.shape[1], ends[:-1])
