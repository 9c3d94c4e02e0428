"""Which of a table's columns give the labels and the splits, by their titles or by a guess."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.class_sets import from_one_hot
from dataloupe_loaders.columns import (
    IMAGE_COLUMNS,
    LABEL_COLUMNS,
    NO_LABELS,
    SPLIT_COLUMNS,
    TableOptions,
    as_flags,
    find_column,
    named_column,
)
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.labels import TEXT_COLUMNS, spelled
from dataloupe_loaders.saved import ID_COLUMN
from dataloupe_loaders.splits import SPLIT_NAMES, split_in
from dataloupe_loaders.wording import abridged, squashed, words

_SPLIT_FLAGS = {"isvalid": ("train", "valid"), "istrain": ("test", "train")}


class _Wanted(NamedTuple):
    """Columns of which a table's labels are the first that it has, or if one-hot, all."""

    names: Sequence[str] = ()
    are_one_hot: bool = False


class _Choice(NamedTuple):
    """The columns that play a role, and the values that they give."""

    columns: list[str]
    values: "pd.Series[Any]"


_USUAL = _Wanted(LABEL_COLUMNS)


def with_roles(
    tables: Sequence[pd.DataFrame], ledger: Ledger, roles: TableOptions, *, may_guess: bool = True
) -> tuple[list[pd.DataFrame], str]:
    """Rename the chosen columns to label and split, and return what the label's was called.

    The tables are parts of one dataset, so a column that only some have can still be the label.
    """
    tables = [table.rename(columns=str) for table in tables]
    if (split := roles.get("split_column")) not in (None, NO_LABELS):
        named_column((column for table in tables for column in table), "split_column", str(split))
    tables = [_take(table, "split", _split_of(table, split)) for table in tables]
    wanted = _label_columns(tables, roles.get("labels"), ledger, may_guess)
    chosen = [_labels_of(table, wanted) for table in tables]
    if wanted is _USUAL and may_guess:
        # Parts may call their labels differently, as when only one has a header.
        known = [c for table, each in zip(tables, chosen, strict=True) if each for c in table]
        own = [table.drop(columns=[*known, "split"], errors="ignore") for table in tables]
        chosen = [
            each or _labels_of(rest, _guess(rest, ledger))
            for each, rest in zip(chosen, own, strict=True)
        ]
    name = next((str(each.values.name) for each in chosen if each), "label")
    return [_take(table, "label", each) for table, each in zip(tables, chosen, strict=True)], name


def _take(table: pd.DataFrame, role: str, choice: _Choice | None) -> pd.DataFrame:
    used, values = choice or ([], None)
    rest = table.drop(columns=used).rename(columns={role: f"original_{role}"})
    return rest if values is None else rest.assign(**{role: values})


def _split_of(table: pd.DataFrame, given: str | None) -> _Choice | None:
    if given == NO_LABELS:
        return None
    for name in [given] if given else SPLIT_COLUMNS:
        if (column := find_column(table, [name])) is not None:
            values = table[column].astype("str").str.strip().str.lower()
            names = table[column].dropna().astype("str").unique()[:100]
            if given or name == "split" or any(map(split_in, names)):
                return _Choice([column], values.mask(values == ""))
    for column in table.select_dtypes(["str", "category"]):
        names = {str(name).strip().lower() for name in table[column].dropna().unique()[:20]}
        holds_splits = len(names) > 1 and names <= set(SPLIT_NAMES)
        if holds_splits and squashed(str(column)) not in LABEL_COLUMNS:
            return _split_of(table, str(column))
    for name, (off, on) in _SPLIT_FLAGS.items():
        column = find_column(table, [name])
        if column is not None and (flags := as_flags(table[column])) is not None:
            return _Choice([column], pd.Series(np.where(flags, on, off), table.index, "str"))
    return None


def _label_columns(
    tables: Sequence[pd.DataFrame], given: Any, ledger: Ledger, may_guess: bool
) -> _Wanted:
    titles = dict.fromkeys(str(name) for table in tables for name in table)
    columns = [name for name in titles if name != "split"]
    if isinstance(given, str):
        is_list = "," in given and find_column(columns, [given]) is None
        if not is_list:
            return _Wanted([] if given == NO_LABELS else [named_column(columns, "labels", given)])
        given = given.split(",")
    if given is not None:
        return _Wanted([named_column(columns, "labels", name) for name in given], are_one_hot=True)
    if ID_COLUMN in columns:  # we saved it, so no other column is the label
        return _Wanted(["label", "text"])
    known = find_column(columns, LABEL_COLUMNS)
    if known is not None and not _only_shares_the_name(known, tables):
        return _USUAL
    if not columns:
        return _Wanted()
    whole = pd.concat([table for table in tables if len(table.columns)], ignore_index=True)[columns]
    if may_guess:
        return _guess(whole, ledger)
    if names := _guess(whole, Ledger()).names:
        choice = ",".join(names)
        ledger.note(f'Labels are the folders. To take them from the table, pass labels="{choice}".')
    return _Wanted()


def _only_shares_the_name(name: str, tables: Sequence[pd.DataFrame]) -> bool:
    """Say whether y is a coordinate, or text one of several one-hot classes."""
    table = next(each for each in tables if name in each).drop(columns="split", errors="ignore")
    if squashed(name) == "y":
        return any("x" in words(str(column)) for column in table)
    is_weak = squashed(name) in (*TEXT_COLUMNS, "tag")
    return is_weak and len(table.columns) > 1 and all(as_flags(table[c]) is not None for c in table)


def _guess(table: pd.DataFrame, ledger: Ledger) -> _Wanted:
    names = [str(name) for name in table if not _is_identifier(str(name), table[name])]
    declared = [name for name in names if isinstance(table[name].dtype, pd.CategoricalDtype)]
    hot = [name for name in names if as_flags(table[name]) is not None]
    if len(hot) > 1 and 2 * len(hot) >= len(names) and not declared:
        ledger.note(
            f"The columns {abridged(hot, 5)} hold only 0 and 1, so each is read as a class. "
            'Name another with labels=, or pass labels="none".'
        )
        return _Wanted(hot, are_one_hot=True)
    candidates = declared or [name for name in names if _could_be_classes(table[name])]
    if len(candidates) == 1 and (declared or len(names) == 1):
        ledger.note(f'Labels are the column {candidates[0]}. Pass labels="none" if they are not.')
        return _Wanted(candidates)
    if candidates:
        ledger.note(
            f"No column is named as the label. Those that could be are {abridged(candidates)}. "
            f'Choose one, as with labels="{candidates[0]}".'
        )
    return _Wanted()


def _is_identifier(name: str, column: "pd.Series[Any]") -> bool:
    """Beside a column of paths, an id that is no row number may say who is in the picture."""
    is_identity = squashed(name) == "id" and not column.head(50).map(spelled).str.isdecimal().all()
    return squashed(name) in IMAGE_COLUMNS and not is_identity


def _could_be_classes(column: "pd.Series[Any]") -> bool:
    cells = column.dropna().head(200)
    if not len(cells) or column.dtype.kind == "M" or isinstance(cells.iloc[0], dict | bytes):
        return False
    return not cells.map(spelled).str.fullmatch(r"[+-]?\d*[.,]\d*[1-9]\d*(e.*)?").any()


def _labels_of(table: pd.DataFrame, wanted: _Wanted) -> _Choice | None:
    if not wanted.are_one_hot:
        column = find_column(table.columns.difference(["split"], sort=False), wanted.names)
        return None if column is None else _Choice([column], table[column])
    names = [name for name in wanted.names if name in table]
    if 2 * len(names) <= len(wanted.names):
        return None
    flags: list[Any] = [as_flags(table[name]) for name in names]
    if wrong := [name for name, each in zip(names, flags, strict=True) if each is None]:
        if len(names) == 1:
            return _Choice(names, table[names[0]])
        raise DatasetError(f"The column {wrong[0]} holds more than 0 and 1, so it is not one-hot.")
    return _Choice(names, from_one_hot(np.column_stack(flags), names).set_axis(table.index))
