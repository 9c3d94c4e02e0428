"""A model's predictions, or any other columns, attached to a dataset."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from dataloupe.predicting.joining import rows_for
from dataloupe.predicting.outputs import read_outputs
from dataloupe.predicting.reading import as_table
from dataloupe.predicting.scoring import scored
from dataloupe.predicting.vocabulary import Vocabulary
from dataloupe_loaders.account import Ledger
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.fields import as_field, from_text
from dataloupe_loaders.images import Rows
from dataloupe_loaders.loading import Loadable, load


def attach(
    source: Loadable,
    data: Any,
    *,
    classes: Sequence[str] | None = None,
    split: str | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Return the dataset with a model's predictions, or with any other columns.

    Parameters
    ----------
    source
        A dataset, or anything that `load` takes.
    data
        An array, a tensor or a list of predictions; a DataFrame or a dict of columns; or a CSV,
        JSON Lines, xlsx, Parquet or NPY file. A table joins by its column of ids or paths.
    classes
        The model's class names in its own order. Integers and unnamed columns need it, unless
        the source itself defines class indices.
    split
        The split that the rows are for. Rows with no ids must be as many as it has.
    encoding
        That of a text file, where the guess is wrong.

    Returns
    -------
    Dataset
        Predictions add ``prediction`` and ``is_correct``, and as probabilities or logits also
        ``confidence`` and ``loss``. Rows that match no sample join ``problems``.

    Examples
    --------
    >>> import numpy as np, dataloupe as dl
    >>> ds = dl.load(np.zeros((3, 8, 8), np.uint8), labels=["cat", "dog", "cat"])
    >>> dl.attach(ds, [0, 0, 1], classes=["dog", "cat"]).table["is_correct"].tolist()
    [False, True, True]
    """
    dataset, ledger = load(source), Ledger()
    name = Path(data).name if isinstance(data, str | os.PathLike) else "The attached data"
    table = as_table(data, dataset, ledger, encoding)
    table, rows = rows_for(dataset, table, name, ledger, split)
    table = table.drop(columns="split", errors="ignore")
    if outputs := read_outputs(dataset, table, Vocabulary(dataset, classes, name, ledger)):
        dataset, table = outputs.added_to(dataset, rows), table.drop(columns=outputs.columns)
    for title, column in table.items():
        if (typed := as_field(from_text(column, ledger, {}))) is None:
            raise DatasetError(f"{name}: the column {title} holds nested values.")
        dataset = _with_field(dataset, str(title), typed, rows)
    attached, about = dataset[:], dataset.about
    problems, notes = (*about.problems, *ledger.problems), (*about.notes, *ledger.notes)
    attached.about = replace(about, problems=problems, notes=notes)
    return scored(attached)


def _with_field(dataset: Dataset, title: str, column: "pd.Series[Any]", rows: Rows) -> Dataset:
    """Add a column, or fill the gaps in one of that name, as the file for another split does."""
    nullable = column.convert_dtypes() if column.dtype.kind in "biu" else column
    values, table = pd.Series(nullable.array.take(rows, allow_fill=True)), dataset.table
    while title in ("id", "label") or (title in table and table[title][rows >= 0].notna().any()):
        title = f"attached_{title}"
    if title in table:
        merged = as_field(values.astype(object).where(rows >= 0, table[title].astype(object)))
        values = values if merged is None else merged
    return dataset.with_columns({title: values})


def with_attachments(dataset: Dataset, attachments: Sequence[Mapping[str, Any]]) -> Dataset:
    """Attach the files of a command line, whose flags differ from the options that errors name."""
    for options in attachments:
        try:
            dataset = attach(dataset, **options)
        except DatasetError as error:
            flags = re.sub(r'\b(classes|split)=(?:"(.*?)")?', r"--attach-\1 \2", str(error))
            raise DatasetError(flags.replace(" .", ".")) from error
    return dataset
