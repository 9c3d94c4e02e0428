"""CIFAR-10 and CIFAR-100, in the Python and binary editions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from dataloupe_loaders.about import About
from dataloupe_loaders.account import Ledger
from dataloupe_loaders.catalog import catalog
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError, Problem
from dataloupe_loaders.formats.cifar_batches import Batch, read_binary, read_pickle, read_pickled
from dataloupe_loaders.formats.safe_pickle import as_text
from dataloupe_loaders.images import MappedImages
from dataloupe_loaders.joined_images import joined
from dataloupe_loaders.sources import Source
from dataloupe_loaders.tables import check_codes, classes_column, numbered_table


@dataclass(frozen=True)
class _LabelSet:
    column: str
    classes: int
    names_key: str
    names_file: str
    """Where the binary edition keeps the class names."""


@dataclass(frozen=True)
class _Design:
    catalog_name: str
    batches: Mapping[str, str]
    """The split of each batch file, in order."""
    meta_file: str
    label_sets: Mapping[str, _LabelSet]
    """By the batch's key, in the order of the binary edition's bytes."""


_CIFAR10 = _Design(
    "cifar10",
    {**{f"data_batch_{number}": "train" for number in range(1, 6)}, "test_batch": "test"},
    "batches.meta",
    {"labels": _LabelSet("label", 10, "label_names", "batches.meta.txt")},
)
_CIFAR100 = _Design(
    "cifar100",
    {"train": "train", "test": "test"},
    "meta",
    {
        "coarse_labels": _LabelSet(
            "coarse_label", 20, "coarse_label_names", "coarse_label_names.txt"
        ),
        "fine_labels": _LabelSet("label", 100, "fine_label_names", "fine_label_names.txt"),
    },
)
_DESIGNS = {batch: design for design in (_CIFAR10, _CIFAR100) for batch in design.batches}
_CIFAR10_BATCH_SIZE = 10_000
_CIFAR100_RECORD_BYTES = 3074


@dataclass(frozen=True)
class _Edition:
    """One copy of a design: the folder that it lies in, and the suffix of its batches."""

    folder: PurePosixPath
    catalog_name: str
    suffix: str

    def name(self, file: str) -> str:
        return str(self.folder / file)


def detect(source: Source) -> bool:
    """Say whether source holds CIFAR batches, without parsing them."""
    return bool(_editions(source))


def read(source: Source, ledger: Ledger) -> Dataset:
    """Index the samples. Pixels stay on disk until shown."""
    edition, design = _one_edition(source)
    present = set(source.other_names)
    files = {batch: edition.name(batch + edition.suffix) for batch in design.batches}
    reader = read_binary if edition.suffix else read_pickled
    batches = {
        batch: reader(source, name, tuple(design.label_sets))
        for batch, name in files.items()
        if name in present
    }
    ledger.layout.append(f"CIFAR batches, {'binary' if edition.suffix else 'Python'} edition")
    ledger.used.update(files[batch] for batch in batches)
    ledger.problems += [
        Problem(name, f"this batch of the {design.batches[batch]} split is missing")
        for batch, name in files.items()
        if name not in present and not source.is_single
    ]

    columns: dict[str, Any] = {}
    for key, label_set in reversed(list(design.label_sets.items())):
        names = _class_names(source.surroundings(), edition, design, label_set, ledger)
        for batch in batches.values():
            check_codes(batch.path, batch.labels[key], 0, len(names) - 1)
        codes = np.concatenate([batch.labels[key] for batch in batches.values()])
        columns[label_set.column] = classes_column(codes, names)
    if all(batch.filenames for batch in batches.values()):
        filenames = [name for batch in batches.values() for name in batch.filenames or ()]
        columns["filename"] = pd.Series(filenames, dtype="str")

    table = numbered_table(_row_numbers(design, batches), **columns)
    images = joined([MappedImages(batch.block) for batch in batches.values()])
    ledger.notes += _doubts(design, columns)
    return Dataset(table, images, About(catalog()[design.catalog_name].credit))


def _editions(source: Source) -> dict[_Edition, _Design]:
    found = {}
    for name in source.other_names:
        stem = name.rpartition("/")[2].removesuffix(".bin")
        if design := _DESIGNS.get(stem):
            path = PurePosixPath(name)
            edition = _Edition(path.parent, design.catalog_name, path.suffix)
            if design is _CIFAR10 or _is_cifar100(source, name, edition):
                found[edition] = design
    return found


def _is_cifar100(source: Source, name: str, edition: _Edition) -> bool:
    """Anything can be called train or test.bin, so look for more than the name."""
    companions = {edition.name("meta"), edition.name("fine_label_names.txt")}
    if companions & set(source.surroundings().other_names):
        return True
    if not edition.suffix:
        return source.read(name, 1) == b"\x80"  # as a pickle starts
    size = source.size(name)
    return size > 0 and size % _CIFAR100_RECORD_BYTES == 0


def _one_edition(source: Source) -> tuple[_Edition, _Design]:
    editions = _editions(source)
    if not editions:
        raise DatasetError(f"{source.path}: no CIFAR batches, such as data_batch_1, found.")
    if len(editions) > 1:
        places = " and ".join(source.describe(each.name(f"*{each.suffix}")) for each in editions)
        raise DatasetError(f"There are several CIFAR datasets here: {places}. Open just one.")
    return next(iter(editions.items()))


def _class_names(
    source: Source, edition: _Edition, design: _Design, labels: _LabelSet, ledger: Ledger
) -> Sequence[str]:
    name = edition.name(labels.names_file if edition.suffix else design.meta_file)
    if name not in source.other_names:
        ledger.problem(name, "is missing, so classes are shown as numbers")
        return [str(number) for number in range(labels.classes)]
    ledger.used.add(name)
    if edition.suffix:
        lines = source.read(name).decode("utf-8-sig", errors="replace").splitlines()
        stored: object = [line.strip() for line in lines if line.strip()]
    else:
        stored = read_pickle(source, name).get(labels.names_key)
    names = [as_text(each) for each in stored] if isinstance(stored, list | tuple) else []
    if len(names) < 2 or len(set(names)) != len(names) or names[0].startswith("<"):
        raise DatasetError(
            f"{source.describe(name)}: expected a list of distinct class names "
            f"({labels.names_key}). The file is damaged or belongs to another dataset."
        )
    return names


def _doubts(design: _Design, columns: Mapping[str, Any]) -> tuple[str, ...]:
    """People pack their own classes in this layout, so another count is not an error."""
    title = catalog()[design.catalog_name].credit.title
    return tuple(
        f"The names file gives {labels.column} {count} classes, where {title} has "
        f"{labels.classes}. Check that it belongs with these batches."
        for labels in design.label_sets.values()
        if (count := len(columns[labels.column].categories)) != labels.classes
    )


def _row_numbers(design: _Design, batches: Mapping[str, Batch]) -> dict[str, Any]:
    """Number samples as the complete dataset does, so that ids survive a missing batch."""
    numbers: dict[str, list[Any]] = {}
    starts = dict.fromkeys(design.batches.values(), 0)
    for name, split in design.batches.items():
        size = len(batches[name]) if name in batches else _CIFAR10_BATCH_SIZE
        if name in batches:
            numbers.setdefault(split, []).append(starts[split] + np.arange(size))
        starts[split] += size
    return {split: np.concatenate(parts) for split, parts in numbers.items()}
