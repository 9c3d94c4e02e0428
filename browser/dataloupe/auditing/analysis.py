"""The stages between a dataset's pixels and its audit, each worked out once, when needed."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from dataloupe.auditing import features
from dataloupe.auditing.embeddings import checked_embeddings
from dataloupe.auditing.features import Projection, Vectors, in_chunks
from dataloupe.auditing.layout import lay_out
from dataloupe.auditing.neighbours import Neighbours, Searcher
from dataloupe.auditing.pretrained import embed
from dataloupe.scanning.records import Records, are_readable
from dataloupe.scanning.survey import Survey
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError

T = TypeVar("T")

TRAINING_SPLITS = ("train", "training", "extra")
_NEIGHBOURS = 40


@dataclass(frozen=True, eq=False)
class Settings:
    """The options of `dataloupe.audit`."""

    model: str | None = None
    embeddings: Any = None
    train_splits: str | Sequence[str] | None = None
    duplicate_threshold: float | None = None
    label_threshold: float | None = None
    scheduler: Any = None


class Analysis:
    """Any thread may ask for a stage. A pickled copy starts afresh."""

    def __init__(self, dataset: Dataset, settings: Settings | None = None) -> None:
        self.dataset, self.settings = dataset, settings or Settings()
        self.train_splits = _train_splits(dataset, self.settings.train_splits)
        _check(self.settings)
        given = self.settings.embeddings
        self._embeddings = None if given is None else checked_embeddings(given, len(dataset))
        self._done: dict[str, Any] = {}
        self._lengths = np.empty(0, np.float32)
        self._lock = threading.RLock()

    def ready(self, stage: str) -> Any:
        """Return a stage's result if it has been worked out, or else None."""
        return self._done.get(stage)

    @property
    def feature_name(self) -> str:
        if self.settings.model:
            return self.settings.model
        return "model-free features" if self._embeddings is None else "your embeddings"

    def survey(self) -> Survey:
        return self._once("survey", lambda: Survey(self.dataset, self.settings.scheduler))

    def records(self) -> Records:
        return self.survey().records

    def edges(self) -> NDArray[np.float16]:
        return self._once("edges", self._find_edges)

    def vectors(self) -> Vectors:
        """Return unit vectors that lie close for look-alikes, and 0 for unreadable images."""
        return self._once("vectors", self._find_vectors)

    def lengths(self) -> NDArray[np.float32]:
        """Return how far each sample is from the average, which `vectors` leaves out."""
        self.vectors()
        return self._lengths

    def neighbours(self) -> Neighbours:
        """Return each sample's nearest others. An unreadable one neither has nor is any."""
        return self._once("neighbours", self._find_neighbours)

    def likeness_to(self, row: int) -> NDArray[np.float32]:
        likeness: NDArray[np.float32] = self.vectors() @ self.vectors()[row]
        likeness[row] = 2  # it leads, even among its exact copies
        return likeness

    def places(self) -> NDArray[np.float32]:
        """Return each sample's x and y on the map, from 0 to 1."""
        return self._once("places", lambda: lay_out(self.vectors(), self.neighbours().rows))

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: value for name, value in vars(self).items() if name not in ("_lock", "_done")}
        return kept | {"settings": replace(self.settings, scheduler=None)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock(), _done={})

    def _once(self, stage: str, work: Callable[[], T]) -> T:
        if stage not in self._done:
            with self._lock:
                if stage not in self._done:
                    self._done[stage] = work()
        result: T = self._done[stage]
        return result

    def _find_edges(self) -> NDArray[np.float16]:
        survey, rows = self.survey(), np.arange(len(self.dataset))

        def describe(some: slice) -> NDArray[np.float16]:
            return features.edges(survey.grey(rows[some])).astype(np.float16)

        return in_chunks(describe, len(rows))

    def _find_vectors(self) -> Vectors:
        records, given = self.records(), self._embeddings
        is_readable = are_readable(records)
        if self.settings.model:
            given = embed(self.dataset, self.settings.model, float(np.median(records["width"])))
        edges = self.edges() if given is None else given

        def describe(rows: Any) -> Vectors:
            return features.appearance(records[rows], edges[rows]) if given is None else given[rows]

        fitted = np.flatnonzero(is_readable) if is_readable.any() else np.arange(len(records))
        project = Projection.principal(describe(features.spread(fitted, features.MOST_FITTED)))
        vectors = in_chunks(lambda some: project.unscaled(describe(some)), len(records), 2048)
        vectors[~is_readable] = 0
        self._lengths = np.sqrt(np.vecdot(vectors, vectors))
        vectors /= self._lengths[:, None] + np.float32(1e-12)
        return vectors

    def _find_neighbours(self) -> Neighbours:
        vectors, rows = self.vectors(), np.flatnonzero(are_readable(self.records()))
        if len(rows) == len(vectors):
            return _nearest_others(vectors)
        found = Neighbours.none(len(vectors), _NEIGHBOURS)
        if len(rows):
            near = _nearest_others(vectors[rows])
            found.likeness[rows] = near.likeness
            found.rows[rows] = np.append(rows, -1)[near.rows]
        return found


def _nearest_others(vectors: Vectors) -> Neighbours:
    return Searcher(vectors, probes=8).around_each(_NEIGHBOURS, "Finding neighbours")


def _train_splits(dataset: Dataset, given: str | Sequence[str] | None) -> tuple[str, ...]:
    if given is None:
        return tuple(name for name in dataset.splits if name in TRAINING_SPLITS)
    names = given.split(",") if isinstance(given, str) else given
    return dataset.split(*(name.strip() for name in names)).splits


def _check(settings: Settings) -> None:
    for name in ("duplicate_threshold", "label_threshold"):
        value = getattr(settings, name)
        if value is not None and not (isinstance(value, int | float) and 0 < value <= 1):
            raise DatasetError(f"{name} must be a number above 0 and up to 1, not {value!r}.")
    if settings.model and settings.embeddings is not None:
        raise DatasetError("Pass a model or embeddings, but not both.")
    if settings.model and settings.scheduler is not None:
        raise DatasetError("A model runs on this machine alone. With scheduler=, pass embeddings=.")
