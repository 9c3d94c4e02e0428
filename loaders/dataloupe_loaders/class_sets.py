"""Several classes a sample. A column of them is categorical, over the combinations that occur."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray


class ClassSet(tuple[str, ...]):
    """Class names, in the order of the dataset's classes."""

    __slots__ = ()

    def __str__(self) -> str:
        return ", ".join(self)


def sets_column(
    codes: NDArray[Any], sets: Sequence[Iterable[str]], classes: Sequence[str]
) -> pd.Categorical:
    """Return the column in which row i has sets[codes[i]]. An empty set, like -1, is missing.

    Each class alone is always a category, so that the column carries its own vocabulary.
    """
    numbers = {name: number for number, name in enumerate(classes)}
    keys = [tuple(sorted({numbers[name] for name in each})) for each in sets]
    ordered = sorted({*keys, *((number,) for number in numbers.values())} - {()})
    places = {key: place for place, key in enumerate(ordered)}
    recoded = np.array([*(places.get(key, -1) for key in keys), -1])[codes]
    named = [ClassSet(classes[number] for number in key) for key in ordered]
    return pd.Categorical.from_codes(recoded, pd.Index(named, dtype=object, tupleize_cols=False))


def holds_sets(column: "pd.Series[Any]") -> bool:
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return False
    return len(column.cat.categories) > 0 and isinstance(column.cat.categories[0], ClassSet)


def classes_of(column: "pd.Series[Any]") -> list[str]:
    """Return the names in a categorical column, of single classes or of sets."""
    if holds_sets(column):
        return [each[0] for each in column.cat.categories if len(each) == 1]
    return [str(name) for name in column.cat.categories]


def set_members(column: "pd.Series[Any]") -> NDArray[np.int32]:
    """Return a row of class indices for each category, padded with -1, and a last one of -1."""
    numbers = {name: number for number, name in enumerate(classes_of(column))}
    sets = column.cat.categories
    members = np.full((len(sets) + 1, max(map(len, sets))), -1, np.int32)
    for row, names in zip(members, sets, strict=False):
        row[: len(names)] = [numbers[name] for name in names]
    return members


def multi_hot(members: NDArray[np.int32], class_count: int) -> NDArray[np.int64]:
    hot = np.zeros((len(members), class_count + 1), np.int64)
    np.put_along_axis(hot, members, 1, axis=1)  # the padding lands in the spare last column
    return np.ascontiguousarray(hot[:, :-1])


def without_unused(column: "pd.Series[Any]") -> Any:
    """Return a categorical column without the classes that no row has."""
    trimmed = column.cat.remove_unused_categories()
    if not holds_sets(trimmed):
        return trimmed
    used = {name for each in trimmed.cat.categories for name in each}
    classes = [name for name in classes_of(column) if name in used]
    return sets_column(trimmed.cat.codes.to_numpy(), list(trimmed.cat.categories), classes)


def from_one_hot(flags: Any, classes: Sequence[str]) -> "pd.Series[Any]":
    """Return the classes that are set in each row."""
    rows, codes = np.unique(np.packbits(flags, axis=1), axis=0, return_inverse=True)
    sets = [[classes[i] for i in np.flatnonzero(np.unpackbits(row)).tolist()] for row in rows]
    return pd.Series(sets_column(codes.ravel(), sets, classes), name="classes")
