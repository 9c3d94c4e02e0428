"""A manifest's rows joined to the files that they name, with an account of what did not join."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.columns import IMAGE_COLUMNS, LABEL_COLUMNS, find_column
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.labels import spelled
from dataloupe_loaders.manifests.headers import counts_rows
from dataloupe_loaders.manifests.matching import Files, Home
from dataloupe_loaders.manifests.sheets import Sheet
from dataloupe_loaders.saved import ID_COLUMN
from dataloupe_loaders.sources import is_image_name
from dataloupe_loaders.splits import split_of_path
from dataloupe_loaders.wording import abridged, as_unicode, squashed, words

_JUDGED_ROWS = 500
_ID_WORDS = {"id", "image", "img", "file", "name", "photo", "uid", "key"}


@dataclass
class Joined:
    sheet: Sheet
    table: pd.DataFrame
    """The rows that name a file, without their path. The index is still the line number."""
    files: Any
    """Each of those rows' file number."""


class _Score(NamedTuple):
    """How well a column names the images, with what counts most first."""

    finds_files: bool
    is_full: bool
    has_extensions: bool
    is_evident: bool
    is_no_counter: bool
    title_rank: int
    found: int

    def is_as_likely(self, other: "_Score") -> bool:
        """Say whether only the order of titles, or the number found, sets two columns apart."""
        return self[:-2] == other[:-2]


def path_column(sheet: Sheet, files: Files, given: str | None, ledger: Ledger) -> Any | None:
    """Return the column that names the images, judged by its values and then by its title."""
    table = sheet.table
    if given is not None and (named := find_column(table, [given])) is not None:
        return named
    titles = (name for name in table if name != ID_COLUMN)
    scores = {name: score for name in titles if (score := _score(sheet, name, files))}
    if not scores:
        return None
    best, *rest = sorted(scores, key=scores.__getitem__, reverse=True)
    if rest and scores[best].is_full and scores[best].is_as_likely(scores[rest[0]]):
        ledger.note(
            f"The images are those in the column {best}, though {rest[0]} names some too. "
            f'For those, pass images="{rest[0]}".'
        )
    return best


def _score(sheet: Sheet, name: Any, files: Files) -> _Score | None:
    column, title = sheet.table[name], squashed(str(name))
    cells = set(paths_in(column.iloc[:: max(1, len(column) // _JUDGED_ROWS)])) - {""}
    named, known = sum(map(is_image_name, cells)), sum(map(files.has, cells))
    is_id = title in IMAGE_COLUMNS or not _ID_WORDS.isdisjoint(words(str(name)))
    is_counter = counts_rows(paths_in(column.head(_JUDGED_ROWS)))
    # Numbers name files only where that is plain: neither class 3 nor row 3 is the image 3.png.
    is_first = name == sheet.table.columns[0] and not is_counter
    could_name = is_id or is_first or not all(cell.isdecimal() for cell in cells)
    if not (named or (known and could_name and title not in LABEL_COLUMNS)):
        return None
    rank = IMAGE_COLUMNS.index(title) if title in IMAGE_COLUMNS else len(IMAGE_COLUMNS)
    is_full = 2 * max(named, known) >= len(cells)
    return _Score(known > 0, is_full, named > 0, is_id or named > 0, not is_counter, -rank, known)


def paths_in(column: "pd.Series[Any]") -> list[str]:
    if isinstance(column.dtype, pd.StringDtype):
        return column.fillna("").tolist()
    # Hugging Face stores an image that is not embedded as {"bytes": None, "path": ...}.
    cells = column.astype(object).where(column.notna(), None)
    cells = cells.map(lambda cell: cell.get("path") if isinstance(cell, dict) else cell)
    return [spelled(cell) if pd.api.types.is_scalar(cell) else "" for cell in cells]


def join(sheet: Sheet, column: Any, files: Files, folder: str | None, ledger: Ledger) -> Joined:
    """Match rows to files. folder, if given, is where the paths start instead of the sheet's."""
    table, paths = sheet.table, paths_in(sheet.table[column])
    start = sheet.folder if folder is None else folder
    home = Home(start, sheet.split or split_of_path(sheet.name))
    candidates = files.match(paths, home)
    numbers = np.full(len(table), -1)
    doubtful = []
    for row, found in enumerate(candidates):
        if len(found) > 1:
            found = _agreeing(found, table.iloc[row], files)
        if len(found) == 1:
            numbers[row] = found[0]
        elif found:
            doubtful.append(f"{paths[row]} could be {abridged((files.names[f] for f in found), 3)}")
            ledger.problem(paths[row], f"{sheet.title}, line {table.index[row]}: {doubtful[-1]}")
        elif paths[row]:
            ledger.problem(as_unicode(paths[row]), f"no such file, though {sheet.title} lists it")
        elif table.iloc[row].notna().any():
            ledger.problem(f"{sheet.title}, line {table.index[row]}", "the row names no image")
    if 2 * len(doubtful) > len(table):
        raise DatasetError(
            f"{sheet.title} does not say which folder its images are in: {doubtful[0]}. "
            'Pass that folder as root=, or manifest="none" to open the images without it.'
        )
    is_joined = numbers >= 0
    return Joined(sheet, table[is_joined].drop(columns=column), numbers[is_joined])


def as_text_labels(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Spell out labels that JSON or Parquet hold as numbers, as a CSV would have them."""
    if isinstance(column.dtype, pd.StringDtype | pd.CategoricalDtype):
        return column

    def text(cell: Any) -> Any:
        if isinstance(cell, list | np.ndarray):
            return tuple(map(spelled, cell))
        return cell if isinstance(cell, dict) else spelled(cell) or None

    return column.astype(object).where(column.notna(), None).map(text)


def _agreeing(found: list[int], row: "pd.Series[Any]", files: Files) -> list[int]:
    """Among namesakes, keep those in the folders that the row's other cells name."""
    telling = [find_column(row.index, names) for names in (["split"], LABEL_COLUMNS, ["folder"])]
    for cell in (spelled(row[name]).casefold() for name in telling if name is not None):
        inside = [file for file in found if cell in files.names[file].casefold().split("/")[:-1]]
        found = inside or found
    return found
