"""One CIFAR batch file, of the Python or the binary edition."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dataloupe_loaders import cache
from dataloupe_loaders.compression import damage_reported, unpacked
from dataloupe_loaders.errors import DatasetError, explain_content
from dataloupe_loaders.formats import safe_pickle
from dataloupe_loaders.images import Block
from dataloupe_loaders.sources import Source

# An image is a red, a green and a blue plane.
_PLANES, _TO_HWC, _IMAGE_BYTES = (3, 32, 32), (1, 2, 0), 3072


@dataclass(frozen=True)
class Batch:
    path: str
    block: Block
    labels: dict[str, NDArray[Any]]
    """Class indices under the batch's own keys, such as fine_labels."""
    filenames: list[str] | None = None

    def __len__(self) -> int:
        return len(next(iter(self.labels.values())))


def read_binary(source: Source, name: str, label_keys: tuple[str, ...]) -> Batch:
    """Map a batch in place. Each record has one byte for each label key, then the image."""
    where, span = source.describe(name), unpacked(source, name)
    record_bytes = len(label_keys) + _IMAGE_BYTES
    if not span.size or span.size % record_bytes:
        cause = explain_content(source.read(name, 512)) or (
            f"{span.size:,} bytes is not a whole number of {record_bytes:,}-byte records. "
            "The file is cut short, or is not this edition of CIFAR."
        )
        raise DatasetError(f"{where}: {cause}")
    block = Block(span, _PLANES, _TO_HWC, label_bytes=len(label_keys))
    labels = np.array(block.records()[:, : len(label_keys)])
    return Batch(where, block, dict(zip(label_keys, labels.T, strict=True)))


def read_pickled(source: Source, name: str, label_keys: tuple[str, ...]) -> Batch:
    """Map a batch from the cache, where it is converted the first time."""
    where = source.describe(name)

    def build(folder: Path) -> None:
        _convert(where, read_pickle(source, name), label_keys, folder)

    folder = cache.entry("cifar", where, source.stamp(name), build)
    fields = json.loads((folder / "fields.json").read_bytes())
    block = Block.whole_file(folder / "pixels", _PLANES, _TO_HWC)
    return Batch(where, block, {key: np.array(fields[key]) for key in label_keys}, fields["names"])


def read_pickle(source: Source, name: str) -> dict[str, Any]:
    with damage_reported(source.describe(name)):
        return safe_pickle.read_dict(source.describe(name), source.read(name))


def _convert(where: str, batch: dict[str, Any], label_keys: tuple[str, ...], folder: Path) -> None:
    if missing := [key for key in ("data", *label_keys) if key not in batch]:
        raise DatasetError(
            f"{where}: a batch of this name has {missing[0]!r}, but this one has only "
            f"{', '.join(batch) or 'nothing'}."
        )
    data = batch["data"]
    if not isinstance(data, np.ndarray) or data.dtype != np.uint8 or data.shape[1:] != (3072,):
        is_array = isinstance(data, np.ndarray)
        found = f"{data.dtype} {data.shape}" if is_array else type(data).__name__
        raise DatasetError(f"{where}: data must be a uint8 array of N×3072, but is {found}.")
    if not len(data):
        raise DatasetError(f"{where}: the batch holds no images.")

    fields: dict[str, Any] = {key: _column(where, batch, key, int) for key in label_keys}
    names = _column(where, batch, "filenames", bytes | str) if "filenames" in batch else None
    fields["names"] = names and [safe_pickle.as_text(name) for name in names]
    (folder / "fields.json").write_text(json.dumps(fields), encoding="utf-8")
    (folder / "pixels").write_bytes(np.ascontiguousarray(data).data)


def _column(where: str, batch: dict[str, Any], key: str, kind: Any) -> list[Any]:
    values = batch[key].tolist() if isinstance(batch[key], np.ndarray) else batch[key]
    if not isinstance(values, list | tuple) or not all(isinstance(v, kind) for v in values):
        raise DatasetError(f"{where}: {key} is not a list with one plain value for each image.")
    if len(values) != len(batch["data"]):
        raise DatasetError(f"{where}: {len(batch['data']):,} images, but {len(values):,} {key}.")
    return list(values)
