"""The steps of a query: a mask for each filter, an order, and the result that they give."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from dataloupe.facets import Counts, Facet, Mask
from dataloupe.jobs import Job
from dataloupe.query import UNLABELLED, Query
from dataloupe.ranges import in_range, is_ordered
from dataloupe_loaders.images import Rows

_MOST_RANGES = 100
_UNSEARCHED = ("split", "leak_of")


@dataclass(frozen=True, eq=False)
class Result:
    query: Query
    rows: Rows
    """The matching samples, in order."""
    masks: dict[str | None, Mask]
    """What each filter lets through, by column. The search is under None."""
    awaited: Job[Any] | None = None
    """The work that the query still needs. Until it is done, the result is provisional."""

    def counts(self, facet: Facet) -> Counts:
        """Count under every filter but the facet's own, so that its other bars stay in view."""
        mask = all_of(mask for name, mask in self.masks.items() if name != facet.name)
        return facet.counts_beside(mask, self.query.values(facet.name))

    def position(self, row: int | None) -> int | None:
        if row is None or not len(self.rows):
            return None
        place = int(self.rows.searchsorted(row))  # right, unless the rows are sorted or shuffled
        if place == len(self.rows) or self.rows[place] != row:
            place = int((self.rows == row).argmax())
        return place if self.rows[place] == row else None


def all_of(masks: Iterable[Mask]) -> Mask | None:
    present = list(masks)
    return reduce(np.logical_and, present) if present else None


def column_mask(column: "pd.Series[Any]", values: Sequence[str]) -> Mask:
    """Filter by a column that has no facet."""
    if is_ordered(column):
        matches = reduce(np.logical_or, (in_range(column, each) for each in values[:_MOST_RANGES]))
    else:
        matches = column.astype("str").isin(values).to_numpy()
    return matches | column.isna().to_numpy() if UNLABELLED in values else matches


def search_mask(table: pd.DataFrame, facets: Mapping[str, Facet], text: str) -> Mask:
    mask = np.zeros(len(table), bool)
    for name in (name for name in table.columns if name not in _UNSEARCHED):
        column, facet = table[name], facets.get(name)
        if facet and isinstance(column.dtype, pd.CategoricalDtype):
            mask |= facet.mask([each for each in facet.categories if text.lower() in each.lower()])
        elif isinstance(column.dtype, pd.StringDtype):
            mask |= column.str.contains(text, case=False, regex=False).to_numpy(bool)
    return mask


def ordered_rows(count: int, column: "pd.Series[Any] | None", query: Query) -> Rows:
    """Shuffle, and then sort by the column, so that ties stay shuffled."""
    rows = np.arange(count)
    if query.shuffle is not None:
        # The legacy generator is frozen, so a shared link keeps its order in any NumPy.
        rows = np.random.RandomState(query.shuffle % 2**32).permutation(count)
    if column is None:
        return rows
    if query.shuffle is not None:
        column = column.take(rows)
    ordered = column.sort_values(ascending=query.sort == query.sort_column, kind="stable")
    return ordered.index.to_numpy(np.intp)
