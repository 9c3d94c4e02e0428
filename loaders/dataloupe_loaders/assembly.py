"""One Dataset from a source's parts, such as its splits or shards, with one set of classes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, cast

import numpy as np
import pandas as pd

from dataloupe_loaders.about import About, Credit
from dataloupe_loaders.account import Ledger
from dataloupe_loaders.columns import TableOptions
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.display_range import shared_range
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.fields import as_field
from dataloupe_loaders.given_labels import given_labels
from dataloupe_loaders.images import ImageSource
from dataloupe_loaders.joined_images import joined
from dataloupe_loaders.labels import Labelling, declared_classes, factorize, settle_labels
from dataloupe_loaders.roles import with_roles
from dataloupe_loaders.splits import NO_SPLIT, split_order
from dataloupe_loaders.tables import classes_column, numbered_ids
from dataloupe_loaders.wording import abridged, squashed

# Names that filters use for something else.
_TAKEN = ("id",)
_TAKEN_BY_TEXT = ("id", "length", "character", "position")


@dataclass
class Part:
    images: ImageSource
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Fields, and the columns label and split if it has them, as the source holds them."""
    split: str = NO_SPLIT
    """For the rows that have none of their own."""
    ids: "pd.Series[str] | None" = None
    """By default, rows are numbered within their split."""
    has_pixels: bool = False
    """Whether its images are arrays of any range, as opposed to image files."""


def assemble_tables(
    parts: Sequence[Part], credit: Credit, ledger: Ledger, options: TableOptions
) -> Dataset:
    """Join parts whose columns still have the names that the source gave them."""
    labels = options.get("labels")
    columns = {name for part in parts for name in part.table}
    are_names = isinstance(labels, list | tuple) and all(
        isinstance(n, str) and n in columns for n in labels
    )
    if labels is not None and not isinstance(labels, str) and not are_names:
        parts, options = with_labels(parts, labels), options | {"labels": "label"}
    tables, label_name = with_roles([part.table for part in parts], ledger, options)
    parts = [replace(part, table=table) for part, table in zip(parts, tables, strict=True)]
    if squashed(label_name) != "label":
        ledger.layout.append(f"labels from {label_name}")
    return assemble(parts, credit, ledger, options, label_name)


def with_labels(parts: Sequence[Part], labels: Any) -> list[Part]:
    """Return the parts with the user's labels, which run through them all by position."""
    starts = np.cumsum([0, *(len(part.images) for part in parts)]).tolist()
    column = given_labels(labels, starts[-1])
    return [
        replace(part, table=_rows(part).assign(label=column[start:end].reset_index(drop=True)))
        for part, (start, end) in zip(parts, pairwise(starts), strict=True)
    ]


def assemble(
    parts: Sequence[Part], credit: Credit, ledger: Ledger, options: Labelling, label_name: str = ""
) -> Dataset:
    """Join the parts. label_name is what the source calls its labels, which hints at their kind."""
    parts = [part for part in parts if len(part.images)]
    if not parts:
        raise DatasetError(f"{credit.title}: no images found.")
    tables = [*map(_rows, parts)]
    declared = declared_classes(table["label"] for table in tables if "label" in table)
    labels = stacked(tables, "label").rename(label_name)
    column, splits = settle_labels(labels, declared, ledger, options), _splits(parts, tables)
    taken = _TAKEN if isinstance(column, pd.Categorical) else _TAKEN_BY_TEXT
    fields = _fields(tables, ledger, taken)
    table = pd.DataFrame({"id": _ids(parts, splits), "split": splits, "label": column, **fields})
    images = joined([part.images for part in parts])
    images.name_rows(cast(Sequence[str], table["id"].array))
    images.display_range = shared_range([part.images for part in parts if part.has_pixels], ledger)
    return Dataset(table, images, About(credit), alphabet=options.get("alphabet"))


def _rows(part: Part) -> pd.DataFrame:
    return part.table.reset_index(drop=True).reindex(range(len(part.images)))


def stacked(tables: Sequence[pd.DataFrame], name: str) -> "pd.Series[Any]":
    """Join a column over all parts. Those that lack it leave gaps, and do not change its type."""
    starts = np.cumsum([0, *map(len, tables)])
    pieces = [
        table[name].set_axis(range(start, start + len(table)))
        for table, start in zip(tables, starts.tolist(), strict=False)
        if name in table
    ]
    if not pieces:
        return pd.Series(np.nan, range(starts[-1]))
    if len({piece.dtype.kind in "OT" for piece in pieces}) > 1:
        pieces = [piece.astype(object) for piece in pieces]
    column: pd.Series[Any] = pd.concat(pieces)
    if len(column) < starts[-1] and column.dtype.kind in "biu":
        column = column.convert_dtypes()
    return column.reindex(range(starts[-1]))


def _splits(parts: Sequence[Part], tables: Sequence[pd.DataFrame]) -> pd.Categorical:
    numbers: dict[str, int] = {}

    def number_of(name: object) -> int:
        return numbers.setdefault(str(name).lower(), len(numbers))

    codes = []
    for part, table in zip(parts, tables, strict=True):
        if "split" in table:
            own, names = factorize(table["split"])
            names = [*names, part.split] if (own < 0).any() else names
            codes.append(np.array([*map(number_of, names)])[own])
        else:
            codes.append(np.full(len(table), number_of(part.split), np.int32))
    found = classes_column(np.concatenate(codes), list(numbers))
    return found.reorder_categories(sorted(numbers, key=split_order))


def _ids(parts: Sequence[Part], splits: pd.Categorical) -> "pd.Series[str]":
    own = [part.ids for part in parts if part.ids is not None]
    if len(own) == len(parts):
        return pd.concat(own, ignore_index=True)
    counts = np.bincount(splits.codes, minlength=len(splits.categories)).tolist()
    by_split = (
        numbered_ids(name, np.arange(count))
        for name, count in zip(splits.categories, counts, strict=True)
    )
    ids = pd.concat(by_split, ignore_index=True)
    if (splits.codes[1:] >= splits.codes[:-1]).all():
        return ids
    return ids.take(np.argsort(np.argsort(splits.codes, kind="stable"))).reset_index(drop=True)


def _fields(tables: Sequence[pd.DataFrame], ledger: Ledger, taken: Sequence[str]) -> dict[str, Any]:
    names = dict.fromkeys(str(name) for table in tables for name in table)
    fields = {
        name: as_field(stacked(tables, name)) for name in names if name not in ("label", "split")
    }
    if nested := [name for name, column in fields.items() if column is None]:
        ledger.note(
            f"These columns hold nested or binary values and are left out: {abridged(nested)}."
        )
    # A leading minus would read as a descending sort.
    return {
        f"original_{name}" if name in taken else name.lstrip("-") or "field": column
        for name, column in fields.items()
        if column is not None
    }
