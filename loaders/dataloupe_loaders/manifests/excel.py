"""An Excel workbook's sheets as rows of text."""

import io
import warnings
from collections.abc import Iterator
from datetime import date
from typing import Any

from dataloupe_loaders.archives import Zip
from dataloupe_loaders.compression import as_file, check_expansion
from dataloupe_loaders.errors import DatasetError, damaged, wrong_content
from dataloupe_loaders.labels import spelled
from dataloupe_loaders.manifests.delimited import NamesImage, Rows
from dataloupe_loaders.seekable import LocalFile
from dataloupe_loaders.sources import Source
from dataloupe_loaders.wording import abridged


def read_tabs(source: Source, name: str) -> dict[str, Rows]:
    where = source.describe(name)
    if not (head := source.read(name, 512)).startswith(b"PK"):
        raise wrong_content(where, head, "an Excel workbook without a password")
    try:
        return dict(_tabs(source, name))
    except DatasetError:
        raise
    except Exception as error:  # openpyxl raises whatever its parsers run into
        raise damaged(where, error) from error


def choose_tabs(
    where: str, tabs: dict[str, Rows], wanted: str | None, names_image: NamesImage
) -> list[str]:
    """Return the wanted tab, or else those that name images, or else the first."""
    if wanted is not None:
        if str(wanted) not in tabs:
            raise DatasetError(f"{where} has no sheet {wanted!r}. There are {abridged(tabs)}.")
        return [str(wanted)]
    naming = [
        tab
        for tab, rows in tabs.items()
        if any(names_image(cell) for row in rows.values() for cell in row)
    ]
    return naming or list(tabs)[:1]


def _tabs(source: Source, name: str) -> Iterator[tuple[str, Rows]]:
    from openpyxl import load_workbook

    path = as_file(source, name)
    parts = Zip(LocalFile.at(path))
    size = sum(map(parts.size, parts.names))
    check_expansion(name, packed_bytes=path.stat().st_size, unpacked_bytes=size)
    with warnings.catch_warnings(action="ignore"):  # of styles and extensions that are not read
        book = load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
        for tab in book.worksheets:
            tab.reset_dimensions()  # writers often state them wrongly
            rows = ([*map(_as_shown, row)] for row in tab.iter_rows())
            yield tab.title, {line: row for line, row in enumerate(rows, start=1) if any(row)}


def _as_shown(cell: Any) -> str:
    """Return a cell as Excel shows it, where that differs in more than looks."""
    if isinstance(cell.value, date):
        return cell.value.isoformat()
    if type(cell.value) is int and not cell.number_format.strip("0"):
        return str(cell.value).zfill(len(cell.number_format))
    return spelled(cell.value)
