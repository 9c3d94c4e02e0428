"""What manifests say of the images, laid over what their folders say."""

import re
from collections.abc import Collection, Sequence
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.columns import NO_LABELS, TableOptions, named_column
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.fields import from_text
from dataloupe_loaders.labels import factorize, spelled
from dataloupe_loaders.manifests.finding import is_usual
from dataloupe_loaders.manifests.joining import Joined, as_text_labels, join, path_column
from dataloupe_loaders.manifests.matching import Files
from dataloupe_loaders.manifests.merging import merge
from dataloupe_loaders.manifests.sheets import Reading, Sheet
from dataloupe_loaders.roles import with_roles
from dataloupe_loaders.saved import ID_COLUMN
from dataloupe_loaders.splits import same_split
from dataloupe_loaders.wording import abridged, as_unicode, plural

_MOST_DESCRIBED = 4
_STORAGE = re.compile(
    r".*(batch|part|shard|chunk|folder|dir|set|patient|study)\W?_?\d+", re.IGNORECASE
)


class ManifestOptions(Reading, TableOptions, total=False):
    pass


def join_all(
    sheets: Sequence[Sheet],
    files: Files,
    ledger: Ledger,
    options: ManifestOptions,
    *,
    folder: str | None = None,
    are_named: bool = False,
) -> list[Joined]:
    """Join the sheets that name these images. One that the user named must do so."""
    joins, descriptions = [], []
    if (given := options.get("images")) is not None:
        named_column((name for sheet in sheets for name in sheet.table), "images", given)
    for sheet in sheets:
        column = path_column(sheet, files, options.get("images"), ledger)
        trial = Ledger()
        joined = None if column is None else join(sheet, column, files, folder, trial)
        if joined is not None and len(joined.files):
            joins.append(joined)
            ledger.problems += trial.problems
            ledger.used.add(sheet.name)
            details = ", ".join([*sheet.details, f"joined on {column}"])
            descriptions.append(f"{sheet.title} ({details})")
        elif are_named:
            raise _names_nothing(sheet, column)
        elif is_usual(sheet.name):
            ledger.problem(sheet.name, "none of its rows names an image that is here")
            ledger.problems += trial.problems
    if (more := len(descriptions) - _MOST_DESCRIBED) > 0:
        descriptions[_MOST_DESCRIBED:] = [plural(more, "more manifest")]
    ledger.layout += descriptions
    return joins


def apply(
    own: pd.DataFrame,
    joins: Sequence[Joined],
    names: Sequence[str],
    ledger: Ledger,
    options: ManifestOptions,
) -> tuple[pd.DataFrame, str]:
    """Return the images' table and the labels' name. own has the folders' split and label."""
    has_classes = are_classes(own["label"].cat.categories)
    if not has_classes and options.get("labels") != NO_LABELS:
        own = own.assign(label=own["label"].cat.set_categories([]))
    tables = [each.table for each in joins]
    tables, label_name = with_roles(tables, ledger, options, may_guess=not has_classes)
    wants_splits = options.get("split_column") != NO_LABELS
    for joined, table in zip(joins, tables, strict=True):
        joined.table = _with_split(table, joined, own["split"]) if wants_splits else table
        if "label" in table:
            joined.table["label"] = as_text_labels(table["label"])
    rows = merge(joins, names, ledger, options.get("label_kind"))
    if not all(each.sheet.is_typed for each in joins):
        for name in rows.columns.difference(["label", "split"], sort=False):
            rows[name] = from_text(rows[name], ledger, options)
    is_listed = own.index.isin(rows.index)
    ledger.unlisted += [as_unicode(names[file]) for file in np.flatnonzero(~is_listed).tolist()]

    table = (rows if is_listed.all() else _nullable(rows)).reindex(own.index)
    splits = own["split"].astype("str")
    table["split"] = table["split"].astype("str").fillna(splits) if "split" in table else splits
    if "label" not in table:
        return table.assign(label=own["label"]), label_name
    ledger.layout.append(f"labels from {label_name}")
    labelled = np.concatenate([each.files for each in joins if "label" in each.table])
    return _with_folder_labels(table, own, labelled, is_listed, names, ledger), label_name


def are_classes(folders: Collection[str]) -> bool:
    """Say whether folders are more than a place to keep files, as pics or batch1 and batch2."""
    return len(folders) > 1 and not all(_STORAGE.fullmatch(name) for name in folders)


def _nullable(table: pd.DataFrame) -> pd.DataFrame:
    """Let truth values and whole numbers take gaps without changing their kind."""
    types = {"b": "boolean", "i": "Int64"}
    return table.astype({n: types[c.dtype.kind] for n, c in table.items() if c.dtype.kind in types})


def _names_nothing(sheet: Sheet, column: Any) -> DatasetError:
    if not len(sheet.table):
        return DatasetError(f"{sheet.title}: it has no rows.")
    if column is None:
        return DatasetError(
            f"{sheet.title}: no images found. None of its columns ({abridged(sheet.table)}) names "
            "an image file beside it. Pass the column as images=, or the images' folder as root=."
        )
    return DatasetError(
        f"{sheet.title}: no images found. Its column {column} names files such as "
        f"{abridged(sheet.table[column].dropna(), 2)}, which are not beside it. "
        "Pass their folder as root=."
    )


def _with_split(
    table: pd.DataFrame, joined: Joined, folder_splits: "pd.Series[Any]"
) -> pd.DataFrame:
    """Give train.csv's rows the split train, unless there is a folder of that name to tell."""
    named = joined.sheet.split
    if not named or any(same_split(named, split) for split in folder_splits.dropna().unique()):
        in_folder = pd.Series(folder_splits.take(joined.files).to_numpy(), table.index, "str")
        fallback = in_folder.fillna(named) if named else pd.Series(None, table.index, "str")
    else:
        fallback = pd.Series(named, table.index, "str")
    return table.assign(split=table["split"].fillna(fallback) if "split" in table else fallback)


def _with_folder_labels(
    table: pd.DataFrame,
    own: pd.DataFrame,
    labelled: Any,
    is_listed: Any,
    names: Sequence[str],
    ledger: Ledger,
) -> pd.DataFrame:
    """Keep class folders for the splits that no manifest labels, and report the gaps."""
    splits = own["split"].cat.codes
    is_covered = splits.isin(splits.take(labelled).unique()).to_numpy()
    for file in np.flatnonzero(is_covered & ~is_listed).tolist():
        ledger.problem(as_unicode(names[file]), "no row of a manifest names it")
    folders = own["label"]
    if folders.nunique() < 2:
        return table
    said = table["label"].astype(object)
    is_compared = (said.notna() & folders.notna()).to_numpy()
    differs = is_compared & (_caseless(table["label"]) != _caseless(folders))
    mostly_agree = 2 * differs.sum() < is_compared.sum()
    if mostly_agree:
        for file in np.flatnonzero(differs).tolist():
            folder, label = folders.iat[file], said.iat[file]
            reason = f"lies in the folder {folder}, but the manifest's label {label} is used"
            ledger.problem(as_unicode(names[file]), reason)
    if ID_COLUMN not in table and (differs.any() or not is_listed[is_covered].all()):
        ledger.note(
            'Labels come from the manifest, not the folders. For those, pass labels="folder".'
        )
        table = table.assign(**{"folder_name" if "folder" in table else "folder": folders})
    if (~is_covered & folders.notna()).any():
        table["label"] = said.where(is_covered, folders.astype(object))
    return table


def _caseless(column: "pd.Series[Any]") -> Any:
    codes, values = factorize(column)
    return np.array([*(unquote(spelled(value)).casefold() for value in values), ""], object)[codes]
