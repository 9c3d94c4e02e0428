"""CSV files with a row of pixels for each image, as Kaggle's digits have."""

import re
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from typing import IO, Any, Unpack

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dataloupe_loaders import cache
from dataloupe_loaders.about import Credit
from dataloupe_loaders.account import Ledger
from dataloupe_loaders.arrangement import arrange
from dataloupe_loaders.assembly import Part, assemble_tables
from dataloupe_loaders.compression import as_file
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.fields import from_text
from dataloupe_loaders.formats.labels_beside import add_labels
from dataloupe_loaders.formats.pixel_csv_design import Design, PixelOptions, design_of
from dataloupe_loaders.images import Block, MappedImages
from dataloupe_loaders.pixel_columns import spelled_stack
from dataloupe_loaders.progress import reporting
from dataloupe_loaders.sources import Source
from dataloupe_loaders.splits import NO_SPLIT, split_of_path, split_order
from dataloupe_loaders.wording import abridged

_SUFFIXES = (".csv", ".tsv", ".csv.gz")
_MOST_SNIFFED = 32
_BLOCK_BYTES = 2**23


def detect(source: Source) -> bool:
    """Say whether source holds tables whose first lines are rows of pixels."""
    names = [] if source.is_of_image_files else source.ending_in(*_SUFFIXES)[:_MOST_SNIFFED]
    return any(design_of(source, name, {}) for name in names)


def read(source: Source, ledger: Ledger, **options: Unpack[PixelOptions]) -> Dataset:
    """Index the samples. Each file is converted once, block by block, and then memory-mapped."""
    designs = {
        name: each
        for name in source.ending_in(*_SUFFIXES)
        if (each := design_of(source, name, options))
    }
    if not designs:
        raise DatasetError(f"{source.path}: no table with a row of pixels for each image found.")
    splits = {name: split_of_path(name) or NO_SPLIT for name in designs}
    kinds = {(split, re.sub(r"\d", "", name)) for name, split in splits.items()}
    if len(kinds) > len(set(splits.values())):
        raise DatasetError(f"{source.path} holds several datasets: {abridged(designs)}. Open one.")
    ledger.ignore(source.ending_in(*_SUFFIXES), "a table without pixels")
    ledger.used.update(designs)
    parts = [
        _part(source, name, designs[name], ledger, options)
        for name in sorted(designs, key=lambda n: split_order(splits[n]))
    ]
    given = options.get("labels")
    if given is None:
        add_labels(source, parts, ledger)
    elif isinstance(given, str) and given in ("first", "last"):
        options["labels"] = None
    return assemble_tables(parts, Credit(source.path.name), ledger, options)


def _part(source: Source, name: str, design: Design, ledger: Ledger, options: PixelOptions) -> Part:
    where = source.describe(name)

    def build(folder: Path) -> None:
        for dtype in ("u1", "f4"):
            if _convert(where, as_file(source, name), design, folder / dtype):
                return

    folder = cache.entry("pixels-csv", f"{where} {design}", source.stamp(name), build)
    [path] = folder.glob("[uf]?")
    table = pd.read_parquet(folder / "fields.parquet").dropna(axis=1, how="all")
    if not len(table):
        raise DatasetError(f"{where}: no images found below its header.")
    rows = np.memmap(path, path.name, "r").reshape(len(table), -1)
    arrangement = arrange(name, rows.shape[1:], lambda: rows[:64], ledger, options)
    block = Block.whole_file(path, arrangement.stored_shape, arrangement.axes, dtype=path.name)
    ledger.layout.append(f"{name} ({design.encoding}, a row of pixels for each image)")
    if design.note:
        ledger.note(design.note)
    table = pd.DataFrame({title: from_text(table[title], ledger, options) for title in table})
    return Part(MappedImages(block), table, split_of_path(name) or NO_SPLIT, has_pixels=True)


def _convert(where: str, path: Path, design: Design, target: Path) -> bool:
    """Write the pixels as the type that target is named for, or say that they do not fit it."""
    others = [title for title in design.titles if title not in design.pixels and title[0] != " "]
    tables, width = [], 0
    with target.open("wb") as out:
        for table, pixels in _blocks(where, path, design):
            if (width := width or pixels.shape[1]) != pixels.shape[1]:
                raise DatasetError(
                    f"{where}: its rows have {width:,} and {pixels.shape[1]:,} pixels."
                )
            with np.errstate(invalid="ignore"):
                stored = pixels.astype(target.name)
            if not np.array_equal(stored, pixels, equal_nan=True):
                break
            out.write(stored.tobytes())
            # A table without any column would lose its number of rows.
            fields = table.select(others).append_column("", pa.nulls(len(table), pa.string()))
            tables.append(fields.to_pandas())
        else:
            whole = pd.concat(tables or [pd.DataFrame()], ignore_index=True)
            whole.to_parquet(target.with_name("fields.parquet"))
            return True
    target.unlink()
    return False


def _open_csv(file: IO[bytes], design: Design) -> Any:
    import pyarrow.csv

    def unless_blank(row: Any) -> str:
        return "error" if row.text.strip(f"{design.separator} ") else "skip"

    types = dict.fromkeys(design.titles, pa.string())
    if len(design.pixels) > 1:
        types |= dict.fromkeys(design.pixels, pa.float32())
    reading = pyarrow.csv.ReadOptions(
        skip_rows=design.skipped_lines,
        column_names=design.titles,
        encoding=design.encoding,
        block_size=_BLOCK_BYTES,
    )
    parsing = pyarrow.csv.ParseOptions(delimiter=design.separator, invalid_row_handler=unless_blank)
    converting = pyarrow.csv.ConvertOptions(
        column_types=types, null_values=[""], strings_can_be_null=True, decimal_point=design.decimal
    )
    return pyarrow.csv.open_csv(file, reading, parsing, converting)


def _blocks(where: str, path: Path, design: Design) -> Iterator[tuple[Any, Any]]:
    done = 0
    with (
        path.open("rb") as file,
        reporting(f"Converting {Path(where).name}", path.stat().st_size) as report,
    ):
        try:
            for batch in _open_csv(file, design):
                table, pixels = _filled_rows(where, batch, design.pixels, done)
                done += len(table)
                report(file.tell())
                if len(table):
                    yield table, pixels
        except (pa.ArrowInvalid, ValueError) as error:
            cause = str(error)[:200]
            raise DatasetError(f"{where}: a row is not like the others: {cause}") from error


def _filled_rows(where: str, batch: Any, columns: tuple[str, ...], done: int) -> tuple[Any, Any]:
    """Drop empty rows, and return the others with their pixels."""
    if any(batch[column].null_count for column in columns):
        batch = batch.filter(reduce(pc.or_, (column.is_valid() for column in batch.columns)))
        gaps = reduce(pc.or_, (batch[column].is_null() for column in columns))
        if (row := pc.index(gaps, True).as_py()) >= 0:
            raise DatasetError(f"{where}: image {done + row + 1:,} has empty cells for its pixels.")
    if len(columns) > 1:
        return batch, np.asarray(batch.select(columns).to_tensor()) if len(batch) else None
    return batch, spelled_stack(where, batch[columns[0]].to_pylist(), done)
