"""Answers queries about one dataset. Every visitor shares it, and none can change it."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from cachetools import LRUCache

from dataloupe import audit_columns
from dataloupe.auditing import Audited
from dataloupe.auditing.analysis import Analysis, Settings
from dataloupe.auditing.report import Report, make_report
from dataloupe.facets import LENGTH, Facet, Mask, facets_of
from dataloupe.jobs import Job
from dataloupe.lasso import inside
from dataloupe.predicting import attach
from dataloupe.predicting.scoring import CONFUSIONS, CORRECT, EDITS, has_predictions, scored
from dataloupe.query import Query
from dataloupe.reviewing import Review
from dataloupe.reviewing.verdicts import DECIDED_COLUMNS, REVIEW, Standing, marked
from dataloupe.selecting import Result, all_of, column_mask, ordered_rows, search_mask
from dataloupe.stats.pixels import MEASURES, PixelStats, pixel_stats
from dataloupe.thumbnails import Thumbnails
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.images import Rows
from dataloupe_loaders.wording import abridged

T = TypeVar("T")

LASSO = "lasso"
_MOST_SORTED_AT_ONCE = 300_000
"""With more samples, sorting and searching would hold up the page, and so become jobs."""
_MOST_KEPT_ROWS = 20_000_000
_DECIDED = {"label", *DECIDED_COLUMNS, CORRECT, "loss", EDITS, CONFUSIONS}
"""The columns that a decision can change."""
_AUDITED = {*audit_columns.VERDICTS, *audit_columns.MEASURES}


class Index:
    def __init__(self, dataset: Dataset, settings: Settings | None = None) -> None:
        report = dataset.report if isinstance(dataset, Audited) else None
        self.analysis = analysis = report.analysis if report else Analysis(dataset, settings)
        self.thumbnails = Thumbnails(dataset)
        self.check = Job(dataset.check)
        self.pixel_stats: Job[PixelStats] = Job(partial(_stats, analysis, dataset, slice(None)))
        self.vectors, self.places = Job(analysis.vectors), Job(analysis.places)
        self.audit = Job(self._run_audit)
        self.audit.result = report
        self._base = report.dataset if report else dataset
        """With the columns of the audit and of attachments, but not yet the decisions."""
        self.review, self.standing = Review(self._base), Standing(len(dataset))
        self._changes, self._changing = 0, threading.RLock()
        self._held: Dataset | None = None
        self.facets: dict[str, Facet] = {}
        self._sharing = threading.Lock()
        self._hold()

    @property
    def stage(self) -> int:
        """A number that rises whenever long work has made something new available."""
        done = (
            self.pixel_stats.result,
            self.audit.result,
            self.places.result,
            self.analysis.ready("vectors"),
        )
        return self._changes * 5 + sum(each is not None for each in done)

    @property
    def sortable(self) -> list[str]:
        """Every column, including the measures that come with the pixel statistics."""
        return list(dict.fromkeys([*self.table.columns, *MEASURES]))

    @property
    def colourable(self) -> list[str]:
        """The columns that fall into categories or ranges, with the most telling first."""
        typed: pd.DataFrame = self.table.select_dtypes(exclude="str").dropna(axis=1, how="all")
        others = [*typed.columns, *[LENGTH] * (LENGTH in self.facets)]
        return sorted(others, key=lambda name: name not in ("label", LENGTH))

    @property
    def is_behind(self) -> bool:
        """Whether the store has decisions that the table lacks."""
        return self.review.revision != self.standing.revision

    @property
    def clean(self) -> Dataset:
        """Every sample with its new label and tags, without what an audit or a model added."""
        return marked(self.review.dataset, self.standing, with_states=False)

    def sync(self) -> None:
        """Take up the decisions that anyone has made since."""
        if self.is_behind:
            self._hold()

    def attach(self, data: Any, **options: Any) -> tuple[str, ...]:
        """Add predictions or other columns, and return what there is to say of the join."""
        with self._changing:
            known = len(self._base.about.notes)
            self._base = attach(self._base, data, **options)
            if self._base.about.probabilities is not self.analysis.dataset.about.probabilities:
                self.audit = Job(self._run_audit)  # which ranks labels better with them
            self.analysis.dataset = self._base
            self._hold()
            return self._base.about.notes[known:]

    def column(self, name: str) -> "pd.Series[Any] | None":
        """Return a column, or None for one that has not been worked out yet."""
        if name in self.table:
            return self.table[name]
        stats = self.pixel_stats.result
        return stats.measures[name] if stats and name in MEASURES else None

    def unknown_columns(self, query: Query) -> list[str]:
        columns = {*self.sortable, *_AUDITED}
        unknown = [name for name, _ in query.filters if name not in {*columns, *self.facets, LASSO}]
        if query.sort_column is not None and query.sort_column not in columns:
            unknown.append(query.sort_column)
        return unknown

    def without_unknown(self, query: Query) -> Query:
        unknown = self.unknown_columns(query)
        sort = None if query.sort_column in unknown else query.sort
        like = query.like if query.like and (self.table["id"] == query.like).any() else None
        return replace(query.where(dict.fromkeys(unknown, ())), sort=sort, like=like)

    def select(self, query: Query) -> Result:
        """Run a query. What is still being worked out sorts nothing and matches nothing."""
        if job := self._awaited(query):
            job.start()
            if not self._awaited(unsorted := replace(query, sort=None, shuffle=None, like=None)):
                return replace(self.select(unsorted), awaited=job)
            nothing = np.zeros(len(self.table), bool)
            return Result(query, np.flatnonzero(nothing), {None: nothing}, job)
        masks: dict[str | None, Mask] = {
            name: self._mask(name, values) for name, values in query.filters
        }
        if len(self.standing.excluded) and REVIEW not in masks:
            # Filtering by that column is how to see the excluded.
            masks[REVIEW] = self.standing.is_kept
        if query.search.strip():
            masks[None] = self._search(query).now()
        mask = all_of(masks.values())
        if mask is not None and not query.is_ordered:
            return Result(query, np.flatnonzero(mask), masks)
        order = self._order(query).now()
        return Result(query, order if mask is None else order[mask[order]], masks)

    def hidden_count(self, query: Query) -> int:
        """Count the samples that a query would match, had they not been excluded."""
        if not len(self.standing.excluded) or query.values(REVIEW):
            return 0
        masks = self.select(query).masks | {REVIEW: ~self.standing.is_kept}
        return int(np.count_nonzero(reduce(np.logical_and, masks.values())))

    def select_now(self, query: Query) -> Result:
        """Check and run a query for a script, which waits for long work where a page would poll."""
        self._check(query)
        while job := self._awaited(query):
            if job.wait() is None:
                raise DatasetError(job.error or "The work that this needs was cancelled.")
        return self.select(query)

    def _hold(self) -> None:
        with self._changing:
            standing = self.review.standing()
            dataset, is_changed = marked(self._base, standing), len(standing.decided) > 0
            dataset = scored(dataset) if is_changed and has_predictions(dataset) else dataset
            self.kept_stats = self.pixel_stats
            """The statistics of the samples that are not excluded, under their new labels."""
            if is_changed:
                self.kept_stats = Job(partial(_stats, self.analysis, dataset, standing.is_kept))
            if self._held is not self._base:
                self._held, self.facets = self._base, {}
                kept_orders = _MOST_KEPT_ROWS // (len(dataset) + 10**6) + 2
                self._jobs = LRUCache[object, Job[Any]](kept_orders)
            same = {name: facet for name, facet in self.facets.items() if name not in _DECIDED}
            self.facets = facets_of(dataset, same)
            self.dataset, self.table, self.standing = dataset, dataset.table, standing
            self._changes += 1

    def _run_audit(self) -> Report:
        report = make_report(self.analysis)
        with self._changing:
            added = report.dataset.table
            self._base = self._base.with_columns({n: added[n] for n in added if n in _AUDITED})
            self._hold()
        return report

    def _check(self, query: Query) -> None:
        """Refuse a typed query that names what is not there, rather than match nothing."""
        if unknown := self.unknown_columns(query):
            columns = ", ".join(dict.fromkeys([*self.sortable, *self.facets]))
            raise DatasetError(f"No column {unknown[0]!r}. The columns are {columns}.")
        if self.without_unknown(query).like != query.like:
            raise DatasetError(f"No sample has the id {query.like!r}.")
        for name, values in query.filters:
            facet = self.facets.get(name)
            if facet and (strangers := [value for value in values if not facet.accepts(value)]):
                known = abridged(facet.categories, 20)
                raise DatasetError(f"No {name} {strangers[0]!r}. There are {known}.")

    def _awaited(self, query: Query) -> Job[Any] | None:
        named = {query.sort_column, *dict(query.filters)} - {None, *self.table.columns}
        if LASSO in named and self.places.result is None:
            return self.places
        if named & (_AUDITED - {*MEASURES}):
            return self.audit
        if named & {*MEASURES} and self.pixel_stats.result is None:
            return self.pixel_stats
        if query.like and self.analysis.ready("vectors") is None:
            return self.vectors
        if len(self.table) <= _MOST_SORTED_AT_ONCE:
            return None
        slow: list[Job[Any]] = [self._search(query)] if query.search.strip() else []
        slow += [self._order(query)] if query.is_ordered else []
        return next((job for job in slow if job.result is None), None)

    def _search(self, query: Query) -> Job[Mask]:
        text = query.search.strip()
        return self._shared(
            (text, self._changes), partial(search_mask, self.table, self.facets, text)
        )

    def _order(self, query: Query) -> Job[Rows]:
        how = query.sort, query.shuffle, query.like
        version = self._changes if query.sort_column in _DECIDED else None
        return self._shared((*how, version), partial(self._ordered_rows, query))

    def _shared(self, key: object, work: Callable[[], T]) -> Job[T]:
        with self._sharing:
            job: Job[T] = self._jobs.setdefault(key, Job(work))
            return job

    def _mask(self, name: str, values: Sequence[str]) -> Mask:
        if name in self.facets:
            return self.facets[name].mask(values)
        if (column := self.column(name)) is None:
            return inside(self.analysis.places(), values[-1])
        return column_mask(column, values)

    def _ordered_rows(self, query: Query) -> Rows:
        if query.like is not None:
            likeness = self.analysis.likeness_to(self.dataset.position(query.like))
            return np.argsort(-likeness, kind="stable")
        column = self.column(query.sort_column) if query.sort_column else None
        return ordered_rows(len(self.table), column, query)


def _stats(analysis: Analysis, dataset: Dataset, kept: Mask | slice) -> PixelStats:
    """Sum up the audit's records if it has them already."""
    survey, rows = analysis.ready("survey"), dataset.positions(kept)
    return pixel_stats(dataset[kept], survey and (lambda some: survey.whole(rows[some])))
