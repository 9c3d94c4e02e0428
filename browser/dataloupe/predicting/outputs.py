"""Which columns are a model's outputs, and which class each of them means."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from dataloupe.predicting.reading import PREDICTION
from dataloupe_loaders.about import Probabilities
from dataloupe_loaders.account import Ledger
from dataloupe_loaders.columns import find_column
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.fields import from_text
from dataloupe_loaders.images import Rows
from dataloupe_loaders.labels import factorize, natural_order, spelled
from dataloupe_loaders.tables import classes_column
from dataloupe_loaders.wording import abridged

_PREDICTED = (
    PREDICTION,
    "pred",
    "predicted",
    "predicted_label",
    "predicted_class",
    "pred_label",
    "y_pred",
    "predictions",
    "preds",
)
_LISTED = ("probabilities", "probs", "logits", "scores", "proba")
_PREFIX = re.compile(
    r"^(p|prob|proba|probability|score|logit|class)[\W_]+|^(p|prob|logit|class)(?=\d)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Outputs:
    predicted: Any
    """An array of names or text, by the table's row."""
    probabilities: Probabilities | None = None

    def added_to(self, dataset: Dataset, rows: Rows, keeps: Collection[str]) -> Dataset:
        """Add the predictions. Those of an earlier call stay for the samples that these lack."""
        names = pd.Series(pd.array(self.predicted, "str").take(rows, allow_fill=True))
        table, probabilities = dataset.table, None
        if PREDICTION in table:
            names = names.where(rows >= 0, table[PREDICTION].astype("str"))
        if self.probabilities:
            earlier, classes = dataset.about.probabilities, self.probabilities.classes
            values = np.full((len(dataset.image_source), len(classes)), np.nan, np.float32)
            if earlier and set(earlier.classes) == set(classes):
                values[:] = earlier.values[:, [*map(earlier.classes.index, classes)]]
            values[dataset.source_rows(np.flatnonzero(rows >= 0))] = self.probabilities.values[
                rows[rows >= 0]
            ]
            probabilities = Probabilities(classes, values)
        column: Any = names
        if not dataset.text_coding:
            order = [*dataset.classes, *natural_order(set(names.dropna()) - {*dataset.classes})]
            column = classes_column(pd.Index(order).get_indexer(pd.Index(names)), order)
        outdated = [
            n
            for n in ("confidence", "loss")
            if n in table and n not in keeps and PREDICTION in table
        ]
        added = dataset.without_columns(outdated).with_columns({PREDICTION: column})
        added.about = replace(added.about, probabilities=probabilities)
        return added


def read_outputs(
    dataset: Dataset, table: pd.DataFrame, name: str, ledger: Ledger, classes: Sequence[str] | None
) -> tuple[pd.DataFrame, Outputs | None]:
    """Return the other columns, typed, and the outputs if there are any."""
    if classes is not None:
        if isinstance(classes, str) or len(set(classes)) != len(classes):
            raise DatasetError(f"classes must be a list of distinct names, not {classes!r}.")
        classes = _known(dataset, [*map(spelled, classes)], name, ledger)
    table = table.drop(columns=[t for t in table if t == "split" and "split" in dataset.table])
    column = find_column(table, _PREDICTED)
    if column is None and list(table) in (["label"], ["Label"]):  # as in a Kaggle submission
        ledger.note(f"The labels in {name} are read as predictions.")
        column = table.columns[0]
    used, matrix, names = (
        ([], None, None) if dataset.text_coding else _scores(dataset, table, column, name, ledger)
    )
    outputs = None
    if dataset.is_multilabel and (column is not None or used):
        raise DatasetError(f"{name}: predictions cannot be compared with several classes a sample.")
    if matrix is not None:
        names = names or _order(
            dataset, classes, name, f"its {matrix.shape[1]} columns have no class names"
        )
        if matrix.shape[1] != len(names):
            raise DatasetError(
                f"{name} has {matrix.shape[1]} columns for {len(names)} classes. Name them with "
                "classes=."
            )
        values = _as_probabilities(matrix, name, ledger)
        best = np.array([*names, None], object)[
            np.where(np.isnan(values[:, 0]), -1, values.argmax(axis=1))
        ]
        outputs = Outputs(best, Probabilities(tuple(names), values))
    if column is not None and column not in used:
        predicted = _predicted(dataset, table[column], name, ledger, classes or names)
        outputs, used = (
            Outputs(predicted, outputs.probabilities if outputs else None),
            [*used, column],
        )
    rest = table.drop(columns=used)
    return pd.DataFrame({t: from_text(c, ledger, {}) for t, c in rest.items()}, rest.index), outputs


def _scores(
    dataset: Dataset, table: pd.DataFrame, column: Any, name: str, ledger: Ledger
) -> tuple[list[Any], Any, list[str] | None]:
    """Return the columns of scores, their values, and their classes if their titles say."""
    listed = find_column(table, _LISTED) or column
    first = None if listed is None else next(iter(table[listed].dropna()), None)
    if isinstance(first, list | tuple | np.ndarray):
        rows = [each if np.ndim(each) else np.full(len(first), np.nan) for each in table[listed]]
        return [listed], _numbers(rows, name), None
    if column is not None and len(dataset.classes) == 2:
        values = pd.to_numeric(table[column], errors="coerce")
        if values.between(0, 1).all() and (values % 1).any():
            ledger.note(f"{name} is read as the probability of the second class.")
            return [column], np.column_stack([1 - values, values]), None
    bare = {title: _PREFIX.sub("", str(title)) for title in table}
    if list(table) != (counted := [*map(str, range(len(table.columns)))]):
        loose = {each.casefold(): each for each in dataset.classes} | {
            each: each for each in dataset.classes
        }
        named = {
            t: c
            for t in table
            if (c := loose.get(spelled(t)) or loose.get(bare[t]) or loose.get(bare[t].casefold()))
        }
        if len(set(named.values())) == len(named) > 1 and not _are_counted(named.values()):
            if lacking := [each for each in dataset.classes if each not in named.values()]:
                ledger.note(f"{name} has no column for {abridged(lacking)}.")
            return (
                [*named],
                _numbers(
                    table[[*named]].apply(lambda c: from_text(c, ledger, {"decimal": None})), name
                ),
                [*named.values()],
            )
        numbers = {str(title): int(bare[title]) for title in table if bare[title].isdecimal()}
        counted = sorted(numbers, key=numbers.__getitem__)
    if len(counted) < 2:
        return [], None, None
    return counted, _numbers(table[counted].apply(lambda c: from_text(c, ledger, {})), name), None


def _are_counted(names: Collection[str]) -> bool:
    return set(names) == {*map(str, range(len(names)))}


def _numbers(rows: Any, name: str) -> Any:
    try:
        return (
            rows.to_numpy(np.float32, na_value=np.nan)
            if isinstance(rows, pd.DataFrame)
            else np.array(rows, np.float32)
        )
    except (TypeError, ValueError) as error:
        raise DatasetError(
            f"{name}: its scores must be numbers, as many in every row ({error})."
        ) from error


def _order(dataset: Dataset, classes: Sequence[str] | None, name: str, cause: str) -> list[str]:
    # Up to ten classes that are named 0, 1, 2 come out the same in every tool.
    is_evident = _are_counted(dataset.classes) and 0 < len(dataset.classes) <= 10
    if classes is None and not (dataset.about.defines_indices or is_evident):
        raise DatasetError(
            f"{name}: {cause}, and tools order class folders differently. Pass the model's order "
            "as "
            f"classes=. The classes are {abridged(dataset.classes)}."
        )
    return list(dataset.classes if classes is None else classes)


def _as_probabilities(matrix: Any, name: str, ledger: Ledger) -> Any:
    is_whole = ~(np.isnan(matrix) | np.isposinf(matrix)).any(axis=1)
    rows = matrix[is_whole].astype(np.float64)
    if (rows < 0).any() or (rows > 1.001).any():
        ledger.note(f"The scores in {name} are read as logits.")
        rows = np.exp(rows - rows.max(axis=1, keepdims=True))
        rows /= rows.sum(axis=1, keepdims=True)
    values = np.full(matrix.shape, np.nan, np.float32)
    values[is_whole] = rows
    return values


def _predicted(
    dataset: Dataset,
    column: "pd.Series[Any]",
    name: str,
    ledger: Ledger,
    classes: Sequence[str] | None,
) -> Any:
    codes, values = factorize(column)
    names = [*map(spelled, values)]
    if dataset.text_coding:
        return np.array([*names, ""], object)[codes]  # an empty cell is a reading too
    are_numbers = bool(names) and all(each.removeprefix("-").isdecimal() for each in names)
    # Where classes are numbers such as 3 and 7, or 1 to 10, a prediction among them is a name.
    are_names = (
        classes is None and set(names) <= {*dataset.classes} and not _are_counted(dataset.classes)
    )
    if are_numbers and not are_names:
        order = _order(dataset, classes, name, "its predictions are integers")
        if wrong := [each for each in names if not -1 <= int(each) < len(order)]:
            raise DatasetError(f"{name} predicts {wrong[0]}, but there are {len(order)} classes.")
        return np.array([*([*order, None][int(each)] for each in names), None], object)[codes]
    return np.array([*_known(dataset, names, name, ledger), None], object)[codes]


def _known(dataset: Dataset, names: list[str], name: str, ledger: Ledger) -> list[str]:
    """Spell class names as the dataset does, and point out those that it lacks."""
    loose = {each.casefold(): each for each in dataset.classes} | {
        each: each for each in dataset.classes
    }
    strangers = [each for each in names if each not in loose and each.casefold() not in loose]
    if dataset.classes and names and len(strangers) == len(names):
        raise DatasetError(
            f"{name}: none of {abridged(names, 4)} is a class. They are "
            f"{abridged(dataset.classes)}."
        )
    if dataset.classes and strangers:
        ledger.note(f"{name} has classes that the dataset lacks: {abridged(strangers)}.")
    return [loose.get(each) or loose.get(each.casefold(), each) for each in names]
