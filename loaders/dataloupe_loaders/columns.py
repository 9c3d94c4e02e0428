"""Which of a table's columns holds the images, which the labels and which the splits."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.class_sets import from_one_hot
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.labels import TEXT_COLUMNS, Labelling, spelled
from dataloupe_loaders.saved import ID_COLUMN
from dataloupe_loaders.splits import SPLIT_NAMES, split_in
from dataloupe_loaders.wording import abridged, squashed, words

NO_LABELS = "none"
# Each in order of preference, and as `squashed` spells them.
IMAGE_COLUMNS = (
    *("filename", "filepath", "filepaths", "imagepath", "imgpath", "path", "file", "image", "img"),
    *("imagename", "imgname", "imagefile", "imagefilename", "fname", "filenames", "paths", "files"),
    *("images", "imageid", "imgid", "imageindex", "photo", "picture", "fileid", "idcode", "id"),
    "name",
)
PIXEL_COLUMNS = ("image", "img", "images", "pixel_values", "pixels", "x")
_CLASS_COLUMNS = (
    *("label", "labels", "finelabel", "classname", "labelname", "class", "classes", "category"),
    *("categories", "target", "targets", "tags", "tag", "cls", "y", "classid", "labelid"),
    *(
        "categoryid",
        "classindex",
        "findinglabels",
        "species",
        "breed",
        "diagnosis",
        "dx",
        "emotion",
    ),
)
LABEL_COLUMNS = (*_CLASS_COLUMNS, *TEXT_COLUMNS)
SPLIT_COLUMNS = ("split", "subset", "set", "usage", "partition", "phase", "dataset", "traintest")
_SPLIT_FLAGS = {"isvalid": ("train", "valid"), "istrain": ("test", "train")}
_HOT = {"0": False, "-1": False, "false": False, "": False, "1": True, "true": True}
_HOT |= {"0.0": False, "-1.0": False, "1.0": True}


class TableOptions(Labelling, total=False):
    """The options that name a table's columns."""

    images: str | None
    labels: Any
    split_column: str | None


def find_column(columns: Iterable[Any], wanted: Iterable[str]) -> Any | None:
    """Return the column with the first of the wanted names, however either is spelled."""
    listed = list(columns)
    loose = {squashed(str(column)): column for column in reversed(listed)}
    found = (name if name in listed else loose.get(squashed(str(name))) for name in wanted)
    return next((column for column in found if column is not None), None)


def named_column(columns: Iterable[Any], option: str, name: str) -> Any:
    listed = list(dict.fromkeys(columns))
    if (column := find_column(listed, [name])) is None:
        raise DatasetError(
            f"{option}={name!r} names no column. There are {abridged(listed, 20) or 'none'}."
        )
    return column


def image_column(holding: Sequence[Any], given: str | None, ledger: Ledger) -> Any:
    """Choose among the columns that hold images."""
    if given is not None:
        return named_column(holding, "images", given)
    chosen = find_column(holding, ("image", "img", *IMAGE_COLUMNS))
    chosen = holding[0] if chosen is None else chosen
    if others := [name for name in holding if name != chosen]:
        ledger.note(f'The images are those of {chosen}. For others, pass images="{others[0]}".')
    return chosen


def with_roles(
    tables: Sequence[pd.DataFrame], ledger: Ledger, roles: TableOptions, *, may_guess: bool = True
) -> tuple[list[pd.DataFrame], str]:
    """Rename the chosen columns to label and split, and return what the label's was called.

    The tables are parts of one dataset, so a column that only some have can still be the label.
    """
    tables = [table.rename(columns=str) for table in tables]
    everything = [column for table in tables for column in table]
    if (split := roles.get("split_column")) not in (None, NO_LABELS):
        named_column(everything, "split_column", str(split))
    tables = [_take(table, "split", _split_of(table, split)) for table in tables]
    wanted = _label_columns(tables, roles.get("labels"), ledger, may_guess)
    chosen = [_labels_of(table, wanted) for table in tables]
    if wanted is LABEL_COLUMNS and may_guess:
        # Parts may call their labels differently, as when only one has a header.
        known = [c for table, each in zip(tables, chosen, strict=True) if each for c in table]
        own = [table.drop(columns=[*known, "split"], errors="ignore") for table in tables]
        chosen = [
            each or _labels_of(rest, _guess(rest, ledger))
            for each, rest in zip(chosen, own, strict=True)
        ]
    name = next((str(each[1].name) for each in chosen if each), "label")
    return [
        _take(*pair) for pair in zip(tables, ["label"] * len(tables), chosen, strict=True)
    ], name


_Choice = tuple[list[str], "pd.Series[Any]"] | None
"""The columns that play a role, and the values that they give."""


def _take(table: pd.DataFrame, role: str, choice: _Choice) -> pd.DataFrame:
    used, values = choice or ([], None)
    rest = table.drop(columns=used).rename(columns={role: f"original_{role}"})
    return rest if values is None else rest.assign(**{role: values})


def _split_of(table: pd.DataFrame, given: str | None) -> _Choice:
    if given == NO_LABELS:
        return None
    for name in [given] if given else SPLIT_COLUMNS:
        if (column := find_column(table, [name])) is not None:
            values = table[column].astype("str").str.strip().str.lower()
            names = table[column].dropna().astype("str").unique()[:100]
            if given or name == "split" or any(map(split_in, names)):
                return [column], values.mask(values == "")
    for column in table.select_dtypes(["str", "category"]):
        names = {str(name).strip().lower() for name in table[column].dropna().unique()[:20]}
        if (
            len(names) > 1
            and names <= set(SPLIT_NAMES)
            and squashed(str(column)) not in LABEL_COLUMNS
        ):
            return _split_of(table, str(column))
    for name, (off, on) in _SPLIT_FLAGS.items():
        column = find_column(table, [name])
        if column is not None and (flags := as_flags(table[column])) is not None:
            return [column], pd.Series(np.where(flags, on, off), table.index, "str")
    return None


def _label_columns(
    tables: Sequence[pd.DataFrame], given: Any, ledger: Ledger, may_guess: bool
) -> Sequence[str] | list[list[str]]:
    """Return names of which each table should use the first it has, or a list of one-hot ones."""
    columns = [
        name for name in dict.fromkeys(str(c) for table in tables for c in table) if name != "split"
    ]
    if isinstance(given, str):
        is_list = "," in given and find_column(columns, [given]) is None
        if not is_list:
            return [] if given == NO_LABELS else [named_column(columns, "labels", given)]
        given = given.split(",")
    if given is not None:
        return [[named_column(columns, "labels", name) for name in given]]
    if ID_COLUMN in columns:  # we saved it, so no other column is the label
        return ["label", "text"]
    known = find_column(columns, LABEL_COLUMNS)
    if known is not None and not _only_shares_the_name(known, tables):
        return LABEL_COLUMNS
    if not columns:
        return []
    whole = pd.concat([table for table in tables if len(table.columns)], ignore_index=True)[columns]
    if may_guess:
        return _guess(whole, ledger)
    if other := _guess(whole, Ledger()):
        choice = other[0] if isinstance(other[0], str) else ",".join(other[0])
        ledger.note(f'Labels are the folders. To take them from the table, pass labels="{choice}".')
    return []


def _only_shares_the_name(name: str, tables: Sequence[pd.DataFrame]) -> bool:
    """Say whether y is a coordinate, or text one of several one-hot classes."""
    table = next(each for each in tables if name in each).drop(columns="split", errors="ignore")
    if squashed(name) == "y":
        return any("x" in words(str(column)) for column in table)
    is_weak = squashed(name) in (*TEXT_COLUMNS, "tag")
    return is_weak and len(table.columns) > 1 and all(as_flags(table[c]) is not None for c in table)


def _guess(table: pd.DataFrame, ledger: Ledger) -> Sequence[str] | list[list[str]]:
    names = [str(name) for name in table if not _is_identifier(str(name), table[name])]
    declared = [name for name in names if isinstance(table[name].dtype, pd.CategoricalDtype)]
    hot = [name for name in names if as_flags(table[name]) is not None]
    if len(hot) > 1 and 2 * len(hot) >= len(names) and not declared:
        ledger.note(
            f"The columns {abridged(hot, 5)} hold only 0 and 1, so each is read as a class. "
            'Name another with labels=, or pass labels="none".'
        )
        return [hot]
    candidates = declared or [name for name in names if _could_be_classes(table[name])]
    if len(candidates) == 1 and (declared or len(names) == 1):
        ledger.note(f'Labels are the column {candidates[0]}. Pass labels="none" if they are not.')
        return candidates
    if candidates:
        ledger.note(
            f"No column is named as the label. Those that could be are "
            f'{abridged(candidates)}. Choose one, as with labels="{candidates[0]}".'
        )
    return []


def _is_identifier(name: str, column: "pd.Series[Any]") -> bool:
    """Beside a column of paths, an id that is no row number may say who is in the picture."""
    is_identity = squashed(name) == "id" and not column.head(50).map(spelled).str.isdecimal().all()
    return squashed(name) in IMAGE_COLUMNS and not is_identity


def _could_be_classes(column: "pd.Series[Any]") -> bool:
    cells = column.dropna().head(200)
    if not len(cells) or column.dtype.kind == "M" or isinstance(cells.iloc[0], dict | bytes):
        return False
    return not cells.map(spelled).str.fullmatch(r"[+-]?\d*[.,]\d*[1-9]\d*(e.*)?").any()


def _labels_of(table: pd.DataFrame, wanted: Sequence[str] | list[list[str]]) -> _Choice:
    if not wanted or isinstance(wanted[0], str):
        column = find_column(table.columns.difference(["split"], sort=False), map(str, wanted))
        return None if column is None else ([column], table[column])
    if 2 * len(names := [name for name in wanted[0] if name in table]) <= len(wanted[0]):
        return None
    flags = [as_flags(table[name]) for name in names]
    if wrong := [name for name, each in zip(names, flags, strict=True) if each is None]:
        if len(names) == 1:
            return names, table[names[0]]
        raise DatasetError(f"The column {wrong[0]} holds more than 0 and 1, so it is not one-hot.")
    return names, from_one_hot(np.column_stack(flags), names).set_axis(table.index)  # type: ignore[arg-type]


def as_flags(column: "pd.Series[Any]") -> Any | None:
    """Return a column of 0 and 1, however it spells them, as truth values. Otherwise None."""
    if not column.head(50).map(pd.api.types.is_scalar).astype(bool).all():
        return None
    codes, uniques = pd.factorize(column)
    if not 0 < len(uniques) <= len(_HOT):
        return None
    truths = [_HOT.get(spelled(value).lower()) for value in uniques.tolist()]
    return None if None in truths else np.array([*truths, False])[codes]
