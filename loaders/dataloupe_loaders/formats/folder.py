"""Image files, labelled by their folders or by their names."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
from natsort import natsorted, ns

from dataloupe_loaders.about import About, Credit
from dataloupe_loaders.catalog import catalog
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.formats import filename_labels, flowers
from dataloupe_loaders.formats.folder_layout import Place, interpret
from dataloupe_loaders.images import FileImages, Rows
from dataloupe_loaders.sources import Folder, Source
from dataloupe_loaders.tables import NO_SPLIT, classes_column, split_order

Labels = Literal["folder", "filename", "none"]


def detect(source: Source) -> bool:
    """Say whether source holds image files."""
    return bool(source.image_names)


def read(
    source: Source,
    *,
    labels: Labels | None = None,
    classes: Sequence[str] | None = None,
    alphabet: str | None = None,
    default_split: str = NO_SPLIT,
) -> Dataset:
    """Index the files by name. None is decoded until it is shown.

    Parameters
    ----------
    labels
        Where labels come from. By default: class folders, or else names that read as text.
    classes
        The class names in index order, instead of natural order.
    alphabet
        The characters of text labels in code order, instead of those that occur.
    default_split
        The split of images that are in no split folder.
    """
    if labels not in (None, "folder", "filename", "none"):
        raise DatasetError(f'labels must be "folder", "filename" or "none", not {labels!r}.')
    if not (names := source.image_names):
        raise DatasetError(f"{source.path}: no images found.")
    folder_of_file, places = _places(source)
    found = [place.label for place in places]
    credit = Credit(source.path.name)
    if is_flowers := flowers.is_flowers(source, found):
        found, credit = [label and label.lower() for label in found], catalog()["flowers"].credit

    notes: tuple[str, ...] = ()
    if labels is None:
        labels, notes = _guess_labels(source, set(found) - {None})
    if labels == "filename":
        label: object = _text_column([filename_labels.stem(name) for name in names])
    else:
        found = found if labels == "folder" else [None] * len(found)
        label = _spread(found, _class_order(source, found, classes), folder_of_file)
        notes += _nesting_notes(names, found, folder_of_file)

    splits = [place.split or default_split.lower() for place in places]
    split = _spread(splits, sorted(set(splits), key=split_order), folder_of_file)
    table = pd.DataFrame({"id": _text_column(names), "split": split, "label": label})
    if is_flowers and any(photographers := flowers.photographers(source)):
        table["photographer"] = pd.Series(photographers, dtype="str")
    return Dataset(table, FileImages(source, names), About(credit, notes=notes), alphabet=alphabet)


def _places(source: Source) -> tuple[Rows, list[Place]]:
    """Return each image's folder number, and what each folder means."""
    numbers: dict[str, int] = {}
    folders = (name.rpartition("/")[0] for name in source.image_names)
    folder_of_file = np.array([numbers.setdefault(folder, len(numbers)) for folder in folders])
    parts = [tuple(_as_unicode(folder).split("/")) if folder else () for folder in numbers]
    places = interpret(parts, is_archive=not isinstance(source, Folder))
    return folder_of_file, [places[each] for each in parts]


def _guess_labels(source: Source, classes: set[str | None]) -> tuple[Labels, tuple[str, ...]]:
    if len(classes) > 1:
        return "folder", ()
    reason = filename_labels.reason_against(source, source.image_names)
    if reason is None:
        return "filename", ('Labels are the file names. Pass labels="none" if they are not.',)
    if classes:
        return "folder", ()
    return "none", (
        f"The images are unlabelled: their names were not taken for labels, as {reason}. "
        'If each is named by its text, pass labels="filename" (--labels filename).',
    )


def _nesting_notes(
    names: Sequence[str], found: Sequence[str | None], folder_of_file: Rows
) -> tuple[str, ...]:
    """Say so if images lie below their class folder, since the inner one may be the real class."""
    _, first_files = np.unique(folder_of_file, return_index=True)
    for label, file in zip(found, first_files, strict=True):
        folder = _as_unicode(names[file].rpartition("/")[0])
        if label and folder.rpartition("/")[2].lower() != label.lower():
            return (
                f"Images in {folder} have the label {label}. If the inner folders are the "
                "classes, open the folder that holds them.",
            )
    return ()


def _class_order(
    source: Source, found: Sequence[str | None], given: Sequence[str] | None
) -> Sequence[str]:
    present = sorted({label for label in found if label})
    if given is None:
        return natsorted(present, alg=ns.IGNORECASE)
    if isinstance(given, str) or len(set(given)) != len(given):
        raise DatasetError(f"classes must be a list of distinct names, not {given!r}.")
    if strangers := [name for name in present if name not in given]:
        raise DatasetError(f"{source.path} has the class {strangers[0]!r}, which classes= lacks.")
    return given


def _spread(values: Sequence[str | None], order: Sequence[str], folder_of_file: Rows) -> object:
    """Give every file its folder's value."""
    codes: dict[str | None, int] = {name: code for code, name in enumerate(order)}
    return classes_column(np.array([codes.get(v, -1) for v in values])[folder_of_file], order)


def _text_column(names: Sequence[str]) -> "pd.Series[str]":
    return pd.Series([name if name.isascii() else _as_unicode(name) for name in names], dtype="str")


def _as_unicode(name: str) -> str:
    """Spell out the bytes of a file name that is not valid UTF-8."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
