"""CSV files with a row of pixels for each image, as Kaggle's digits have."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd
import pyarrow as pa

from dataloupe_loaders import cache
from dataloupe_loaders.about import Credit
from dataloupe_loaders.account import Ledger
from dataloupe_loaders.arrangement import arrange, folds_square
from dataloupe_loaders.assembly import Part, assemble_tables
from dataloupe_loaders.compression import as_file, read_head
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.fields import from_text
from dataloupe_loaders.images import Block, MappedImages
from dataloupe_loaders.manifests import delimited
from dataloupe_loaders.manifests.sheets import Reading
from dataloupe_loaders.named_arrays import ArrayOptions
from dataloupe_loaders.pixel_columns import (
    FEWEST_UNNAMED,
    is_spelled_out,
    label_end,
    pixel_columns,
    spelled_values,
)
from dataloupe_loaders.progress import reporting
from dataloupe_loaders.sources import Source
from dataloupe_loaders.splits import NO_SPLIT, split_of_path, split_order
from dataloupe_loaders.wording import abridged

_SUFFIXES = (".csv", ".tsv", ".csv.gz")
_MOST_SNIFFED = 32
_PEEKED_BYTES = 2**19
_BLOCK_BYTES = 2**23


class PixelOptions(Reading, ArrayOptions, total=False):
    pass


@dataclass(frozen=True)
class _Design:
    """What the first lines of a file say of the rest."""

    encoding: str
    separator: str
    skipped_lines: int
    titles: tuple[str, ...]
    pixels: tuple[str, ...]
    """The columns of pixels in order, or the one that spells out a whole image."""
    decimal: str = "."
    note: str = ""


def detect(source: Source) -> bool:
    """Say whether source holds tables whose first lines are rows of pixels."""
    names = [] if source.is_of_image_files else source.ending_in(*_SUFFIXES)[:_MOST_SNIFFED]
    return any(_design(source, name, {}) for name in names)


def read(source: Source, ledger: Ledger, **options: Unpack[PixelOptions]) -> Dataset:
    """Index the samples. Each file is converted once, block by block, and then memory-mapped."""
    designs = {
        name: each
        for name in source.ending_in(*_SUFFIXES)
        if (each := _design(source, name, options))
    }
    if not designs:
        raise DatasetError(f"{source.path}: no table with a row of pixels for each image found.")
    splits = {name: split_of_path(name) or NO_SPLIT for name in designs}
    if len({(splits[name], name.strip("0123456789._-csvtgz")) for name in designs}) > len(
        set(splits.values())
    ):
        raise DatasetError(
            f"{source.path} holds several datasets: {abridged(designs)}. Open one of them."
        )
    ledger.ignore(source.ending_in(*_SUFFIXES), "a table without pixels")
    ledger.used.update(designs)
    parts = [
        _part(source, name, designs[name], ledger, options)
        for name in sorted(designs, key=lambda n: split_order(splits[n]))
    ]
    if options.get("labels") in ("first", "last"):
        options["labels"] = None
    return assemble_tables(parts, Credit(source.path.name), ledger, options)


def _part(
    source: Source, name: str, design: _Design, ledger: Ledger, options: PixelOptions
) -> Part:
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
    ledger.notes += [design.note] if design.note and design.note not in ledger.notes else []
    table = pd.DataFrame(
        {title: from_text(column, ledger, options) for title, column in table.items()}
    )
    return Part(MappedImages(block), table, split_of_path(name) or NO_SPLIT, has_pixels=True)


def _design(source: Source, name: str, options: PixelOptions) -> _Design | None:
    head = read_head(source, name, _PEEKED_BYTES)
    encoding = options.get("encoding") or delimited.guess_encoding(head)
    encoding = "utf-8" if encoding == "ascii" else encoding  # the rest of the file is unseen
    lines = delimited.decoded(name, head, encoding, is_whole=False).splitlines()
    lines = (lines[:-1] if len(head) == _PEEKED_BYTES and len(lines) > 1 else lines)[:200]
    separator = delimited.checked_separator(options.get("separator")) or _separator(lines)
    try:
        rows = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator)]
    except csv.Error:
        return None
    wanted = options.get("header_row")
    for number, row in enumerate(rows[:50]):
        below = [each for each in rows[number + 1 :] if any(each)]
        if not any(row) or (wanted and number + 1 != wanted):
            continue
        decimal = (
            ","
            if separator != "," and any("," in c and _is_number(c) for r in below[:5] for c in r)
            else "."
        )
        values = [cell for cell in row if cell]
        is_counting = values in (
            [*map(str, range(len(values)))],
            [*map(str, range(1, len(values) + 1))],
        )
        titles = tuple(cell or f"column {i}" for i, cell in enumerate(row))
        is_data = len(values) >= FEWEST_UNNAMED and sum(map(_is_number, values)) >= len(values) - 1
        if (
            is_data
            and not wanted
            and (
                is_counting
                or not pixel_columns(values)
                or len(set(values)) < len(values)
                or wanted == 0
            )
        ):
            data = below if is_counting and wanted != 0 else [row, *below]
            if found := _unnamed(data, len(row), options):
                return _Design(
                    encoding, separator, number + (data is below), *found[:2], decimal, found[2]
                )
        spelled = [
            title
            for title, cell in zip(titles, below[0] if below else (), strict=False)
            if is_spelled_out(cell)
        ]
        if (
            len(below[:1])
            and len(below[0]) == len(row)
            and (pixels := pixel_columns(values) or spelled[:1])
            and len(set(titles)) == len(titles)
        ):
            return _Design(encoding, separator, number + 1, titles, tuple(pixels), decimal)
    return None


def _separator(lines: list[str]) -> str:
    """Over so many cells, the separator is the one mark that every long line has equally often."""
    longest = sorted(lines, key=len)[-20:]
    counts = {mark: [line.count(mark) for line in longest] for mark in ";\t|,"}
    return next(
        (
            mark
            for mark, each in counts.items()
            if 2 * sum(map(bool, each)) >= len(each) > 0 and max(each) > 1
        ),
        ",",
    )


def _is_number(cell: str) -> bool:
    return cell.lstrip("+-").replace(",", ".").replace(".", "", 1).partition("e")[0].isdecimal()


def _unnamed(
    rows: list[list[str]], width: int, options: PixelOptions
) -> tuple[tuple[str, ...], tuple[str, ...], str] | None:
    """Name the columns of a file without a header, in which one end may be the label."""
    count = sum(map(bool, rows[0])) if rows else 0
    titles, note = [f"pixel{number}" for number in range(count)], ""
    given, size = options.get("labels"), options.get("shape")
    fits = count % (size[0] * size[1]) == 0 if size else folds_square(count)
    if given in ("first", "last") or not fits:
        ends = [[row[0], row[count - 1]] for row in rows if len(row) >= count > 0]
        is_text = [not all(_is_number(pair[end]) for pair in ends) for end in (0, 1)]
        if given not in ("first", "last"):
            numbers = (
                None
                if any(is_text)
                else np.array([[c.replace(",", ".") for c in pair] for pair in ends], float)
            )
            given = (
                "last" if (is_text[1] if numbers is None else label_end(numbers) == -1) else "first"
            )
            other = "first" if given == "last" else "last"
            note = f'The {given} value of each row is its label. If not, pass labels="{other}".'
        titles[0 if given == "first" else -1] = "label"
    pixels = tuple(title for title in titles if title != "label")
    return (*titles, *(f"column {i}" for i in range(count, width))), pixels, note


def _convert(where: str, path: Path, design: _Design, target: Path) -> bool:
    """Write the pixels as the type that target is named for, or say that they do not fit it."""
    others = [title for title in design.titles if title not in design.pixels]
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
            tables.append(
                table.select(others)
                .append_column("", pa.nulls(len(table), pa.string()))
                .to_pandas()
            )
        else:
            pd.concat(tables or [pd.DataFrame()], ignore_index=True).to_parquet(
                target.with_name("fields.parquet")
            )
            return True
    target.unlink()
    return False


def _blocks(where: str, path: Path, design: _Design) -> Iterator[tuple[Any, Any]]:
    import pyarrow.csv

    is_spelled = len(design.pixels) == 1
    types = dict.fromkeys(design.titles, pa.string()) | dict.fromkeys(
        () if is_spelled else design.pixels, pa.float32()
    )
    options = {
        "read_options": pyarrow.csv.ReadOptions(
            skip_rows=design.skipped_lines,
            column_names=design.titles,
            encoding=design.encoding,
            block_size=_BLOCK_BYTES,
        ),
        "parse_options": pyarrow.csv.ParseOptions(
            delimiter=design.separator,
            invalid_row_handler=lambda row: (
                "error" if row.text.strip(f"{design.separator} ") else "skip"
            ),
        ),
        "convert_options": pyarrow.csv.ConvertOptions(
            column_types=types,
            null_values=[""],
            strings_can_be_null=True,
            decimal_point=design.decimal,
        ),
    }
    done = 0
    with (
        path.open("rb") as file,
        reporting(f"Converting {Path(where).name}", path.stat().st_size) as report,
    ):
        try:
            for batch in pyarrow.csv.open_csv(file, **options):
                table, pixels = _filled_rows(where, batch, design.pixels, done)
                done += len(table)
                report(file.tell())
                if len(table):
                    yield table, pixels
        except (pa.ArrowInvalid, ValueError) as error:
            raise DatasetError(
                f"{where}: a row is not like the others: {str(error)[:200]}"
            ) from error


def _filled_rows(where: str, batch: Any, columns: tuple[str, ...], done: int) -> tuple[Any, Any]:
    """Drop empty rows, and return the others with their pixels."""
    if len(columns) == 1:
        batch = batch.filter(batch[columns[0]].is_valid())
        rows = [spelled_values(cell) for cell in batch[columns[0]].to_pylist()]
        if odd := [number for number, row in enumerate(rows) if len(row) != len(rows[0])]:
            raise DatasetError(
                f"{where}: image {done + odd[0] + 1:,} has {len(rows[odd[0]]):,} pixels, not "
                f"{len(rows[0]):,}."
            )
        return batch, np.array(rows)
    pixels = np.asarray(batch.select(columns).to_tensor(null_to_nan=True))
    gaps = np.isnan(pixels)
    is_filled = ~gaps.all(axis=1)
    if (partial := np.flatnonzero(is_filled & gaps.any(axis=1))).size:
        raise DatasetError(
            f"{where}: image {done + partial[0] + 1:,} has empty cells among its pixels."
        )
    return batch.filter(is_filled), pixels[is_filled]
