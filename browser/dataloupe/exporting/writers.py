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

from dataloupe.inspection import as_file
from dataloupe_loaders.class_sets import holds_sets
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.progress import reporting
from dataloupe_loaders.saved import (
    DESCRIPTION_FILE,
    FIELD_PREFIX,
    ID_COLUMN,
    ROW_COLUMN,
    description_of,
)
from dataloupe_loaders.splits import NO_SPLIT

_UNSAFE = re.compile(
    r'[%/\\<>:"|?*\x00-\x1f]|^[. _]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).', re.IGNORECASE
)
_LONGEST_NAME_BYTES = 180
_GROUP_BYTES, _GROUP_ROWS = 16 * 2**20, 1000
_TAKEN = ("image", "images", "file_name", "labels", "text", "class_names")


def write_folder(dataset: Dataset, folder: Path) -> None:
    """Write split/class/name. Each split's manifest has what folders cannot hold."""
    labels = dataset.table["label"]
    classes = _Names()
    has_folders = bool(dataset.classes) and not dataset.is_multilabel
    places = {name: classes.take(name) + "/" for name in dataset.classes if has_folders}
    # Hugging Face wants one schema for all splits, which JSON cannot give a column of gaps.
    splits, table = _splits(dataset), _plain(dataset)
    homes = {name: "" if dataset.splits == (NO_SPLIT,) else f"{name}/" for name in splits}
    folders = np.array([places.get(label, "") for label in labels], object)
    for name, rows in splits.items():
        folders[rows] = homes[name] + folders[rows]
    paths = _write_files(dataset, folder, folders.tolist())
    columns = pa.Table.from_pandas(table, preserve_index=False)
    for name, rows in splits.items():
        own = pa.array([paths[row].removeprefix(homes[name]) for row in rows.tolist()])
        pq.write_table(
            columns.take(rows).add_column(0, "file_name", own),
            folder / homes[name] / "metadata.parquet",
        )
    _describe(dataset, folder, {name: f"{home}**" for name, home in homes.items()})


def write_manifest(dataset: Dataset, folder: Path) -> None:
    cells = _plain(dataset).astype(object)
    cells.insert(0, "file_name", _write_files(dataset, folder, ["images/"] * len(dataset)))
    with (folder / "metadata.jsonl").open("w", encoding="utf-8") as file:
        for record in cells.where(cells.notna(), None).to_dict("records"):
            file.write(json.dumps(record, ensure_ascii=False, default=str) + "\n")
    _describe(dataset, folder, {"train": "**"})


def write_parquet(dataset: Dataset, folder: Path) -> None:
    (folder / "data").mkdir(parents=True)
    table, features = _plain(dataset), dict[str, Any](image={"_type": "Image"})
    if dataset.classes:
        label = {"_type": "ClassLabel", "names": dataset.classes}
        features["label"] = (
            {"_type": "Sequence", "feature": label} if dataset.is_multilabel else label
        )
        codes = dataset.arrays(only="labels")
        table["label"] = pd.Series(
            [*map(np.flatnonzero, codes)] if dataset.is_multilabel else codes
        )
    elif dataset.text_coding:
        table = table.rename(columns={"label": "text"})
    columns = pa.Table.from_pandas(table, preserve_index=False)
    schema = columns.schema.insert(
        0, pa.field("image", pa.struct({"bytes": pa.binary(), "path": pa.string()}))
    )
    schema = schema.with_metadata({"huggingface": json.dumps({"info": {"features": features}})})
    splits = _splits(dataset)
    with reporting("Saving images", len(dataset), " images") as report:
        for name, rows in splits.items():
            with pq.ParquetWriter(folder / f"data/{name}-00000-of-00001.parquet", schema) as writer:
                for some, cells in _row_groups(dataset, rows):
                    images = pa.array(cells, schema.field(0).type)
                    writer.write_table(columns.take(some).add_column(0, schema.field(0), images))
                    report(some[-1])
    _describe(dataset, folder, {name: f"data/{name}-*" for name in splits})


def write_npz(dataset: Dataset, path: Path) -> None:
    table, first = _plain(dataset).drop(columns=[ROW_COLUMN]), dataset.image(0)
    labels = table.pop("label")
    arrays = {str(name): _as_array(column) for name, column in table.items()}
    if dataset.classes:
        arrays |= {
            "labels": dataset.arrays(only="labels"),
            "class_names": np.array(dataset.classes),
        }
    elif dataset.text_coding:
        arrays["text"] = _as_array(labels)
    header = {
        "descr": first.dtype.str,
        "fortran_order": False,
        "shape": (len(dataset), *first.shape),
    }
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
                if ((image := dataset.image(row)).shape, image.dtype) != (first.shape, first.dtype):
                    raise DatasetError(
                        f"NPZ takes images of one shape, but there are {first.shape} and "
                        f"{image.shape}. Choose another format."
                    )
                out.write(image.tobytes())
                report(row + 1)


class _Names:
    """Names within one folder that every system takes and tells apart."""

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}

    def take(self, name: str, suffix: str = "") -> str:
        stem = (
            _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", name)
            .encode()[:_LONGEST_NAME_BYTES]
            .decode(errors="ignore")
        )
        chosen = stem
        while (chosen + suffix).casefold() in self._counts:
            self._counts[(stem + suffix).casefold()] += 1
            chosen = f"{stem}~{self._counts[(stem + suffix).casefold()]}"
        self._counts[(chosen + suffix).casefold()] = 1
        return chosen + suffix


def _write_files(dataset: Dataset, folder: Path, places: list[str]) -> list[str]:
    """Write each image into its place, and return the paths."""
    names, paths = {place: _Names() for place in places}, []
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
        raise DatasetError(
            f"No image file can hold {dataset.image(row).dtype} pixels exactly. Choose the format "
            "npz."
        )
    return PurePosixPath(name), data


def _row_groups(dataset: Dataset, rows: Any) -> Iterator[tuple[list[int], list[dict[str, Any]]]]:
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
    table = dataset.table.rename(columns=renamed)
    for name, column in table.items():
        if holds_sets(column):
            table[name] = column.astype(object).map(list, na_action="ignore")
        elif isinstance(column.dtype, pd.CategoricalDtype):
            table[name] = column.astype("str")
    return table.assign(**{ROW_COLUMN: np.arange(len(table))})


def _as_array(column: "pd.Series[Any]") -> Any:
    if column.dtype.kind in "OT":
        cells = column.astype(object).map(
            lambda cell: ", ".join(cell) if isinstance(cell, list) else cell
        )
        return np.array(cells.fillna("").tolist(), str)
    return (
        column.to_numpy(float, na_value=np.nan)
        if column.hasnans and column.dtype.kind != "M"
        else np.array(column.tolist() if column.dtype.kind != "M" else column)
    )


def _splits(dataset: Dataset) -> dict[str, Any]:
    """Return each split's rows, under a name that Hugging Face takes. It reserves "all"."""
    found: dict[str, Any] = {}
    for split in dataset.splits:
        name = re.sub(r"\W", "_", split, flags=re.ASCII)
        name = name if split != NO_SPLIT else "other" if len(dataset.splits) > 1 else "train"
        found[name if name not in found else f"{name}_{len(found)}"] = np.flatnonzero(
            dataset.table["split"] == split
        )
    return found


def _describe(dataset: Dataset, folder: Path, patterns: dict[str, str]) -> None:
    # Without this, Hugging Face would guess the splits from the names of classes and files.
    files = [{"split": name, "path": pattern} for name, pattern in patterns.items()]
    configs = json.dumps([{"config_name": "default", "data_files": files}])
    (folder / "README.md").write_text(f"---\nconfigs: {configs}\n---\n", encoding="utf-8")
    entries = sorted([DESCRIPTION_FILE, *(each.name for each in folder.iterdir())])
    (folder / DESCRIPTION_FILE).write_text(description_of(dataset, entries), encoding="utf-8")
