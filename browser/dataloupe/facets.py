"""Facets: the ways in which samples fall into named groups that can be counted and filtered."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dataloupe.audit_columns import FINDINGS, MEASURES, VERDICTS
from dataloupe.query import UNLABELLED
from dataloupe.ranges import binned, in_range, is_ordered
from dataloupe_loaders.class_sets import classes_of, holds_sets, set_members
from dataloupe_loaders.dataset import Dataset

Mask = NDArray[np.bool_]
Counts = NDArray[np.intp]

LENGTH, CHARACTER, POSITION = "length", "character", "position"
_TEXT_TITLES = {LENGTH: "Text length", CHARACTER: "Contains", POSITION: "Character by position"}
_LONGEST_SPELLED = 32
"""Longer text is prose, of which single characters say nothing."""
_LARGEST_POSITIONED_ALPHABET = 128


class Facet(ABC):
    """Its categories are fixed, so a filter shows zeros instead of moving the bars."""

    def __init__(self, name: str, categories: Sequence[str]) -> None:
        self.name = name
        self.title = name.replace("_", " ").capitalize()
        self.categories = list(categories)
        self._numbers = {category: number for number, category in enumerate(categories)}
        self.totals = self.counts(slice(None))

    @abstractmethod
    def mask(self, values: Sequence[str]) -> Mask: ...

    @abstractmethod
    def counts(self, rows: Mask | slice) -> Counts:
        """Return how many of the rows are in each category."""

    @abstractmethod
    def members(self) -> NDArray[Any]:
        """Return a row for each sample: the numbers of its categories, padded with -1."""

    def counts_beside(self, rows: Mask | None, chosen: Sequence[str]) -> Counts:
        """Return what each category would match if it were chosen in place of this facet's own."""
        return self.totals if rows is None else self.counts(rows)

    def accepts(self, value: str) -> bool:
        return value in self._numbers

    def _known(self, values: Sequence[str]) -> list[int]:
        return [self._numbers[value] for value in values if value in self._numbers]


class Categories(Facet):
    """Each sample is in one category, or in a last one for missing values."""

    def __init__(self, name: str, column: "pd.Series[Any]") -> None:
        categories = [str(category) for category in column.cat.categories]
        self._codes = column.cat.codes.to_numpy()
        if (self._codes < 0).any():
            self._codes = np.where(self._codes < 0, len(categories), self._codes)
            categories.append(UNLABELLED)
        super().__init__(name, categories)

    def mask(self, values: Sequence[str]) -> Mask:
        known = self._known(values)
        if len(known) == 1:
            return np.asarray(self._codes == known[0])
        return np.isin(self._codes, known)

    def counts(self, rows: Mask | slice) -> Counts:
        return np.bincount(self._codes[rows], minlength=len(self.categories))

    def members(self) -> NDArray[Any]:
        return self._codes[:, None]


class Ranges(Categories):
    """Numbers or dates in a few bars. Any other value or range filters too."""

    def __init__(self, name: str, column: "pd.Series[Any]") -> None:
        self._column = column
        super().__init__(name, binned(column))

    def mask(self, values: Sequence[str]) -> Mask:
        mask = super().mask(values)
        for value in values:
            mask |= value not in self._numbers and in_range(self._column, value)
        return mask

    def accepts(self, value: str) -> bool:
        return True


class Sets(Facet):
    """A sample counts once for each of its classes."""

    def __init__(self, name: str, column: "pd.Series[Any]") -> None:
        categories, self._sets = classes_of(column), set_members(column)
        self._codes = np.asarray(column.cat.codes.to_numpy(np.int32) % len(self._sets))
        if column.hasnans:
            self._sets[-1, 0] = len(categories)
            categories.append(UNLABELLED)
        super().__init__(name, categories)

    def mask(self, values: Sequence[str]) -> Mask:
        return np.asarray(np.isin(self._sets, self._known(values)).any(axis=1))[self._codes]

    def counts(self, rows: Mask | slice) -> Counts:
        per_set = np.bincount(self._codes[rows], minlength=len(self._sets))
        weights = per_set.repeat(self._sets.shape[1])
        counts = np.bincount(self._sets.ravel() + 1, weights, len(self.categories) + 1)
        return counts[1:].astype(np.intp)

    def members(self) -> NDArray[Any]:
        return self._sets[self._codes]


class Characters(Facet):
    """A sample counts once for each distinct character in its text."""

    def __init__(self, codes: NDArray[Any], alphabet: str) -> None:
        self._codes = np.sort(codes, axis=1)
        self._codes[:, 1:][self._codes[:, 1:] == self._codes[:, :-1]] = 0
        super().__init__(CHARACTER, list(alphabet))

    def mask(self, values: Sequence[str]) -> Mask:
        return np.asarray(np.isin(self._codes, np.add(self._known(values), 1)).any(axis=1))

    def counts(self, rows: Mask | slice) -> Counts:
        return np.bincount(self._codes[rows].ravel(), minlength=len(self.categories) + 1)[1:]

    def members(self) -> NDArray[Any]:
        return np.asarray(self._codes.astype(int) - 1)


class Positions(Facet):
    """Categories such as "2:a", for an a in second place. Different places must all match."""

    def __init__(self, codes: NDArray[Any], alphabet: str) -> None:
        self.alphabet = alphabet
        self._codes = codes
        places = range(1, codes.shape[1] + 1)
        super().__init__(POSITION, [f"{place}:{c}" for place in places for c in alphabet])

    def mask(self, values: Sequence[str]) -> Mask:
        places, characters = np.divmod(np.array(self._known(values), int), len(self.alphabet))
        mask = np.full(len(self._codes), len(places) > 0)
        for place in set(places):
            mask &= np.isin(self._codes[:, place], characters[places == place] + 1)
        return mask

    def counts(self, rows: Mask | slice) -> Counts:
        size = len(self.alphabet) + 1
        return np.concatenate([np.bincount(c, minlength=size)[1:] for c in self._codes[rows].T])

    def members(self) -> NDArray[Any]:
        starts = np.arange(self._codes.shape[1]) * len(self.alphabet)
        return np.where(self._codes > 0, starts + self._codes - 1, -1)

    def counts_beside(self, rows: Mask | None, chosen: Sequence[str]) -> Counts:
        """Count each place under what is chosen in the other places."""
        if not chosen:
            return super().counts_beside(rows, chosen)
        columns = []
        for place, codes in enumerate(self._codes.T):
            others = [value for value in chosen if not value.startswith(f"{place + 1}:")]
            mask = self.mask(others) if others else np.ones(len(codes), bool)
            kept = codes[mask if rows is None else mask & rows]
            columns.append(np.bincount(kept, minlength=len(self.alphabet) + 1)[1:])
        return np.concatenate(columns)


def facets_of(dataset: Dataset, known: Mapping[str, Facet] | None = None) -> dict[str, Facet]:
    """Return a facet for every column but those of free text, and up to three for text labels."""
    table = dataset.table
    known = known or {}
    if "split" not in known:
        table["split"] = table["split"].cat.set_categories(dataset.splits)
    # The findings stand for the rest of an audit's columns, which would fill the sidebar.
    quiet = {*VERDICTS, *MEASURES} - {FINDINGS} if "outlier_score" in table else ()
    facets = [
        facet
        for name, column in table.items()
        if name not in quiet and (facet := known.get(str(name)) or facet_of(str(name), column))
    ]
    for facet in _text_facets(dataset):
        facet.title = _TEXT_TITLES[facet.name]
        facets.append(facet)
    return {facet.name: facet for facet in facets}


def facet_of(name: str, column: "pd.Series[Any]") -> Facet | None:
    if holds_sets(column):
        return Sets(name, column)
    if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind == "b":
        return Categories(name, column.astype("category"))
    return Ranges(name, column) if is_ordered(column) else None


def _text_facets(dataset: Dataset) -> Iterator[Facet]:
    if not (coding := dataset.text_coding) or not coding.alphabet:
        return
    lengths = dataset.table["label"].str.len().astype("Int64")
    if coding.max_length > _LONGEST_SPELLED:
        yield Ranges(LENGTH, lengths)
        return
    codes = dataset.arrays(only="labels").astype(np.min_scalar_type(len(coding.alphabet)))
    yield Categories(LENGTH, lengths.astype("category"))
    yield Characters(codes, coding.alphabet)
    if len(coding.alphabet) <= _LARGEST_POSITIONED_ALPHABET:
        yield Positions(codes, coding.alphabet)
