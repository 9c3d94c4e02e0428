"""A manifest that is opened by itself. Its rows are the samples, wherever their files lie."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from dataloupe_loaders.about import Credit
from dataloupe_loaders.account import Ledger
from dataloupe_loaders.archives import ARCHIVE_SUFFIXES
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.formats.image_files import ImageFiles, dataset_of
from dataloupe_loaders.manifests.applying import ManifestOptions, join_all
from dataloupe_loaders.manifests.joining import path_column, paths_in
from dataloupe_loaders.manifests.matching import Files
from dataloupe_loaders.manifests.sheets import SUFFIXES, Sheet, read_sheets
from dataloupe_loaders.mounts import Mounted
from dataloupe_loaders.sources import (
    Folder,
    SingleFile,
    Source,
    common_folder,
    files_in,
    is_image_name,
)
from dataloupe_loaders.wording import as_unicode

_PROBED_ROWS = 50
_LIST_HOMES = ("meta", "metadata", "annotations", "labels", "splits", "lists", "manifests", "csv")


def detect(source: Source) -> bool:
    """Say whether source is a lone file of a kind that manifests come in."""
    return isinstance(source, SingleFile) and bool(source.ending_in(*SUFFIXES))


def read(
    source: Source,
    ledger: Ledger,
    *,
    root: str | os.PathLike[str] | None = None,
    layout: str | None = None,
    **options: Unpack[ManifestOptions],
) -> Dataset:
    """Index the files that the rows name, below root or else the manifest's own folder."""
    if not isinstance(source, SingleFile):
        raise DatasetError(f"{source.path} is not a manifest. Open it as a folder, with manifest=.")
    [name] = source.names
    start = source.root if root is None else Path(root).expanduser().absolute()
    if not start.is_dir():
        raise DatasetError(f"root={os.fspath(start)!r} is not a folder.")
    own = Ledger()
    folder: Source | None
    sheets = read_sheets(source, name, is_image_name, own, options)
    if not (folder := _where_paths_lead(sheets, start, options.get("images"))):
        # The lists of a dataset often have a folder of their own, beside that of the images.
        is_aside = root is None and start.name.lower() in _LIST_HOMES
        folder, own = Folder(start.parent if is_aside else start), Ledger()
        if not folder.image_names and (archives := folder.ending_in(*ARCHIVE_SUFFIXES)):
            folder = Mounted(folder, archives)
        sheets = read_sheets(source, name, Files(folder.image_names, []).knows, own, options)
    ledger.notes += own.notes
    ledger.problems += own.problems
    images = ImageFiles(folder, folder.image_names, layout)
    joins = join_all(sheets, images.files(), ledger, options, folder="", are_named=True)
    if isinstance(folder.path, Path) and source.path.is_relative_to(folder.path):
        ledger.used = {source.path.relative_to(folder.path).as_posix()}

    listed = np.unique(np.concatenate([each.files for each in joins]))
    for joined in joins:
        joined.files = listed.searchsorted(joined.files)
    images = ImageFiles(folder, [images.names[file] for file in listed], layout)
    table, label_name = images.table(joins, ledger, options)
    _account_for_others(folder, images.names, name, ledger)
    return dataset_of(folder, images.names, table, Credit(name), ledger, options, label_name)


def _where_paths_lead(sheets: Sequence[Sheet], start: Path, column: str | None) -> Folder | None:
    """List just the folders that the paths name, if they lead to files, and not all below start."""
    found = ((sheet.table, path_column(sheet, Files([], []), column, Ledger())) for sheet in sheets)
    columns = [(table, name) for table, name in found if name is not None]
    paths = [path for table, name in columns for path in _slashed(table[name]) if path]
    probes = paths[:: max(1, len(paths) // _PROBED_ROWS)]
    if 2 * sum(os.path.isfile(start / path) for path in probes) <= len(probes):  # noqa: PTH113
        return None
    parents = {os.path.normpath(start / parent) for parent in {os.path.dirname(p) for p in paths}}  # noqa: PTH120
    folders = [Path(parent) for parent in parents if os.path.isdir(parent)]  # noqa: PTH112
    is_below = all(folder.is_relative_to(start) for folder in folders)
    top = start if is_below else common_folder(folders)
    prefixes = {
        folder: f"{folder.relative_to(top).as_posix()}/".removeprefix("./") for folder in folders
    }
    names = [prefixes[folder] + name for folder in folders for name in files_in(folder)]
    if not is_below:
        for table, name in columns:
            table[name] = [p and os.path.relpath(start / p, top) for p in _slashed(table[name])]
    return Folder(top, names)


def _slashed(column: "pd.Series[Any]") -> list[str]:
    return [path.replace("\\", "/") for path in paths_in(column)]


def _account_for_others(
    folder: Source, listed: Sequence[str], manifest: str, ledger: Ledger
) -> None:
    ledger.listing = folder.listing
    others = sorted(set(folder.image_names) - set(listed))
    ledger.ignore(others, f"an image that {manifest} does not list")
    in_use = {name.rpartition("/")[0] for name in listed}
    for name in others:
        if name.rpartition("/")[0] in in_use:
            ledger.problem(as_unicode(name), f"no row of {manifest} names it, so it is left out")
