"""Each form in which a dataset can be saved."""

import json
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from dataloupe.exporting.file_names import FileNames
from dataloupe.exporting.tables import with_lists
from dataloupe.inspection import as_file
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.images import Rows
from dataloupe_loaders.progress import reporting
from dataloupe_loaders.saved import (
    DESCRIPTION_FILE,
    FIELD_PREFIX,
    ID_COLUMN,
    ROW_COLUMN,
    description_of,
)
from dataloupe_loaders.splits import NO_SPLIT

_GROUP_BYTES, _GROUP_ROWS = 16 * 2**20, 1000
_TAKEN = ("image", "images", "file_name", "labels", "text", "class_names")
"""A field of one of these names would mean something else to a reader."""
_IMAGE_FIELD = pa.field("image", pa.struct({"bytes": pa.binary(), "path": pa.string()}))


def write_folder(dataset: Dataset, folder: Path) -> None:
    """Write split/class/name. Each split's manifest has what folders cannot hold."""
    names, splits = FileNames(), _splits(dataset)
    classes = () if dataset.is_multilabel else dataset.classes
    places = {name: f"{names.take(name)}/" for name in classes}
    homes = {name: "" if dataset.splits == (NO_SPLIT,) else f"{name}/" for name in splits}
    folders = np.array([places.get(label, "") for label in dataset.table["label"]], object)
    for name, rows in splits.items():
        folders[rows] = homes[name] + folders[rows]
    paths = _write_files(dataset, folder, folders.tolist())
    # Hugging Face wants one schema for all splits, which JSON cannot give a column of gaps.
    columns = pa.Table.from_pandas(_plain(dataset), preserve_index=False)
    for name, rows in splits.items():
        files = pa.array([paths[row].removeprefix(homes[name]) for row in rows.tolist()])
        manifest = columns.take(rows).add_column(0, "file_name", files)
        pq.write_table(manifest, folder / homes[name] / "metadata.parquet")
    _describe(dataset, folder, {name: f"{home}**" for name, home in homes.items()})


def write_manifest(dataset: Dataset, folder: Path) -> None:
    """Write all images into one folder, beside a JSON Lines file with a line for each."""
    cells = _plain(dataset).astype(object)
    cells.insert(0, "file_name", _write_files(dataset, folder, ["images/"] * len(dataset)))
    with (folder / "metadata.jsonl").open("w", encoding="utf-8") as file:
        for record in cells.where(cells.notna(), None).to_dict("records"):
            file.write(json.dumps(record, ensure_ascii=False, default=str) + "\n")
    _describe(dataset, folder, {"train": "**"})


def write_parquet(dataset: Dataset, folder: Path) -> None:
    """Write a shard for each split, as Hugging Face lays them out."""
    (folder / "data").mkdir(parents=True)
    table, features = _plain(dataset), dict[str, Any](image={"_type": "Image"})
    if dataset.classes:
        label: dict[str, Any] = {"_type": "ClassLabel", "names": dataset.classes}
        codes = dataset.arrays(only="labels")
        if dataset.is_multilabel:
            label = {"_type": "Sequence", "feature": label}
            codes = [*map(np.flatnonzero, codes)]
        features["label"], table["label"] = label, pd.Series(codes)
    elif dataset.text_coding:
        table = table.rename(columns={"label": "text"})
    columns = pa.Table.from_pandas(table, preserve_index=False)
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    schema = columns.schema.insert(0, _IMAGE_FIELD).with_metadata(metadata)
    splits, done = _splits(dataset), 0
    with reporting("Saving images", len(dataset), " images") as report:
        for name, rows in splits.items():
            with pq.ParquetWriter(folder / f"data/{name}-00000-of-00001.parquet", schema) as writer:
                for some, cells in _row_groups(dataset, rows):
                    images = pa.array(cells, _IMAGE_FIELD.type)
                    writer.write_table(columns.take(some).add_column(0, _IMAGE_FIELD, images))
                    report(done := done + len(some))
    _describe(dataset, folder, {name: f"data/{name}-*" for name in splits})


def write_npz(dataset: Dataset, path: Path) -> None:
    """Write what np.savez would, without ever holding all images in memory."""
    table, first = _plain(dataset).drop(columns=[ROW_COLUMN]), dataset.image(0)
    labels = table.pop("label")
    arrays = {str(name): _as_array(column) for name, column in table.items()}
    if dataset.classes:
        arrays["labels"] = dataset.arrays(only="labels")
        arrays["class_names"] = np.array(dataset.classes)
    elif dataset.text_coding:
        arrays["text"] = _as_array(labels)
    shape = (len(dataset), *first.shape)
    header = {"descr": first.dtype.str, "fortran_order": False, "shape": shape}
    with (
        zipfile.ZipFile(path, "x") as archive,
        reporting("Saving images", len(dataset), " images") as report,
    ):
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as out:
                np.lib.format.write_array(out, array, allow_pickle=False)
        with archive.open("images.npy", "w", force_zip64=True) as out:
            np.lib.format.write_array_header_2_0(out, header)
            for row in range(len(dataset)):
                image = dataset.image(row)
                if image.shape != first.shape or image.dtype != first.dtype:
                    raise DatasetError(
                        f"NPZ takes images of one shape, but there are {first.shape} and "
                        f"{image.shape}. Choose another format."
                    )
                out.write(image.tobytes())
                report(row + 1)


def _write_files(dataset: Dataset, folder: Path, places: list[str]) -> list[str]:
    """Write each image into its place, and return the paths."""
    names, paths = {place: FileNames() for place in places}, []
    for place in names:
        (folder / place).mkdir(parents=True, exist_ok=True)
    with reporting("Saving images", len(dataset), " images") as report:
        for row, place in enumerate(places):
            name, data = _image_file(dataset, row)
            paths.append(place + names[place].take(name.stem, name.suffix))
            (folder / paths[-1]).write_bytes(data)
            report(row + 1)
    return paths


def _image_file(dataset: Dataset, row: int) -> tuple[PurePosixPath, bytes]:
    name, data = as_file(dataset, row)
    if name.endswith(".npy"):
        dtype = dataset.image(row).dtype
        raise DatasetError(f"No image file can hold {dtype} pixels exactly. Choose the format npz.")
    return PurePosixPath(name), data


def _row_groups(dataset: Dataset, rows: Rows) -> Iterator[tuple[list[int], list[dict[str, Any]]]]:
    some, cells, size = list[int](), list[dict[str, Any]](), 0
    for row in rows.tolist():
        some.append(row)
        cells.append({"bytes": _image_file(dataset, row)[1], "path": None})
        size += len(cells[-1]["bytes"])
        if size >= _GROUP_BYTES or len(some) == _GROUP_ROWS or row == rows[-1]:
            yield some, cells
            some, cells, size = [], [], 0


def _plain(dataset: Dataset) -> pd.DataFrame:
    """Return the table in types that any reader knows, with what restores its ids and order."""
    renamed = {"id": ID_COLUMN} | {name: FIELD_PREFIX + name for name in _TAKEN}
    table = with_lists(dataset).rename(columns=renamed)
    for name in table.select_dtypes("category"):
        table[name] = table[name].astype("str")
    return table.assign(**{ROW_COLUMN: np.arange(len(table))})


def _as_array(column: "pd.Series[Any]") -> Any:
    if column.dtype.kind in "OT":
        cells = column.astype(object).fillna("").tolist()
        return np.array([", ".join(c) if isinstance(c, list) else c for c in cells], str)
    if column.dtype.kind == "M":
        return np.array(column)
    return column.to_numpy(float, na_value=np.nan) if column.hasnans else np.array(column.tolist())


def _splits(dataset: Dataset) -> dict[str, Rows]:
    """Return each split's rows, under a name that Hugging Face takes. It reserves "all"."""
    found: dict[str, Rows] = {}
    unsplit = "other" if len(dataset.splits) > 1 else "train"
    for split in dataset.splits:
        name = unsplit if split == NO_SPLIT else re.sub(r"\W", "_", split, flags=re.ASCII)
        if name in found:
            name = f"{name}_{len(found)}"
        found[name] = np.flatnonzero(dataset.table["split"] == split)
    return found


def _describe(dataset: Dataset, folder: Path, patterns: dict[str, str]) -> None:
    # Without this, Hugging Face would guess the splits from the names of classes and files.
    files = [{"split": name, "path": pattern} for name, pattern in patterns.items()]
    configs = json.dumps([{"config_name": "default", "data_files": files}])
    (folder / "README.md").write_text(f"---\nconfigs: {configs}\n---\n", encoding="utf-8")
    entries = sorted([DESCRIPTION_FILE, *(each.name for each in folder.iterdir())])
    (folder / DESCRIPTION_FILE).write_text(description_of(dataset, entries), encoding="utf-8")
