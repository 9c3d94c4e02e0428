"""A folder or archive of image files, with whatever manifests and annotations lie beside them."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

import pandas as pd

from dataloupe_loaders.about import Credit
from dataloupe_loaders.account import Ledger
from dataloupe_loaders.catalog import catalog
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.formats import flowers
from dataloupe_loaders.formats.annotated import Annotations, find_annotations, mask_folders
from dataloupe_loaders.formats.image_files import ImageFiles, dataset_of
from dataloupe_loaders.manifests.applying import ManifestOptions, join_all
from dataloupe_loaders.manifests.finding import find_sheets
from dataloupe_loaders.manifests.joining import Joined
from dataloupe_loaders.manifests.sheets import EXCEL, SUFFIXES, Sheet, read_sheets
from dataloupe_loaders.sources import SingleFile, Source
from dataloupe_loaders.splits import NO_SPLIT
from dataloupe_loaders.wording import abridged

_BESIDE_ANNOTATIONS = (".csv", ".tsv", ".jsonl", *EXCEL)
Named = str | os.PathLike[str]


def detect(source: Source) -> bool:
    """Say whether source holds image files."""
    return bool(source.image_names)


def read(
    source: Source,
    ledger: Ledger,
    *,
    layout: str | None = None,
    manifest: Named | Sequence[Named] | None = None,
    root: Named | None = None,
    default_split: str = NO_SPLIT,
    **options: Unpack[ManifestOptions],
) -> Dataset:
    """Index the files by name. None is decoded until it is shown."""
    if not source.image_names:
        raise DatasetError(f"{source.path}: no images found.")
    images = ImageFiles(source, source.image_names, layout)
    if not layout and (masks := mask_folders(images.folder_names)):
        images = ImageFiles(source, _without_masks(source, masks, ledger), None)
    credit = Credit(source.path.name)
    if is_flowers := flowers.is_flowers(source, images.classes):
        credit = catalog()["flowers"].credit
        images.lower_classes()

    joins: list[Joined] = []
    annotations = find_annotations(source) if source.other_names else None
    if annotations:
        keeps_folders = bool(layout) or options.get("labels") == "folder"
        _pass_over(annotations, images, ledger, keeps_folders=keeps_folders)
    if manifest not in (None, "none"):
        sheets = _named_sheets(source, images, manifest, ledger, options)
        start = _inside(source, root)
        joins = join_all(sheets, images.files(), ledger, options, folder=start, are_named=True)
    elif manifest is None and source.other_names:
        files = images.files()
        tables = source.ending_in(*(_BESIDE_ANNOTATIONS if annotations else SUFFIXES))
        sheets = find_sheets(source, tables, files, ledger, options, classes=images.classes)
        joins = join_all(sheets, files, ledger, options, folder=_inside(source, root))
        if annotations:
            joins += _split_lists(source, images, annotations, ledger)
            options.setdefault("labels", None if sheets else "folder")

    table, label_name = images.table(joins, ledger, options)
    if is_flowers and any(photographers := flowers.photographers(source, images.names, ledger)):
        table["photographer"] = pd.Series(photographers, dtype="str")
    if empty := source.listing.empty_folders:
        ledger.note(f"These folders are empty, and so are no classes: {abridged(sorted(empty))}.")
    return dataset_of(
        source, images.names, table, credit, ledger, options, label_name, default_split
    )


def _without_masks(source: Source, masks: tuple[str, ...], ledger: Ledger) -> list[str]:
    left_out = (name for name in source.image_names if name.startswith(masks))
    ledger.ignore(left_out, "a mask, which is not read")
    ledger.note(
        f"The images in {abridged(sorted(masks), 4)} are taken for annotations, and were not read. "
        'To see them too, pass layout="flat".'
    )
    return [name for name in source.image_names if not name.startswith(masks)]


def _pass_over(
    annotations: Annotations, images: ImageFiles, ledger: Ledger, *, keeps_folders: bool
) -> None:
    if not keeps_folders:
        images.as_annotated()
    ledger.layout.append(f"laid out for {annotations.kind}")
    ledger.ignore(annotations.names, f"{annotations.kind} annotations, which are not read")
    ledger.note(
        f"This is a {annotations.kind} dataset. Its annotations were not read: only the images and "
        'their splits were. If its folders are classes, pass labels="folder".'
    )


def _split_lists(
    source: Source, images: ImageFiles, annotations: Annotations, ledger: Ledger
) -> list[Joined]:
    if any(place.split for place in images.places):
        return []
    files, sheets = images.files(), []
    for name in annotations.split_lists:
        sheets += read_sheets(source, name, files.knows, ledger, {})
    joins = join_all(sheets, files, ledger, {})
    for joined in joins:
        joined.table = joined.table[[]].assign(split=joined.sheet.split or "trainval")
    return joins


def _named_sheets(
    source: Source,
    images: ImageFiles,
    given: Named | Sequence[Named],
    ledger: Ledger,
    options: ManifestOptions,
) -> list[Sheet]:
    knows, sheets = images.files().knows, []
    if isinstance(given, str):
        listed = given.split(",")  # as on a command line
        given = listed if all(each.lower().endswith(SUFFIXES) for each in listed) else [given]
    elif isinstance(given, os.PathLike):
        given = [given]
    for each in given:
        path = Path(each).expanduser()
        if (name := _inside(source, each)) in source.other_names:
            sheets += read_sheets(source, str(name), knows, ledger, options)
        elif path.is_file():
            sheets += read_sheets(SingleFile(path.absolute()), path.name, knows, ledger, options)
        else:
            raise DatasetError(f"manifest={os.fspath(each)!r} is no file in {source.path} or here.")
    return sheets


def _inside(source: Source, given: Named | None) -> str | None:
    """Return a path relative to the source, whether it was given so or from the current folder."""
    if given is None:
        return None
    path = Path(os.path.abspath(Path(given).expanduser()))  # noqa: PTH100
    if isinstance(source.path, Path) and path.exists() and path.is_relative_to(source.path):
        given = path.relative_to(source.path)
    return Path(given).as_posix().removesuffix(".")
