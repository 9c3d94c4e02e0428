"""What PyTorch's and torchvision's own classes are known to do."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.huggingface import named_classes
from dataloupe_loaders.tensors import as_numpy, plain

_WHOLE_SAMPLERS = ("SequentialSampler", "RandomSampler", "WeightedRandomSampler")


@dataclass
class Chosen:
    """The samples that a data loader's sampler draws from."""

    dataset: Any
    indices: Sequence[int]

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, row: int) -> Any:
        return self.dataset[self.indices[row]]


def is_torch(data: Any, kind: str) -> bool:
    """Say whether data is indexed as PyTorch's class of that name is, and not by an override."""
    method = getattr(type(data), "__getitem__", None)
    place = getattr(method, "__module__", None), getattr(method, "__qualname__", None)
    return place == ("torch.utils.data.dataset", f"{kind}.__getitem__")


def descends_from(data: Any, kind: str) -> bool:
    return any(each.__name__ == kind for each in type(data).__mro__)


def behind_loader(loader: Any) -> Any:
    """Return a data loader's samples, neither shuffled nor collated."""
    sampler = getattr(loader.batch_sampler, "sampler", loader.sampler)
    is_stream = descends_from(loader.dataset, "IterableDataset")
    if is_stream or type(sampler).__name__ in _WHOLE_SAMPLERS:
        return loader.dataset
    return Chosen(loader.dataset, sorted({int(index) for index in sampler}))


def stored_labels(data: Any) -> list[Any] | None:
    """Return torchvision's own list of labels. Other classes may change them on the way out."""
    if _is_subset(data):
        labels = stored_labels(data.dataset)
        return labels and [labels[int(row)] for row in data.indices]
    module = getattr(type(data).__getitem__, "__module__", "")
    if not module.startswith("torchvision.") or getattr(data, "target_transform", None):
        return None
    if hasattr(data, "samples"):
        return [sample[1] for sample in data.samples]
    names = [name for name in ("targets", "labels", "_labels") if hasattr(data, name)]
    labels = as_numpy(getattr(data, names[0])).tolist() if names else []
    return labels if len(labels) == len(data) and _agree(labels, data) else None


def with_classes(table: pd.DataFrame, data: Any, ledger: Ledger) -> pd.DataFrame:
    """Name the labels by a dataset's .classes."""
    while _is_subset(data):
        data = data.dataset
    names = getattr(data, "classes", None)
    is_transformed = getattr(data, "target_transform", None)
    if "label" in table and isinstance(names, list | tuple) and not is_transformed:
        try:
            table["label"] = named_classes(table["label"], [str(name) for name in names])
        except DatasetError:
            ledger.note(
                "The labels do not fit .classes, so they keep their numbers. "
                "Name them with classes=."
            )
    return table


def _is_subset(data: Any) -> bool:
    return isinstance(data, Chosen) or is_torch(data, "Subset")


def _agree(labels: list[Any], data: Any) -> bool:
    """Some of torchvision's sets hand out another target than the one that they list."""
    for row in np.linspace(0, len(data) - 1, 5).astype(int).tolist():
        with suppress(OSError):  # an unreadable file says nothing about the list
            if not np.array_equal(np.asarray(plain(data[row][1]), object), labels[row]):
                return False
    return True
