"""A dataset's rows as CSV or Parquet."""

import csv
from typing import Any

import pandas as pd

from dataloupe_loaders.class_sets import holds_sets
from dataloupe_loaders.dataset import Dataset

# What spreadsheets take for the start of a formula, in full width too. A plain number is none.
_FORMULA = r"\s*[=+\-@＝＋－＠]|[\t\r]"  # noqa: RUF001
_NUMBER = r"[+-]?[0-9]+(\.[0-9]+)?"


def as_csv(dataset: Dataset) -> bytes:
    table = dataset.table
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = _inert(table[name].astype("str"))
    table.columns = pd.Index(_inert(table.columns.to_series().astype("str")))
    return table.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").encode()


def as_parquet(dataset: Dataset) -> bytes:
    return with_lists(dataset).to_parquet(index=False)


def with_lists(dataset: Dataset) -> pd.DataFrame:
    """Return the table with plain lists in place of sets of classes."""
    table = dataset.table
    for name in [name for name, column in table.items() if holds_sets(column)]:
        table[name] = table[name].astype(object).map(list, na_action="ignore")
    return table


def _inert(texts: "pd.Series[Any]") -> "pd.Series[Any]":
    """Put an apostrophe, the spreadsheets' own mark for text, before what would be run."""
    return texts.mask(texts.str.match(_FORMULA) & ~texts.str.fullmatch(_NUMBER), "'" + texts)
