"""Answers queries about one dataset. Every visitor shares it, and none can change it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from typing import Any

import numpy as np
import pandas as pd

from dataloupe.facets import Counts, Facet, Mask, facets_of
from dataloupe.jobs import Job
from dataloupe.query import UNLABELLED, Query
from dataloupe.ranges import in_range, is_ordered
from dataloupe.stats.pixels import MEASURES, PixelStats, pixel_stats
from dataloupe.thumbnails import Thumbnails
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.images import Rows
from dataloupe_loaders.wording import abridged


@dataclass(frozen=True, eq=False)
class Result:
    query: Query
    rows: Rows
    """The matching samples, in order."""
    masks: dict[str | None, Mask]
    """What each filter lets through, by column. The search is under None."""
    is_waiting: bool = False
    """Whether it is provisional, as the query needs measures that are still being taken."""

    def counts(self, facet: Facet) -> Counts:
        """Count under every filter but the facet's own, so that its other bars stay in view."""
        mask = _all(mask for name, mask in self.masks.items() if name != facet.name)
        return facet.counts_beside(mask, self.query.values(facet.name))

    def position(self, row: int | None) -> int | None:
        if row is None:
            return None
        found = np.flatnonzero(self.rows == row)
        return int(found[0]) if len(found) else None


class Index:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.table = dataset.table
        self.facets = facets_of(dataset)
        self.thumbnails = Thumbnails(dataset)
        self.pixel_stats: Job[PixelStats] = Job(lambda: pixel_stats(dataset))
        self.check = Job(dataset.check)
        self._order = lru_cache(maxsize=4)(self._sorted_rows)
        self._search = lru_cache(maxsize=4)(self._search_mask)

    @property
    def sortable(self) -> list[str]:
        """Every column, including the measures that come with the pixel statistics."""
        return list(dict.fromkeys([*self.table.columns, *MEASURES]))

    def column(self, name: str) -> "pd.Series[Any] | None":
        """Return a column, or None for a measure that has not been taken yet."""
        if name in self.table:
            return self.table[name]
        stats = self.pixel_stats.result
        return None if stats is None else stats.measures[name]

    def unknown_columns(self, query: Query) -> list[str]:
        known = {*self.sortable, *self.facets}
        unknown = [column for column, _ in query.filters if column not in known]
        if query.sort_column is not None and query.sort_column not in self.sortable:
            unknown.append(query.sort_column)
        return unknown

    def _check(self, query: Query) -> None:
        """Refuse a typed query that names what is not there, rather than match nothing."""
        if unknown := self.unknown_columns(query):
            columns = ", ".join(dict.fromkeys([*self.sortable, *self.facets]))
            raise DatasetError(f"No column {unknown[0]!r}. The columns are {columns}.")
        for name, values in query.filters:
            facet = self.facets.get(name)
            if facet and (strangers := [value for value in values if not facet.accepts(value)]):
                known = abridged(facet.categories, 20)
                raise DatasetError(f"No {name} {strangers[0]!r}. There are {known}.")

    def without_unknown(self, query: Query) -> Query:
        unknown = self.unknown_columns(query)
        sort = None if query.sort_column in unknown else query.sort
        return replace(query.where(dict.fromkeys(unknown, ())), sort=sort)

    def _awaits_measures(self, query: Query) -> bool:
        named = {query.sort_column, *dict(query.filters)}
        return any(self.column(name) is None for name in MEASURES if name in named)

    def select(self, query: Query) -> Result:
        """Run a query. Until the measures are taken, they sort nothing and match nothing."""
        if self._awaits_measures(query):
            self.pixel_stats.start()
            if not self._awaits_measures(unsorted := replace(query, sort=None)):
                return replace(self.select(unsorted), is_waiting=True)
            nothing = np.zeros(len(self.table), bool)
            return Result(query, np.flatnonzero(nothing), {None: nothing}, is_waiting=True)
        masks: dict[str | None, Mask] = {
            name: self._mask(name, values) for name, values in query.filters
        }
        if query.search.strip():
            masks[None] = self._search(query.search.strip())
        mask = _all(masks.values())
        if mask is not None and query.sort is None and query.shuffle is None:
            return Result(query, np.flatnonzero(mask), masks)
        order = self._order(query.sort, query.shuffle)
        return Result(query, order if mask is None else order[mask[order]], masks)

    def select_now(self, query: Query) -> Result:
        """Check and run a query for a script, which waits for measures where a page would poll."""
        self._check(query)
        if self._awaits_measures(query) and self.pixel_stats.wait() is None:
            raise DatasetError(str(self.pixel_stats.error))
        return self.select(query)

    def _mask(self, name: str, values: Sequence[str]) -> Mask:
        if name in self.facets:
            return self.facets[name].mask(values)
        column = self.column(name)
        assert column is not None
        if is_ordered(column):
            matches = reduce(np.logical_or, (in_range(column, value) for value in values))
        else:
            matches = column.isin(values).to_numpy()
        return matches | column.isna().to_numpy() if UNLABELLED in values else matches

    def _search_mask(self, text: str) -> Mask:
        mask = np.zeros(len(self.table), bool)
        for name, column in self.table.items():
            if isinstance(column.dtype, pd.CategoricalDtype) and name != "split":
                facet = self.facets[str(name)]
                mask |= facet.mask([c for c in facet.categories if text.lower() in c.lower()])
            elif isinstance(column.dtype, pd.StringDtype):
                mask |= column.str.contains(text, case=False, regex=False).to_numpy(bool)
        return mask

    def _sorted_rows(self, sort: str | None, seed: int | None) -> Rows:
        rows = np.arange(len(self.table))
        if seed is not None:
            # The legacy generator is frozen, so a shared link keeps its order in any NumPy.
            rows = np.random.RandomState(seed % 2**32).permutation(len(rows))
        if sort is None:
            return rows
        column = self.column(sort.removeprefix("-"))
        assert column is not None
        ordered = column.take(rows).sort_values(ascending=not sort.startswith("-"), kind="stable")
        return ordered.index.to_numpy(np.intp)


def _all(masks: Iterable[Mask]) -> Mask | None:
    present = list(masks)
    return reduce(np.logical_and, present) if present else None
