"""Parquet files with images in a column, as Hugging Face writes them, whole or in shards."""

import re
from contextlib import suppress
from itertools import islice
from typing import Any, Unpack
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa

from dataloupe_loaders.about import Credit
from dataloupe_loaders.account import Ledger
from dataloupe_loaders.arrangement import arrange
from dataloupe_loaders.assembly import Part, assemble_tables
from dataloupe_loaders.columns import PIXEL_COLUMNS, find_column, image_column
from dataloupe_loaders.compression import as_seekable, check_expansion
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.decoding import read_header
from dataloupe_loaders.errors import DatasetError, damaged
from dataloupe_loaders.formats.parquet_images import ParquetImages
from dataloupe_loaders.huggingface import image_columns, open_parquet, to_frame
from dataloupe_loaders.named_arrays import ArrayOptions
from dataloupe_loaders.sources import Source
from dataloupe_loaders.splits import NO_SPLIT, shard_split, split_of_path, split_order
from dataloupe_loaders.wording import abridged, plural

_SUFFIXES = (".parquet", ".pq")
_MOST_SNIFFED = 8
_MOST_EMPTY_BATCHES = 250
_NUMBERED = re.compile(r"(.*)-(\d{5})-of-(\d{5})\b.*")


def detect(source: Source) -> bool:
    """Say whether source holds Parquet files with images inside, and not only their paths."""
    for name in source.ending_in(*_SUFFIXES)[:_MOST_SNIFFED]:
        try:
            if _embedded_columns(open_parquet(name, as_seekable(source, name))):
                return True
        except (DatasetError, pa.ArrowException, OSError):
            return not source.is_of_image_files  # reading it will say what is wrong
    return False


def read(source: Source, ledger: Ledger, **options: Unpack[ArrayOptions]) -> Dataset:
    """Read every column but the images, which are read a row group at a time when shown."""
    names = source.ending_in(*_SUFFIXES)
    holding: dict[str, list[str]] = {}

    def read_shard(name: str) -> Part | None:
        try:
            return _part(source, name, ledger, options, holding)
        except (pa.ArrowException, OSError) as error:
            raise damaged(source.describe(name), error) from error

    shards = source.in_parallel("Reading shards", read_shard, names)
    parts = {name: part for name, part in zip(names, shards, strict=True) if part}
    ledger.ignore(names, "a Parquet file with no images in it")
    ledger.used.update(parts)
    _check_one_configuration(source, list(parts))
    if len(names) > 1:
        _note_missing_shards(names, ledger)
    ledger.layout.append(f"images in {plural(len(parts), 'Parquet file')}")
    ordered = sorted(parts.values(), key=lambda part: split_order(part.split))
    return assemble_tables(ordered, Credit(source.path.name), ledger, options)


def _part(
    source: Source, name: str, ledger: Ledger, options: ArrayOptions, holding: dict[str, list[str]]
) -> Part | None:
    """holding has the columns of images by schema, since finding them means reading some."""
    stored = as_seekable(source, name)
    file = open_parquet(source.describe(name), stored)
    schema = file.schema_arrow
    embedded = holding[str(schema)] = holding.get(str(schema)) or _embedded_columns(file)
    if not embedded:
        return None
    groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
    total = sum(group.total_byte_size for group in groups)
    check_expansion(source.describe(name), packed_bytes=stored.size, unpacked_bytes=total)
    column = image_column(embedded, options.get("images"), ledger)
    others = [each for each in schema.names if each not in (column, *image_columns(schema))]
    table = to_frame(file.read(others), schema)
    kind = schema.field(column).type
    if pa.types.is_struct(kind) and kind.get_field_index("path") >= 0 and "filename" not in table:
        paths = file.read([f"{column}.path"]).flatten().column(0)
        table = table.assign(filename=paths.to_pandas()) if paths.null_count < len(paths) else table
    leaf = f"{column}.bytes" if pa.types.is_struct(kind) else column
    images = ParquetImages(stored, leaf, [group.num_rows for group in groups])
    images.readers = source.readers
    table = _with_partitions(table, name, len(images))
    if column in image_columns(schema) or not len(images):
        return Part(images, table, shard_split(name))
    first = np.array(images.cell(0))[None]
    images.arrangement = arrange(column, first.shape[1:], lambda: first, ledger, options)
    return Part(images, table, shard_split(name), has_pixels=True)


def _embedded_columns(file: Any) -> list[str]:
    """Return the columns of image files, or else of pixels in lists."""
    found, schema = [], file.schema_arrow
    for column in image_columns(schema):
        is_record = pa.types.is_struct(schema.field(column).type)
        leaf = f"{column}.bytes" if is_record else column
        groups = range(file.num_row_groups)  # one at a time, or Arrow would read ahead in them all
        batches = (batch for group in groups for batch in file.iter_batches(4, [group], [leaf]))
        filled = (pa.table(batch).flatten().column(0).drop_null().to_pylist() for batch in batches)
        cells: list[bytes] = next(filter(None, islice(filled, _MOST_EMPTY_BATCHES)), [])
        if (is_record and cells) or any(map(_is_image, cells)):
            found.append(column)
    kinds = {each.name: getattr(each.type, "storage_type", each.type) for each in schema}
    listed = find_column([name for name in kinds if kinds[name].num_fields == 1], PIXEL_COLUMNS)
    return found or ([] if listed is None or listed in image_columns(schema) else [listed])


def _with_partitions(table: pd.DataFrame, name: str, count: int) -> pd.DataFrame:
    """Add the columns that a partitioned dataset keeps in its folders' names, as label=cat."""
    pairs = (unquote(folder).partition("=") for folder in name.split("/")[:-1])
    values = {key: None if "HIVE_DEFAULT" in value else value for key, sign, value in pairs if sign}
    return table.reindex(range(count)).assign(**values)


def _note_missing_shards(names: list[str], ledger: Ledger) -> None:
    found = [each for name in names if (each := _NUMBERED.fullmatch(name))]
    for stem, total in {(each[1], each[3]) for each in found}:
        present = {int(each[2]) for each in found if (each[1], each[3]) == (stem, total)}
        first = 1 if int(total) in present else 0
        for number in sorted(set(range(first, first + int(total))) - present):
            ledger.problem(f"{stem}-{number:05}-of-{total}.parquet", "this shard is missing")


def _is_image(data: bytes) -> bool:
    with suppress(Exception):
        return bool(read_header(data))
    return False


def _check_one_configuration(source: Source, names: list[str]) -> None:
    """A repository may hold several versions of a dataset, each with its own train split."""
    homes: dict[str, set[str]] = {}
    for name in names:
        home = "/".join(folder for folder in name.split("/")[:-1] if "=" not in folder)
        homes.setdefault(split_of_path(name) or NO_SPLIT, set()).add(home)
    if several := next((h for split, h in homes.items() if len(h) > 1 and split != NO_SPLIT), None):
        raise DatasetError(
            f"{source.path} holds several datasets, in {abridged(sorted(several))}. "
            "Open one of those."
        )
