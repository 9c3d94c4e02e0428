"""Nearest neighbours by cosine, with Faiss: exact on small sets, by cluster on large ones."""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dataloupe.auditing.features import Vectors, in_chunks, spread
from dataloupe.jobs import in_order
from dataloupe_loaders.images import WORKERS, Rows
from dataloupe_loaders.progress import reporting

_MOST_EXACT_PAIRS = 600_000_000
_QUERIES_AT_ONCE = 2**14
_BLOCK = 1024
"""Likenesses are worked out for this many queries at a time, which keeps them in the cache."""


class Neighbours(NamedTuple):
    likeness: NDArray[np.float32]
    """Query × rank, falling."""
    rows: NDArray[np.int32]
    """-1 where there are too few."""

    @classmethod
    def none(cls, queries: int, ranks: int) -> Self:
        return cls(np.zeros((queries, ranks), np.float32), np.full((queries, ranks), -1, np.int32))


class Searcher:
    def __init__(self, vectors: Vectors, probes: int = 12) -> None:
        self._probes = probes
        """How many clusters each query searches."""
        self._vectors = vectors

    @staticmethod
    def is_exact(queries: int, vectors: int) -> bool:
        return queries * vectors <= _MOST_EXACT_PAIRS

    def nearest(
        self, queries: Callable[[Rows], Vectors], total: int, count: int, task: str
    ) -> Neighbours:
        """Search for so many queries, which are made a few at a time."""

        def work(rows: Rows) -> tuple[Any, Any]:
            return self._best(queries(rows), count, total)

        return self._search(work, total, count, task)

    def around_each(self, count: int, task: str) -> Neighbours:
        """Return each vector's nearest others."""

        def work(rows: Rows) -> tuple[Any, Any]:
            likeness, found = self._best(self._vectors[rows], count + 1, len(self._vectors))
            order = np.argsort(found == rows[:, None], axis=1, kind="stable")[:, :count]
            return np.take_along_axis(likeness, order, 1), np.take_along_axis(found, order, 1)

        return self._search(work, len(self._vectors), count, task)

    def _search(
        self, work: Callable[[Rows], tuple[Any, Any]], total: int, count: int, task: str
    ) -> Neighbours:
        is_exact = self.is_exact(total, len(self._vectors))
        order = np.arange(total)
        if not is_exact:
            # Queries that lie together ask the same clusters, which makes for larger products.
            _, members = self._clusters  # made here, before the threads all want them
            order = np.concatenate(members) if total == len(self._vectors) else order
        at_once = _BLOCK if is_exact else _QUERIES_AT_ONCE
        batches = np.array_split(order, math.ceil(total / at_once))
        found, done = Neighbours.none(total, count), 0
        with reporting(task, total, " images") as report:
            results = in_order(ThreadPoolExecutor(WORKERS), work, batches)
            for rows, (likeness, partners) in zip(batches, results, strict=True):
                found.likeness[rows] = np.where(partners < 0, 0, likeness)
                found.rows[rows] = partners
                report(done := done + len(rows))
        return found

    def _best(self, queries: Vectors, count: int, total: int) -> tuple[Any, Any]:
        if self.is_exact(total, len(self._vectors)):
            return _exact(queries, self._vectors, count)
        centres, members = self._clusters
        askers = _by_cluster(_exact(queries, centres, self._probes)[1], len(centres))
        return _among(queries, self._vectors, count, zip(askers, members, strict=True))

    @cached_property
    def _clusters(self) -> tuple[Vectors, list[Rows]]:
        """The centre of each cluster, and its members."""
        import faiss

        vectors, count = self._vectors, math.isqrt(len(self._vectors))
        means = faiss.Kmeans(
            vectors.shape[1], count, niter=8, spherical=True, min_points_per_centroid=1
        )
        means.train(np.ascontiguousarray(spread(vectors, 64 * count)))
        centres = means.centroids
        homes = in_chunks(lambda some: (vectors[some] @ centres.T).argmax(1), len(vectors), _BLOCK)
        return centres, _by_cluster(homes[:, None], count)


def _exact(queries: Vectors, vectors: Vectors, count: int) -> tuple[Any, Any]:
    blocks = np.array_split(np.arange(len(vectors)), math.ceil(len(vectors) / _BLOCK))
    return _among(queries, vectors, count, ((np.arange(len(queries)), own) for own in blocks))


def _among(
    queries: Vectors, vectors: Vectors, count: int, meetings: Iterable[tuple[Rows, Rows]]
) -> tuple[Any, Any]:
    """Compare some queries with some vectors in each meeting, and keep each query's best."""
    import faiss

    faiss.omp_set_num_threads(1)  # for this thread, of which there is one on each core
    best = faiss.ResultHeap(len(queries), count, keep_max=True)
    for asking, own in meetings:
        if not (len(asking) and len(own)):
            continue
        candidates = vectors[own].T
        for start in range(0, len(asking), _BLOCK):
            some = asking[start : start + _BLOCK]
            best.add_result_subset(some, queries[some] @ candidates, own)
    best.finalize()
    return best.D, best.I


def _by_cluster(nearest: NDArray[Any], count: int) -> list[Rows]:
    """Turn a row of clusters for each vector into the vectors for each cluster."""
    order = np.argsort(nearest, axis=None, kind="stable")
    ends = np.bincount(nearest.ravel(), minlength=count).cumsum()
    return np.split(order // nearest.shape[1], ends[:-1])
