"""A manifest file as tables: CSV and its relatives, JSON, Excel or Parquet."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.columns import IMAGE_COLUMNS, find_column
from dataloupe_loaders.compression import as_file, as_seekable, unpacked
from dataloupe_loaders.errors import DatasetError, damaged, explain_content
from dataloupe_loaders.fields import Spelling
from dataloupe_loaders.huggingface import open_parquet, to_frame
from dataloupe_loaders.manifests import delimited, excel, headers
from dataloupe_loaders.manifests.json_tables import json_table
from dataloupe_loaders.saved import ID_COLUMN
from dataloupe_loaders.sources import Source
from dataloupe_loaders.splits import split_in

NamesImage = delimited.NamesImage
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
    """Read a file, which has one table unless it is a workbook."""
    where = source.describe(name)

    def from_rows(rows: delimited.Rows, details: list[str], tab: str = "") -> Sheet:
        header = _given_header_row(reading)
        header = find_header(rows, names_image) if header is None else header
        if header != 1:
            details.append(f"header on line {header}" if header else "no header")
        table = headers.as_table(name, rows, header, names_image, ledger)
        return Sheet(name, table, details, header > 0, tab)

    if name.lower().endswith(".parquet"):
        return [Sheet(name, _parquet_table(source, name), ["Parquet"])]
    if name.lower().endswith(EXCEL):
        tabs = excel.read_tabs(source, name)
        chosen = excel.choose_tabs(where, tabs, reading.get("sheet"), names_image)
        return [from_rows(tabs[tab], ["Excel"], tab if len(tabs) > 1 else "") for tab in chosen]
    data = _bytes(source, name)
    if cause := explain_content(data[:512]):
        raise DatasetError(f"{where}: {cause}")
    encoding = reading.get("encoding") or delimited.guess_encoding(data)
    text = delimited.decoded(where, data, encoding)
    if name.lower().endswith(JSON):
        return [Sheet(name, json_table(where, text), [encoding])]
    given = delimited.checked_separator(reading.get("separator"))
    separator = given or delimited.guess_separator(text)
    rows = delimited.split_rows(where, text, separator, names_image)
    details = [encoding, f"{delimited.SEPARATOR_NAMES.get(separator, separator)}-separated"]
    return [from_rows(rows, details)]


def _parquet_table(source: Source, name: str) -> pd.DataFrame:
    file = open_parquet(source.describe(name), as_seekable(source, name))
    has_paths = find_column(file.schema_arrow.names, IMAGE_COLUMNS) is not None
    try:
        table = to_frame(file.read(), file.schema_arrow, keeps_index=not has_paths)
    except (pa.ArrowException, OSError) as error:
        raise damaged(source.describe(name), error) from error
    return table.set_axis(range(1, len(table) + 1))


def _given_header_row(reading: Reading) -> int | None:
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
