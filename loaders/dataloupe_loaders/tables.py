"""Building a dataset's table: a row per sample, with id, split and label first."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.wording import as_unicode

_PLAIN = np.arange(1000).astype("S3")
_TRIPLES = np.array([b"%03d" % number for number in range(1000)])


def classes_column(codes: NDArray[Any], names: Sequence[str]) -> pd.Categorical:
    """Return class names for indices, where -1 is unlabelled."""
    return pd.Categorical.from_codes(codes, pd.Index(list(names), dtype="str"))


def in_one_piece(table: pd.DataFrame) -> pd.DataFrame:
    """Join the chunks of text columns, which Arrow would otherwise do each time rows are taken."""
    texts = {name: pa.array(table[name]) for name in table if table[name].dtype == "str"}
    for name, text in texts.items():
        if isinstance(text, pa.ChunkedArray):
            table[name] = pd.array(text.combine_chunks(), "str")
    return table


def check_codes(where: str, codes: NDArray[Any], first: int, last: int) -> None:
    """Refuse labels outside first..last, which would otherwise get another class's name."""
    wrong = np.flatnonzero(~np.isin(codes, np.arange(first, last + 1)))
    if len(wrong):
        raise DatasetError(
            f"{where}: labels must run from {first} to {last}, but sample {wrong[0]:,} has "
            f"{codes[wrong[0]]}. The file is damaged or belongs to another dataset."
        )


def file_ids(names: list[str]) -> "pd.Series[str]":
    """Return files' relative paths as ids."""
    return pd.Series(names if "".join(names).isascii() else [*map(as_unicode, names)], dtype="str")


def numbered_ids(prefix: str, numbers: NDArray[Any]) -> "pd.Series[str]":
    """Return ids such as train_000123, for rising numbers."""
    head = f"{prefix}_".encode()
    by_width = np.split(numbers, numbers.searchsorted([10**6, 10**7, 10**8]))
    chunks = [_ids_of_width(head, some, n) for n, some in enumerate(by_width, 6) if len(some)]
    return pd.Series(pa.chunked_array(chunks, pa.large_string()), dtype="str")


def _ids_of_width(head: bytes, numbers: NDArray[Any], digits: int) -> pa.Array:
    """Write the ids as bytes, since Arrow's own formatting takes a second for ten million."""
    parts = [("head", f"S{len(head)}"), ("high", f"S{digits - 6}"), ("middle", "S3"), ("low", "S3")]
    text = np.empty(len(numbers), parts)
    thousands, low = np.divmod(numbers.astype(np.uint32), 1000)
    text["head"], text["middle"], text["low"] = head, _TRIPLES[thousands % 1000], _TRIPLES[low]
    text["high"] = _PLAIN[thousands // 1000] if digits > 6 else b""
    offsets = np.arange(len(numbers) + 1, dtype=np.int64) * text.itemsize
    buffers = pa.py_buffer(offsets), pa.py_buffer(text.view(np.uint8))
    return pa.LargeStringArray.from_buffers(len(numbers), *buffers)


def numbered_table(numbers: Mapping[str, NDArray[Any]], **columns: Any) -> pd.DataFrame:
    """Return the table for rows of arrays, given each split's row numbers in order."""
    ids = pd.concat([numbered_ids(*item) for item in numbers.items()], ignore_index=True)
    sizes = [len(rows) for rows in numbers.values()]
    splits = classes_column(np.repeat(np.arange(len(sizes), dtype=np.int16), sizes), list(numbers))
    return pd.DataFrame({"id": ids, "split": splits, **columns})
