"""A table's columns of probabilities or logits, and the class that each of them means."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dataloupe.predicting.vocabulary import Vocabulary, are_counted
from dataloupe_loaders.about import Probabilities
from dataloupe_loaders.columns import find_column
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.fields import from_text
from dataloupe_loaders.wording import abridged

_LISTED = ("probabilities", "probs", "logits", "scores", "proba")
_PREFIX = re.compile(
    r"^(p|prob|proba|probability|score|logit|class)[\W_]+|^(p|prob|logit|class)(?=\d)",
    re.IGNORECASE,
)


class Scores(NamedTuple):
    columns: list[str]
    probabilities: Probabilities


class _Found(NamedTuple):
    columns: list[str]
    cells: Any
    names: list[str] | None = None
    """The class of each column of cells, if the titles say."""


def find_scores(table: pd.DataFrame, predicted: str | None, words: Vocabulary) -> Scores | None:
    found = _in_lists(table, predicted) or _in_columns(table, words)
    if not (found := found or _of_two_classes(table, predicted, words)):
        return None
    columns, cells, names = found
    try:
        matrix = _as_numbers(cells, words)
    except (TypeError, ValueError) as error:
        message = f"{words.name}: its scores must be numbers, as many in every row ({error})."
        raise DatasetError(message) from error
    names = names or words.order(f"its {matrix.shape[1]} columns have no class names")
    if matrix.shape[1] != len(names):
        raise DatasetError(
            f"{words.name} has {matrix.shape[1]} columns for {len(names)} classes. "
            "Name them with classes=."
        )
    return Scores(columns, Probabilities(tuple(names), _as_probabilities(matrix, words)))


def _in_lists(table: pd.DataFrame, predicted: str | None) -> _Found | None:
    if (title := find_column(table, _LISTED) or predicted) is None:
        return None
    column = table[title]
    first = next(iter(column.dropna()), None)
    if isinstance(first, str) and first.startswith("["):  # as a CSV file holds a list
        cells = column.str.strip("[] ").str.split(r"[,\s]+", expand=True, regex=True)
        return _Found([title], cells)
    if not isinstance(first, list | tuple | np.ndarray):
        return None
    gap = np.full(len(first), np.nan)
    return _Found([title], [each if np.ndim(each) else gap for each in column])


def _in_columns(table: pd.DataFrame, words: Vocabulary) -> _Found | None:
    bare = {str(title): _PREFIX.sub("", str(title)) for title in table}
    numbered = [title for title in bare if bare[title].isdecimal()]
    numbers = [bare[title] for title in numbered]
    # Titles 0, 1, 2 are indices even where classes have such names, unless they are out of order.
    is_ordered = numbers == sorted(numbers, key=int) or set(numbers) != set(words.classes)
    if not (len(numbers) > 1 and are_counted(numbers) and is_ordered):
        named = {t: name for t in bare if (name := words.spelling(t) or words.spelling(bare[t]))}
        if len(set(named.values())) == len(named) > 1:
            if lacking := [each for each in words.classes if each not in named.values()]:
                words.ledger.note(f"{words.name} has no column for {abridged(lacking)}.")
            return _Found([*named], table[[*named]], [*named.values()])
    numbered.sort(key=lambda title: int(bare[title]))
    return _Found(numbered, table[numbered]) if len(numbered) > 1 else None


def _of_two_classes(table: pd.DataFrame, predicted: str | None, words: Vocabulary) -> _Found | None:
    """Read one column as the probability, or the logit, of one of two classes."""
    if len(words.classes) != 2:
        return None
    named = {str(t): words.spelling(_PREFIX.sub("", str(t))) for t in table}
    title = next((t for t, name in named.items() if name), predicted)
    if title is None or (values := from_text(table[title], words.ledger, {})).dtype.kind != "f":
        return None
    if not (values.dropna() % 1).any():
        return None
    names = [*{*words.classes} - {named[title]}, str(named[title])] if named[title] else None
    words.ledger.note(f"{words.name} is read as scoring {named[title] or 'the second class'}.")
    other = 1 - values if values.dropna().between(0, 1).all() else values * 0
    return _Found([title], pd.concat([other, values], axis=1, ignore_index=True), names)


def _as_numbers(cells: Any, words: Vocabulary) -> Any:
    if not isinstance(cells, pd.DataFrame):
        return np.array(cells, np.float32)
    try:
        return cells.to_numpy(np.float32, na_value=np.nan)
    except ValueError:  # such as decimal commas, of which no score has thousands
        typed = cells.apply(lambda column: from_text(column, words.ledger, {"decimal": ","}))
        return typed.to_numpy(np.float32, na_value=np.nan)


def _as_probabilities(matrix: Any, words: Vocabulary) -> Any:
    is_whole = ~(np.isnan(matrix) | np.isposinf(matrix)).any(axis=1)
    rows = matrix[is_whole].astype(np.float64)
    is_positive = len(rows) > 0 and rows.min() >= 0
    if is_positive and (np.abs(rows.sum(axis=1) - 100) < 2).all():
        words.ledger.note(f"{words.name}: its scores are read as percentages.")
        rows /= 100
    elif is_positive and rows.max() > 1 and (np.sort(rows) == np.arange(rows.shape[1])).all():
        raise DatasetError(
            f"{words.name} holds rankings, not scores. Pass the best class of each row."
        )
    elif len(rows) and (not is_positive or rows.max() > 1.001):
        words.ledger.note(f"{words.name}: its scores are read as logits.")
        rows = np.exp(rows - rows.max(axis=1, keepdims=True))
        rows /= rows.sum(axis=1, keepdims=True)
    values = np.full(matrix.shape, np.nan, np.float32)
    values[is_whole] = rows
    return values
