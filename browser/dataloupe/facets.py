"""Facets: the ways in which samples fall into named groups that can be counted and filtered."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dataloupe.query import UNLABELLED
from dataloupe_loaders.dataset import Dataset

Mask = NDArray[np.bool_]
Counts = NDArray[np.intp]

LENGTH, CHARACTER, POSITION = "length", "character", "position"


class Facet(ABC):
    """Its categories are fixed, so a filter shows zeros instead of moving the bars."""

    def __init__(self, name: str, categories: Sequence[str]) -> None:
        self.name = name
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
        return (
            np.asarray(self._codes == known[0]) if len(known) == 1 else np.isin(self._codes, known)
        )

    def counts(self, rows: Mask | slice) -> Counts:
        return np.bincount(self._codes[rows], minlength=len(self.categories))

    def members(self) -> NDArray[Any]:
        return self._codes[:, None]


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


def facets_of(dataset: Dataset) -> dict[str, Facet]:
    """Return a facet for every column of categories, and three for text labels."""
    table = dataset.table
    table["split"] = table["split"].cat.remove_unused_categories()
    facets: list[Facet] = [
        Categories(str(name), column)
        for name, column in table.items()
        if isinstance(column.dtype, pd.CategoricalDtype)
    ]
    if alphabet := dataset.alphabet:
        codes = dataset.arrays(only="labels").astype(np.min_scalar_type(len(alphabet)))
        lengths = pd.Series(np.count_nonzero(codes, axis=1), dtype="category")
        facets += [
            Categories(LENGTH, lengths),
            Characters(codes, alphabet),
            Positions(codes, alphabet),
        ]
    return {facet.name: facet for facet in facets}
