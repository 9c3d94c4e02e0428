"""Parquet files with images in a column, as Hugging Face writes them, whole or in shards."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pyarrow as pa
from cachetools import LRUCache, cached

from dataloupe_loaders import cache
from dataloupe_loaders.about import Credit
from dataloupe_loaders.account import Ledger
from dataloupe_loaders.assembly import Part, assemble_tables
from dataloupe_loaders.columns import TableOptions, image_column
from dataloupe_loaders.compression import as_file, check_expansion
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.decoding import read_header
from dataloupe_loaders.errors import DatasetError, damaged
from dataloupe_loaders.huggingface import image_columns, open_parquet, to_frame
from dataloupe_loaders.lazy_images import LazyImages
from dataloupe_loaders.progress import reporting
from dataloupe_loaders.sources import Source
from dataloupe_loaders.splits import NO_SPLIT, shard_split, split_of_path, split_order
from dataloupe_loaders.wording import abridged, plural

_SUFFIXES = (".parquet", ".pq")
_MOST_SNIFFED = 8
_KEPT_BYTES = 256 * 2**20
_LARGEST_KEPT_BYTES = 64 * 2**20
_SPILLED_ROWS = 64


def detect(source: Source) -> bool:
    """Say whether source holds Parquet files with images inside, and not only their paths."""
    for name in source.ending_in(*_SUFFIXES)[:_MOST_SNIFFED]:
        try:
            if _embedded_columns(open_parquet(name, as_file(source, name))):
                return True
        except (DatasetError, pa.ArrowException, OSError):
            return not source.is_of_image_files  # reading it will say what is wrong
    return False


def read(source: Source, ledger: Ledger, **options: Unpack[TableOptions]) -> Dataset:
    """Read every column but the images, which are read a row group at a time when shown."""
    names = source.ending_in(*_SUFFIXES)
    parts = {}
    with reporting("Reading shards", len(names), " shards") as report:
        for done, name in enumerate(names, start=1):
            try:
                part = _part(source, name, ledger, options.get("images"))
            except (pa.ArrowException, OSError) as error:
                raise damaged(source.describe(name), error) from error
            parts.update({name: part} if part else {})
            report(done)
    ledger.ignore(names, "a Parquet file with no images in it")
    ledger.used.update(parts)
    _check_one_configuration(source, list(parts))
    ledger.layout.append(f"images in {plural(len(parts), 'Parquet file')}")
    ordered = sorted(parts.values(), key=lambda part: split_order(part.split))
    return assemble_tables(ordered, Credit(source.path.name), ledger, options)


def _part(source: Source, name: str, ledger: Ledger, given: str | None) -> Part | None:
    path = as_file(source, name)
    file = open_parquet(source.describe(name), path)
    schema, embedded = file.schema_arrow, _embedded_columns(file)
    if not embedded:
        return None
    groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
    total = sum(group.total_byte_size for group in groups)
    check_expansion(source.describe(name), packed_bytes=path.stat().st_size, unpacked_bytes=total)
    column = image_column(embedded, given, ledger)
    others = [each for each in schema.names if each not in image_columns(schema)]
    table = to_frame(file.read(others), schema)
    kind = schema.field(column).type
    if pa.types.is_struct(kind) and kind.get_field_index("path") >= 0 and "filename" not in table:
        paths = file.read([f"{column}.path"]).flatten().column(0)
        table = table.assign(filename=paths.to_pandas()) if paths.null_count < len(paths) else table
    leaf = f"{column}.bytes" if pa.types.is_struct(kind) else column
    images = ParquetImages(path, leaf, [group.num_rows for group in groups])
    return Part(images, table, shard_split(name))


def _embedded_columns(file: Any) -> list[str]:
    """Return the columns whose first cells are image files."""
    found = []
    for column in image_columns(file.schema_arrow):
        is_record = pa.types.is_struct(file.schema_arrow.field(column).type)
        batches = file.iter_batches(4, columns=[f"{column}.bytes" if is_record else column])
        batch = next(batches, None)
        cells = [] if batch is None else pa.table(batch).flatten().column(0).drop_null().to_pylist()
        if (is_record and cells) or any(map(_is_image, cells)):
            found.append(column)
    return found


def _is_image(data: bytes) -> bool:
    with suppress(Exception):
        return bool(read_header(data))
    return False


def _check_one_configuration(source: Source, names: list[str]) -> None:
    """A repository may hold several versions of a dataset, each with its own train split."""
    homes: dict[str, set[str]] = {}
    for name in names:
        homes.setdefault(split_of_path(name) or NO_SPLIT, set()).add(name.rpartition("/")[0])
    if several := next((h for split, h in homes.items() if len(h) > 1 and split != NO_SPLIT), None):
        raise DatasetError(
            f"{source.path} holds several datasets, in {abridged(sorted(several))}. Open one of "
            "those."
        )


class ParquetImages(LazyImages):
    def __init__(self, path: Path, leaf: str, group_rows: list[int]) -> None:
        super().__init__(sum(group_rows))
        self._path, self._leaf, self._stamp = path, leaf, cache.file_stamp(path)
        self._starts = np.cumsum([0, *group_rows])

    def _load(self, row: int) -> bytes:
        group = int(self._starts.searchsorted(row, "right")) - 1
        cells, _ = _row_group(self._path, self._stamp, self._leaf, group)
        data: bytes | None = cells[row - int(self._starts[group])].as_py()
        if data is None:
            raise DatasetError("the row has no image")
        return data

    def fingerprint(self) -> tuple[str, str]:
        return f"{self._path} {self._leaf}", self._stamp


@cached(LRUCache(_KEPT_BYTES, getsizeof=lambda entry: entry[1]), condition=threading.Condition())
def _row_group(path: Path, stamp: str, leaf: str, group: int) -> tuple[Any, int]:
    """Return a row group's image files, and the memory that they take."""
    cache.check_unchanged(path, stamp)
    file = open_parquet(str(path), path)
    if file.metadata.row_group(group).total_byte_size <= _LARGEST_KEPT_BYTES:
        cells = file.read_row_group(group, [leaf], use_threads=False).flatten().column(0)
        return cells, min(cells.nbytes, _KEPT_BYTES)

    def spill(folder: Path) -> None:
        schema = pa.schema({"image": pa.large_binary()})
        with pa.ipc.new_file(folder / "images.arrow", schema) as writer:
            for batch in file.iter_batches(_SPILLED_ROWS, [group], [leaf], use_threads=False):
                writer.write(pa.table(batch).flatten().rename_columns(schema.names).cast(schema))

    # Parquet cannot seek within a row group, and pandas writes a whole table as one.
    folder = cache.entry("parquet", f"{path} {leaf} {group}", stamp, spill)
    mapped = pa.ipc.open_file(pa.memory_map(str(folder / "images.arrow")))
    return mapped.read_all().column(0), _KEPT_BYTES // 256
