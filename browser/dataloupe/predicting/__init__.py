"""A model's predictions, or any other columns, attached to a dataset."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from dataloupe.predicting.joining import rows_for
from dataloupe.predicting.outputs import read_outputs
from dataloupe.predicting.reading import as_table
from dataloupe.predicting.scoring import scored
from dataloupe_loaders.account import Ledger
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.fields import as_field
from dataloupe_loaders.loading import Loadable, load
from dataloupe_loaders.splits import split_in


def attach(
    source: Loadable,
    data: Any,
    *,
    classes: Sequence[str] | None = None,
    split: str | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Return the dataset with a model's predictions, or with any other columns.

    Predictions add ``prediction`` and ``is_correct``, and as probabilities or logits also
    ``confidence`` and ``loss``. Rows that match no sample join ``problems``.

    Parameters
    ----------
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

    Examples
    --------
    >>> import numpy as np, dataloupe as dl
    >>> ds = dl.load(np.zeros((3, 8, 8), np.uint8), labels=["cat", "dog", "cat"])
    >>> dl.attach(ds, [0, 0, 1], classes=["dog", "cat"]).table["is_correct"].tolist()
    [False, True, True]
    """
    dataset, ledger = load(source), Ledger()
    name = Path(data).name if isinstance(data, str | os.PathLike) else "The attached data"
    table = as_table(data, ledger, encoding)
    hint = (
        split_in(name) if len(table) != len(dataset) and split_in(name) in dataset.splits else None
    )
    table, rows = rows_for(dataset, table, name, ledger, split, hint)
    table, outputs = read_outputs(dataset, table, name, ledger, classes)
    fields = {}
    for title, column in table.items():
        if (typed := as_field(column)) is None:
            raise DatasetError(f"{name}: the column {title} holds nested values.")
        is_taken = title in dataset.table.columns and title not in ("confidence", "loss")
        fields[f"attached_{title}" if is_taken else str(title)] = typed.convert_dtypes(
            convert_string=False, convert_floating=False, convert_integer=typed.dtype.kind in "iu"
        ).array.take(rows, allow_fill=True)
    attached = dataset.with_columns(fields)
    attached = outputs.added_to(attached, rows, keeps=fields) if outputs else attached
    about = attached.about
    problems, notes = (*about.problems, *ledger.problems), (*about.notes, *ledger.notes)
    attached.about = replace(about, problems=problems, notes=notes)
    return scored(attached)


def with_attachments(dataset: Dataset, attachments: Sequence[Mapping[str, Any]]) -> Dataset:
    """Attach the files of a command line, whose flags differ from the options that errors name."""
    for options in attachments:
        try:
            dataset = attach(dataset, **options)
        except DatasetError as error:
            flags = re.sub(r'\b(classes|split)=(?:"(.*?)")?', r"--attach-\1 \2", str(error))
            raise DatasetError(flags.replace(" .", ".")) from error
    return dataset
