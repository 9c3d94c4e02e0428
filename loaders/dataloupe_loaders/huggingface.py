"""Arrow tables as Hugging Face writes them, with class names in the schema."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from dataloupe_loaders.class_sets import sets_column
from dataloupe_loaders.errors import DatasetError, damaged, wrong_content
from dataloupe_loaders.labels import factorize, hot_indices, one_hot_width
from dataloupe_loaders.seekable import Seekable
from dataloupe_loaders.tables import classes_column


def open_parquet(where: str, file: Seekable) -> Any:
    import pyarrow.parquet as pq

    if not (head := file.read_at(0, 512)).startswith(b"PAR1"):
        raise wrong_content(where, head, "a Parquet file")
    try:
        place = file.path if isinstance(file.path, Path) else file.open()
        return pq.ParquetFile(place, buffer_size=2**20, pre_buffer=False)
    except (pa.ArrowException, OSError) as error:
        raise damaged(where, error) from error


def features_of(schema: pa.Schema) -> dict[str, Any]:
    """Return what Hugging Face says of each column, or nothing if it did not write the file."""
    try:
        return dict(json.loads((schema.metadata or {})[b"huggingface"])["info"]["features"])
    except (LookupError, TypeError, ValueError):
        return {}


def image_columns(schema: pa.Schema) -> list[str]:
    """Return the columns that may hold image files: {bytes, path} records, or plain bytes."""
    features = features_of(schema)
    return [
        field.name
        for field in schema
        if _holds_bytes(field.type) and _kind(features.get(field.name)) in ("Image", "Value", None)
    ]


def to_frame(
    table: pa.Table, schema: pa.Schema | None, *, keeps_index: bool = False
) -> pd.DataFrame:
    """Convert a table, giving class indices their names."""
    frame: pd.DataFrame = table.to_pandas(ignore_metadata=True, integer_object_nulls=True)
    if not keeps_index:
        frame = frame.loc[:, ~frame.columns.astype("str").str.startswith("__index_level_")]
    features = features_of(schema) if schema else {}
    for name, feature in features.items():
        if name in frame and (names := class_names(feature)):
            frame[name] = named_classes(frame[name], names)
    return frame


def class_names(feature: Any) -> list[str] | None:
    """Return the names of a ClassLabel, or of a list of them."""
    if isinstance(feature, list) and feature:
        feature = feature[0]
    if not isinstance(feature, dict):
        return None
    is_label = _kind(feature) == "ClassLabel"
    names = feature.get("names") if is_label else class_names(feature.get("feature"))
    return [str(name) for name in names] if isinstance(names, list) and names else None


def named_classes(column: "pd.Series[Any]", names: list[str]) -> Any:
    """Return a column of class indices, or of lists of them, as categories. -1 is unlabelled."""
    names = distinct(names)
    codes, uniques = factorize(column)
    if all(isinstance(each, tuple) for each in uniques) and one_hot_width(uniques) == len(names):
        uniques = [*map(hot_indices, uniques)]
    indices = [np.atleast_1d(np.asarray(each)) for each in uniques]
    if any(each.dtype.kind not in "iuf" or (each % 1).any() for each in indices):
        return column
    if not any(isinstance(each, tuple) for each in uniques):
        stored = np.array([*uniques, -1])[codes]
        _check_indices(stored, names)
        return classes_column(stored.astype(np.int32), names)
    _check_indices(np.concatenate(indices), names)
    return sets_column(codes, [[names[int(i)] for i in each if i >= 0] for each in indices], names)


def _check_indices(indices: Any, names: list[str]) -> None:
    if len(wrong := indices[(indices < -1) | (indices >= len(names))]):
        raise DatasetError(
            f"A sample has the label {wrong[0]:g}, "
            f"but the source names only the classes 0 to {len(names) - 1}."
        )


def distinct(names: list[str]) -> list[str]:
    """Tell apart classes of one name, as ImageNet's two cranes."""
    repeats = pd.Series(names).duplicated().tolist()
    return [f"{name} ({i})" if repeats[i] else name for i, name in enumerate(names)]


def _kind(feature: Any) -> str | None:
    return feature.get("_type") if isinstance(feature, dict) else None


def _holds_bytes(kind: pa.DataType) -> bool:
    if pa.types.is_struct(kind):
        return kind.get_field_index("bytes") >= 0 and _holds_bytes(kind.field("bytes").type)
    return bool(pa.types.is_binary(kind) or pa.types.is_large_binary(kind))
