"""Which columns are a model's outputs, and how they join a dataset."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from dataloupe.predicting.reading import PREDICTED, PREDICTION
from dataloupe.predicting.scores import find_scores
from dataloupe.predicting.vocabulary import Vocabulary
from dataloupe_loaders.about import Probabilities
from dataloupe_loaders.columns import find_column
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.images import Rows
from dataloupe_loaders.labels import factorize, natural_order, spelled
from dataloupe_loaders.tables import classes_column
from dataloupe_loaders.wording import squashed
from dataloupe_loaders.wording import words as split_words

DERIVED = ("confidence", "loss")
_BESIDE_A_PREDICTION = {*DERIVED, "score", "probability", "prob"}
_MODEL_WORDS = {"ocr", "pred", "predicted", "prediction", "guess", "decoded", "hypothesis"}


@dataclass(frozen=True)
class Outputs:
    columns: list[str]
    predicted: Any
    """An array of names or text, by the table's row."""
    probabilities: Probabilities | None

    def added_to(self, dataset: Dataset, rows: Rows) -> Dataset:
        """Add the predictions. Those of an earlier call stay for the samples that these lack."""
        names = pd.Series(pd.array(self.predicted, "str").take(rows, allow_fill=True))
        table, columns = dataset.table, dict[str, Any]()
        if PREDICTION in table:
            names = names.where(rows >= 0, table[PREDICTION].astype("str"))
            columns = {name: table[name].mask(rows >= 0) for name in DERIVED if name in table}
        columns[PREDICTION] = names
        if not dataset.text_coding:
            order = [*dataset.classes, *natural_order(set(names.dropna()) - {*dataset.classes})]
            codes = pd.Index(order).get_indexer(pd.Index(names))
            columns[PREDICTION] = classes_column(codes, order)
        added = dataset.with_columns(columns)
        added.about = replace(added.about, probabilities=self._merged(dataset, rows))
        return added

    def _merged(self, dataset: Dataset, rows: Rows) -> Probabilities | None:
        earlier, own = dataset.about.probabilities, self.probabilities
        if not (known := own or earlier):
            return None
        values = np.full((len(dataset.image_source), len(known.classes)), np.nan, np.float32)
        if earlier and set(earlier.classes) == set(known.classes):
            values[:] = earlier.values[:, [*map(earlier.classes.index, known.classes)]]
        matched = np.flatnonzero(rows >= 0)
        values[dataset.source_rows(matched)] = own.values[rows[matched]] if own else np.nan
        return Probabilities(known.classes, values)


def read_outputs(dataset: Dataset, table: pd.DataFrame, words: Vocabulary) -> Outputs | None:
    """Return the table's predictions, or None if it has only other columns."""
    column = "0" if list(table) == ["0"] else find_column(table, PREDICTED)  # an unnamed Series
    column = column or _label_as_prediction(table, words)
    scores = None if dataset.text_coding else find_scores(table, column, words)
    if column is None and scores is None:
        words.ledger.note(
            f"{words.name} has no column named prediction, so it only adds fields. "
            "Give a column that name to compare it with the labels."
        )
        return None
    if dataset.is_multilabel:
        raise DatasetError(
            f"{words.name}: predictions cannot be compared with several classes a sample."
        )
    if scores and (column is None or column in scores.columns):
        values = scores.probabilities.values
        best = np.where(np.isnan(values[:, 0]), -1, values.argmax(axis=1))
        names = np.array([*scores.probabilities.classes, None], object)
        return Outputs(scores.columns, names[best], scores.probabilities)
    codes, distinct = factorize(table[column])
    texts = [*map(spelled, distinct)]
    if scores and words.given is None and not any(map(words.spelling, texts)):
        words.given = list(scores.probabilities.classes)  # indices count the columns of scores
    # For text, an empty cell is a reading too.
    meanings = [*texts, ""] if dataset.text_coding else [*words.meanings(texts), None]
    columns, probabilities = scores or ([], None)
    return Outputs([*columns, str(column)], np.array(meanings, object)[codes], probabilities)


def _label_as_prediction(table: pd.DataFrame, words: Vocabulary) -> str | None:
    """Take a lone column such as ocr_text, or one named like the label, as Kaggle has it."""
    titles = [str(title) for title in table if squashed(str(title)) not in _BESIDE_A_PREDICTION]
    label_titles = ("label", "target") if words.classes else ("label", "target", "text")
    if len(titles) != 1:
        return None
    if squashed(titles[0]) not in label_titles and _MODEL_WORDS.isdisjoint(split_words(titles[0])):
        return None
    words.ledger.note(f"{words.name}: its column {titles[0]} is read as predictions.")
    return titles[0]
