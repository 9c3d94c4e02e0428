"""Predictions compared with the labels as they now are: sample by sample, and over many."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dataloupe.predicting.reading import PREDICTION
from dataloupe_loaders.class_sets import sets_column
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.images import Rows

CORRECT, EDITS, CONFUSIONS = "is_correct", "edits", "confusions"
NOTHING = "∅"
_LEAST_PROBABILITY = 1e-12


def has_predictions(dataset: Dataset) -> bool:
    return PREDICTION in dataset.table and CORRECT in dataset.table


def scored(dataset: Dataset) -> Dataset:
    """Return the dataset with the columns that follow from its labels and predictions."""
    table = dataset.table
    if PREDICTION not in table or dataset.is_multilabel:
        return dataset
    labels, predicted = (table[name].astype("str") for name in ("label", PREDICTION))
    if dataset.text_coding and CORRECT in table:  # a file cannot tell an empty reading from none
        predicted = predicted.mask(predicted.isna() & table[CORRECT].notna(), "")
    is_unknown = (labels.isna() | predicted.isna()).to_numpy()
    is_correct = pd.arrays.BooleanArray((labels == predicted).to_numpy(), is_unknown)
    columns: dict[str, Any] = {CORRECT: is_correct}
    if dataset.text_coding:
        columns |= _text_columns(labels, predicted, is_unknown)
    elif dataset.about.probabilities is not None:
        columns |= _probability_columns(dataset, is_unknown)
    return dataset.with_columns(columns)


def probabilities_by_class(dataset: Dataset) -> Any | None:
    """Return a column for each of the dataset's classes. A sample with no prediction has NaN."""
    if (known := dataset.about.probabilities) is None:
        return None
    values = _own_rows(dataset)
    places = pd.Index(known.classes).get_indexer(pd.Index(dataset.classes))
    return np.column_stack([values, values[:, 0] * 0])[:, places]


@dataclass(frozen=True, eq=False)
class Confusion:
    classes: list[str]
    cells: pd.DataFrame
    """label, prediction and count, the first two as places among classes. Only those above 0."""
    per_class: pd.DataFrame
    """samples, precision and recall, which are NaN where they are undefined."""


def accuracy(table: pd.DataFrame, rows: Rows) -> tuple[int, float | None]:
    """Return how many of the rows have a label and a prediction, and the share that agree."""
    known = table[CORRECT].take(rows).dropna()
    return len(known), float(known.mean()) if len(known) else None


def confusion(table: pd.DataFrame, rows: Rows) -> Confusion:
    some = table[["label", PREDICTION]].take(rows).dropna().astype("category")
    classes = [*dict.fromkeys([*some["label"].cat.categories, *some[PREDICTION].cat.categories])]
    codes = {name: column.cat.set_categories(classes).cat.codes for name, column in some.items()}
    cells = pd.DataFrame(codes).value_counts().sort_index().reset_index()

    def counted(places: Any) -> "pd.Series[int]":
        return pd.Series(np.bincount(places, minlength=len(classes)))

    labels, predicted = codes["label"], codes[PREDICTION]
    samples, right = counted(labels), counted(labels[labels == predicted])
    shares = {"precision": right / counted(predicted), "recall": right / samples}
    return Confusion(classes, cells, pd.DataFrame({"samples": samples, **shares}))


def character_error_rate(table: pd.DataFrame, rows: Rows) -> float | None:
    some = table[["label", EDITS]].take(rows).dropna()
    length = some["label"].str.len().sum()
    return float(some[EDITS].sum() / length) if length else None


def character_confusions(table: pd.DataFrame, rows: Rows) -> list[tuple[str, int]]:
    """Return confusions such as 1 → 7, with how many samples have each, commonest first."""
    cells = table[CONFUSIONS].take(rows).dropna()
    return Counter(each for cell in cells for each in cell).most_common()


def _own_rows(dataset: Dataset) -> Any:
    assert dataset.about.probabilities is not None
    return dataset.about.probabilities.values[dataset.source_rows(np.arange(len(dataset)))]


def _probability_columns(dataset: Dataset, is_unknown: Any) -> dict[str, Any]:
    of_label = np.full(len(dataset), np.nan)
    if dataset.classes and (by_class := probabilities_by_class(dataset)) is not None:
        of_label = by_class[np.arange(len(dataset)), dataset.arrays(only="labels").clip(0)]
    # Negating would give a certain prediction a loss of -0.0.
    loss = 0 - np.log(np.clip(of_label, _LEAST_PROBABILITY, 1), dtype=float)
    return {
        "confidence": _own_rows(dataset).max(axis=1).astype(float).round(6),
        "loss": np.where(is_unknown, np.nan, loss).round(6),
    }


def _text_columns(
    labels: "pd.Series[str]", predicted: "pd.Series[str]", is_unknown: Any
) -> dict[str, Any]:
    from rapidfuzz.distance import Levenshtein

    wrong = np.flatnonzero((labels != predicted) & ~is_unknown)
    sets = [
        [_confusion_text(step, label, reading) for step in Levenshtein.editops(label, reading)]
        for label, reading in zip(labels.take(wrong), predicted.take(wrong), strict=True)
    ]
    edits, codes = np.zeros(len(labels), np.int64), np.full(len(labels), -1)
    edits[wrong], codes[wrong] = [*map(len, sets)], np.arange(len(wrong))
    names = [name for name, _ in Counter(name for each in sets for name in each).most_common()]
    return {
        EDITS: pd.arrays.IntegerArray(edits, is_unknown),
        CONFUSIONS: sets_column(codes, sets, names),
    }


def _confusion_text(step: Any, label: str, reading: str) -> str:
    meant = NOTHING if step.tag == "insert" else _visible(label[step.src_pos])
    read = NOTHING if step.tag == "delete" else _visible(reading[step.dest_pos])
    return f"{meant} → {read}"


def _visible(character: str) -> str:
    return "␣" if character.isspace() else character
