"""A manifest file as tables: CSV and its relatives, JSON, Excel or Parquet."""

import io
import json
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

import pandas as pd

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.archives import Zip
from dataloupe_loaders.columns import IMAGE_COLUMNS, LABEL_COLUMNS, find_column
from dataloupe_loaders.compression import as_file, as_seekable, check_expansion, unpacked
from dataloupe_loaders.errors import DatasetError, damaged, explain_content, wrong_content
from dataloupe_loaders.fields import Spelling
from dataloupe_loaders.huggingface import open_parquet, to_frame
from dataloupe_loaders.labels import spelled
from dataloupe_loaders.manifests import delimited, headers
from dataloupe_loaders.saved import ID_COLUMN
from dataloupe_loaders.seekable import LocalFile
from dataloupe_loaders.sources import Source
from dataloupe_loaders.splits import split_in
from dataloupe_loaders.wording import abridged

NamesImage = Callable[[str], bool]
FindHeader = Callable[[delimited.Rows, NamesImage], int]

MAX_MANIFEST_BYTES = 2**30
DELIMITED = (".csv", ".tsv", ".tab", ".txt", ".lst", ".list", ".csv.gz", ".tsv.gz")
JSON = (".jsonl", ".ndjson", ".json", ".jsonl.gz")
EXCEL = (".xlsx", ".xlsm")
SUFFIXES = (*DELIMITED, *JSON, *EXCEL, ".parquet")


class Reading(Spelling, total=False):
    """The options that override how a table's file is read."""

    encoding: str | None
    separator: str | None
    header_row: int | None
    sheet: str | None


@dataclass
class Sheet:
    name: str
    """The file's, within the source."""
    table: pd.DataFrame
    """Indexed by line number."""
    details: list[str]
    """How it was read, for the account."""
    has_header: bool = True
    tab: str = ""

    @property
    def title(self) -> str:
        return f"{self.name}, sheet {self.tab}" if self.tab else self.name

    @property
    def folder(self) -> str:
        return self.name.rpartition("/")[0]

    @property
    def split(self) -> str | None:
        return split_in(self.tab) or split_in(self.name.rpartition("/")[2])

    @property
    def is_typed(self) -> bool:
        return self.name.lower().endswith(".parquet") or ID_COLUMN in self.table


def read_sheets(
    source: Source,
    name: str,
    names_image: NamesImage,
    ledger: Ledger,
    reading: Reading,
    find_header: FindHeader = headers.find_header,
) -> list[Sheet]:
    """Read a file. names_image says whether a cell stands for an image, as no title does."""
    if name.lower().endswith(".parquet"):
        file = open_parquet(source.describe(name), as_seekable(source, name))
        has_paths = find_column(file.schema_arrow.names, IMAGE_COLUMNS) is not None
        table = to_frame(file.read(), file.schema_arrow, keeps_index=not has_paths)
        return [Sheet(name, table.set_axis(range(1, len(table) + 1)), ["Parquet"])]
    if name.lower().endswith(EXCEL):
        return _excel_sheets(source, name, names_image, ledger, reading, find_header)
    where, data = source.describe(name), _bytes(source, name)
    if cause := explain_content(data[:512]):
        raise DatasetError(f"{where}: {cause}")
    encoding = reading.get("encoding") or delimited.guess_encoding(data)
    text = delimited.decoded(where, data, encoding)
    if name.lower().endswith(JSON):
        return [Sheet(name, _json_table(where, text), [encoding])]
    separator = delimited.checked_separator(reading.get("separator")) or delimited.guess_separator(
        text
    )
    rows = delimited.split_rows(where, text, separator, names_image)
    details = [encoding, f"{delimited.SEPARATOR_NAMES.get(separator, separator)}-separated"]
    return [_from_rows(name, rows, details, names_image, ledger, reading, find_header)]


def checked_header_row(reading: Reading) -> int | None:
    row = reading.get("header_row")
    if row is not None and not (isinstance(row, int) and row >= 0):
        raise DatasetError(f"header_row must be a line number, or 0 for none, not {row!r}.")
    return row


def _bytes(source: Source, name: str) -> bytes:
    if not name.lower().endswith(".gz"):
        return source.read(name, refuse_over=MAX_MANIFEST_BYTES)
    span = unpacked(source, name)
    if span.size > MAX_MANIFEST_BYTES:
        raise DatasetError(f"{name} is over the limit of {MAX_MANIFEST_BYTES // 2**20:,} MB.")
    return as_file(source, name).read_bytes()


def _from_rows(
    name: str,
    rows: delimited.Rows,
    details: list[str],
    names_image: NamesImage,
    ledger: Ledger,
    reading: Reading,
    find_header: FindHeader,
) -> Sheet:
    header = checked_header_row(reading)
    header = find_header(rows, names_image) if header is None else header
    if header != 1:
        details.append(f"header on line {header}" if header else "no header")
    return Sheet(
        name, headers.as_table(name, rows, header, names_image, ledger), details, header > 0
    )


def _excel_sheets(
    source: Source,
    name: str,
    names_image: NamesImage,
    ledger: Ledger,
    reading: Reading,
    find_header: FindHeader,
) -> list[Sheet]:
    where = source.describe(name)
    if not (head := source.read(name, 512)).startswith(b"PK"):
        raise wrong_content(where, head, "an Excel workbook without a password")
    try:
        tabs = dict(_excel_rows(source, name))
    except DatasetError:
        raise
    except Exception as error:  # openpyxl raises whatever its parsers run into
        raise damaged(where, error) from error
    if (wanted := reading.get("sheet")) is not None and str(wanted) not in tabs:
        raise DatasetError(f"{where} has no sheet {wanted!r}. There are {abridged(tabs)}.")
    chosen = (
        [str(wanted)]
        if wanted is not None
        else [
            tab
            for tab, rows in tabs.items()
            if any(names_image(c) for row in rows.values() for c in row)
        ]
    )
    sheets = []
    for tab in chosen or list(tabs)[:1]:
        sheets.append(
            _from_rows(name, tabs[tab], ["Excel"], names_image, ledger, reading, find_header)
        )
        sheets[-1].tab = tab if len(tabs) > 1 else ""
    return sheets


def _excel_rows(source: Source, name: str) -> Iterator[tuple[str, delimited.Rows]]:
    from openpyxl import load_workbook

    path = as_file(source, name)
    parts = Zip(LocalFile.at(path))
    size = sum(map(parts.size, parts.names))
    check_expansion(name, packed_bytes=path.stat().st_size, unpacked_bytes=size)
    with warnings.catch_warnings(action="ignore"):  # of styles and extensions that are not read
        book = load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
        for tab in book.worksheets:
            tab.reset_dimensions()  # writers often state them wrongly
            rows = ([*map(_excel_text, row)] for row in tab.iter_rows())
            yield tab.title, {line: row for line, row in enumerate(rows, start=1) if any(row)}


def _excel_text(cell: Any) -> str:
    """Return a cell as Excel shows it, where that differs in more than looks."""
    if isinstance(cell.value, date):
        return cell.value.isoformat()
    if type(cell.value) is int and not cell.number_format.strip("0"):
        return str(cell.value).zfill(len(cell.number_format))
    return spelled(cell.value)


def _json_table(where: str, text: str) -> pd.DataFrame:
    records = dict(_json_records(where, text))
    table = pd.DataFrame(list(records.values()), index=list(records), dtype=object)
    is_text = {name: pd.api.types.infer_dtype(table[name]) == "string" for name in table}
    return table.astype({name: "str" for name in table if is_text[name]})


def _json_records(where: str, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield numbered records from JSON Lines, a list of records, or a mapping from paths."""
    decoder, position, line = json.JSONDecoder(), 0, 1
    documents: list[tuple[int, Any]] = []
    while start := delimited.NOT_SPACE.search(text, position):
        line += max(text.count("\n", position, start.start()), bool(documents))
        try:
            document, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise DatasetError(f"{where}: it is not valid JSON ({error}).") from error
        documents.append((line, document))
        line += text.count("\n", start.start(), position)
    if len(documents) == 1 and (
        isinstance(documents[0][1], list) or where.lower().endswith(".json")
    ):
        documents = list(enumerate(_listed(documents[0][1]), start=1))
    for number, record in documents:
        if not isinstance(record, dict):
            raise DatasetError(f"{where}: record {number} is not an object with named values.")
        yield number, record


def _listed(document: Any) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if isinstance(images := document.get("images"), list):
        return images
    if (
        find_column(document, (*IMAGE_COLUMNS, *LABEL_COLUMNS)) is not None
    ):  # columns, or one record
        is_record = not all(isinstance(each, dict | list) for each in document.values())
        return (
            [document]
            if is_record
            else pd.DataFrame({n: pd.Series(c) for n, c in document.items()}).to_dict("records")
        )
    return [
        {"path": path} | (value if isinstance(value, dict) else {"label": value})
        for path, value in document.items()
    ]
