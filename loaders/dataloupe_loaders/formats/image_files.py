"""Image files as a dataset: labelled by their folders, their names or manifests."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from dataloupe_loaders.about import Credit
from dataloupe_loaders.account import Ledger
from dataloupe_loaders.assembly import Part, assemble
from dataloupe_loaders.columns import NO_LABELS
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.formats import filename_labels
from dataloupe_loaders.formats.folder_layout import Parts, Place, follow, interpret, is_container
from dataloupe_loaders.labels import natural_order
from dataloupe_loaders.lazy_images import FileImages
from dataloupe_loaders.manifests.applying import ManifestOptions, apply
from dataloupe_loaders.manifests.joining import Joined
from dataloupe_loaders.manifests.matching import Files
from dataloupe_loaders.sources import Source
from dataloupe_loaders.splits import NO_SPLIT, split_of_path, split_order
from dataloupe_loaders.tables import classes_column, file_ids
from dataloupe_loaders.wording import as_unicode

_OWN_LABELS = ("folder", "filename", NO_LABELS)
_BLOCK = 64


class ImageFiles:
    """Some of a source's image files, and what their folders say of them."""

    def __init__(self, source: Source, names: list[str], layout: str | None) -> None:
        self.source = source
        self.names = names
        self._guesses = Ledger()
        """Notes on the folders, which matter only if labels come from those."""
        runs = _runs_by_folder(names)
        numbers: dict[str, int] = {}
        codes = [numbers.setdefault(folder, len(numbers)) for folder, _ in runs]
        self._folder_of_file = np.repeat(np.array(codes, np.intp), [count for _, count in runs])
        self.folder_names = list(numbers)
        self._folders: list[Parts] = [tuple(as_unicode(f).split("/")) if f else () for f in numbers]
        if layout is None:
            found = interpret(self._folders, self._guesses, is_archive=source.is_archive)
        else:
            found = follow(layout, self._folders)
        self.places = [found[folder] for folder in self._folders]

    @property
    def classes(self) -> set[str]:
        return {place.label for place in self.places if place.label}

    def files(self) -> Files:
        splits = np.array([place.split for place in self.places], object)
        return Files(self.names, splits[self._folder_of_file].tolist())

    def as_annotated(self) -> None:
        """Take no folder for a class, unless they are plainly named for what they show."""
        kinds = {name.strip("0123456789_-") for name in self.classes}
        has_containers = any(is_container(name) for folder in self._folders for name in folder)
        if len(kinds) < 2 or has_containers:
            shared = len(posixpath.commonprefix(self._folders))
            self.places = [
                Place(split_of_path("/".join(folder[shared:])) or place.split, None)
                for folder, place in zip(self._folders, self.places, strict=True)
            ]
            self._guesses.notes.clear()

    def lower_classes(self) -> None:
        self.places = [
            replace(each, label=each.label and each.label.lower()) for each in self.places
        ]

    def folder_table(self) -> pd.DataFrame:
        splits = self._spread([place.split for place in self.places])
        labels = self._spread([place.label for place in self.places])
        return pd.DataFrame({"split": splits, "label": labels})

    def table(
        self, joins: Sequence[Joined], ledger: Ledger, options: ManifestOptions
    ) -> tuple[pd.DataFrame, str]:
        """Return each file's split, label and fields as they are written, and the labels' name."""
        labels = options.get("labels")
        if not isinstance(labels, str | list | tuple | None):
            raise DatasetError(
                "Labels for image files must come with their paths: "
                "pass a DataFrame of both to dl.load."
            )
        is_own = labels in _OWN_LABELS
        if labels is not None and not is_own and not joins:
            raise DatasetError(
                f"labels must be {', '.join(_OWN_LABELS)} or a manifest's column, not {labels!r}. "
                "No manifest names these images; give one with manifest=."
            )
        own = self.folder_table()
        ledger.layout.insert(0, self._description())
        table, name = own.copy(), "label"
        if joins:
            for_manifests = options | {"labels": NO_LABELS} if is_own else options
            table, name = apply(own, joins, self.names, ledger, for_manifests)
        is_by_manifest = any("label" in each.table for each in joins)
        if not is_by_manifest or own["split"].notna().any():
            ledger.notes += self._guesses.notes
        if labels is None and not joins and len(self.classes) < 2:
            labels = self._guess_labels(ledger)
        if labels == "filename":
            stems = [as_unicode(filename_labels.stem(each)) for each in self.names]
            table["label"], name = pd.Series(stems, dtype="str"), "text"
        elif labels == NO_LABELS:
            del table["label"]
        elif not is_by_manifest and self._differ_in_case():
            table["label"] = table["label"].astype("str")  # which lets the spellings be merged
        return table, name

    def _spread(self, values: Sequence[str | None]) -> Any:
        """Give every file its folder's value."""
        order = natural_order({value for value in values if value})
        codes: dict[str | None, int] = {name: code for code, name in enumerate(order)}
        by_folder = np.array([codes.get(value, -1) for value in values])
        return classes_column(by_folder[self._folder_of_file], order)

    def _differ_in_case(self) -> bool:
        """Say whether splits spell a class differently. Side by side, Cat and cat are two."""
        loose = {(place.split, place.label.casefold()) for place in self.places if place.label}
        exact = {(place.split, place.label) for place in self.places if place.label}
        caseless = {name.casefold() for name in self.classes}
        return len(loose) == len(exact) and len(caseless) < len(self.classes)

    def _description(self) -> str:
        splits = sorted({place.split for place in self.places if place.split}, key=split_order)
        sorted_ones = {place.split for place in self.places if place.label}
        if not splits:
            return "class folders" if sorted_ones else "image files"
        loose = [split for split in splits if split not in sorted_ones]
        if not sorted_ones or not loose:
            return "split and class folders" if sorted_ones else "split folders"
        return f"split and class folders, with no classes in {', '.join(loose)}"

    def _guess_labels(self, ledger: Ledger) -> str | None:
        reason = filename_labels.reason_against(self.source, self.names)
        if reason is None:
            ledger.note('Labels are the file names. Pass labels="none" if they are not.')
            return "filename"
        if not self.classes:
            ledger.note(
                f"The images are unlabelled: their names were not taken for labels, as {reason}. "
                'If each is named by its text, pass labels="filename".'
            )
        return None


def _runs_by_folder(names: list[str]) -> list[tuple[str, int]]:
    """Return each stretch of names in one folder, judging whole blocks at once where it can."""
    runs = []
    for start in range(0, len(names), _BLOCK):
        block = names[start : start + _BLOCK]
        folder, slash, _ = block[0].rpartition("/")
        text, count = "\0" + "\0".join(block), len(block)
        is_deeper = text.count("/") != count * block[0].count("/")
        if text.count(f"\0{folder}{slash}") == count and not is_deeper:
            runs.append((folder, count))
        else:
            runs += [(name.rpartition("/")[0], 1) for name in block]
    return runs


def told_by_folders(source: Source, names: list[str]) -> pd.DataFrame:
    """Return the columns split and label, or as many of them as the files' folders give."""
    return ImageFiles(source, names, None).folder_table().dropna(axis=1, how="all")


def dataset_of(
    source: Source,
    names: list[str],
    table: pd.DataFrame,
    credit: Credit,
    ledger: Ledger,
    options: ManifestOptions,
    label_name: str,
    default_split: str = NO_SPLIT,
) -> Dataset:
    ledger.used.update(names)
    ledger.defines_indices = False
    part = Part(FileImages(source, names), table, default_split, file_ids(names))
    return assemble([part], credit, ledger, options, label_name)
