"""SVHN's cropped digits: MATLAB files with the arrays X and y."""

import re
from collections import Counter
from pathlib import Path, PurePosixPath
from string import digits
from typing import Any, cast

import numpy as np

from dataloupe_loaders import cache
from dataloupe_loaders.about import About
from dataloupe_loaders.account import Ledger
from dataloupe_loaders.catalog import catalog
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError, damaged, wrong_content
from dataloupe_loaders.images import Block, MappedImages
from dataloupe_loaders.joined_images import joined
from dataloupe_loaders.progress import reporting
from dataloupe_loaders.sources import Source
from dataloupe_loaders.splits import NO_SPLIT, SPLIT_NAMES, split_order
from dataloupe_loaders.tables import check_codes, classes_column, numbered_table

_USUAL_NAME = re.compile(r"(train|test|extra)_32x32\.mat$", re.IGNORECASE)
_MOST_SNIFFED = 8
# MATLAB stores columns first, so its H×W×C×N array lies in memory as N×C×W×H.
_STORED, _TO_HWC = (3, 32, 32), (2, 1, 0)


def detect(source: Source) -> bool:
    """Say whether source holds SVHN's files, by their names or their arrays' headers."""
    return bool(_files(source))


def read(source: Source, ledger: Ledger) -> Dataset:
    """Index the samples. Each file is converted once, and memory-mapped from then on."""
    names = _files(source)
    if not names:
        raise DatasetError(f"{source.path}: no SVHN files, such as train_32x32.mat, found.")
    [(split, most)] = Counter(map(_split, names)).most_common(1)
    if most > 1:
        twins = " and ".join(name for name in names if _split(name) == split)
        raise DatasetError(f"{source.path}: {twins} are both the {split} split; open just one.")

    names.sort(key=lambda name: split_order(_split(name)))
    folders = {_split(name): _converted(source, name) for name in names}
    labels = {split: np.fromfile(folder / "labels", np.uint8) for split, folder in folders.items()}
    table = numbered_table(
        {split: np.arange(len(codes)) for split, codes in labels.items()},
        label=classes_column(np.concatenate(list(labels.values())), list(digits)),
    )
    blocks = [Block.whole_file(folder / "pixels", _STORED, _TO_HWC) for folder in folders.values()]
    ledger.layout.append("SVHN's MATLAB files")
    ledger.used.update(names)
    ledger.notes.extend(
        f"{name} is read as SVHN for the shape of its arrays, so a label 10 is shown as 0."
        for name in names
        if not _USUAL_NAME.search(name)
    )
    return Dataset(table, joined([*map(MappedImages, blocks)]), About(catalog()["svhn"].credit))


def _files(source: Source) -> list[str]:
    mats = source.ending_in(".mat")
    return [
        name
        for number, name in enumerate(mats)
        if _USUAL_NAME.search(name) or (number < _MOST_SNIFFED and _has_digits(source, name))
    ]


def _has_digits(source: Source, name: str) -> bool:
    from scipy.io import whosmat

    try:
        with source.open(name) as file:
            shapes = {array: shape for array, shape, _ in whosmat(cast(Any, file))}
    except Exception:  # some other kind of .mat file, which is no business of this format
        return False
    return "y" in shapes and shapes.get("X", ())[:3] == (32, 32, 3)


def _split(name: str) -> str:
    words = re.split(r"[-._ ]", PurePosixPath(name.lower()).name)
    return next((word for word in words if word in SPLIT_NAMES), NO_SPLIT)


def _converted(source: Source, name: str) -> Path:
    where = source.describe(name)

    def build(folder: Path) -> None:
        images, labels = _checked(where, _load(source, name))
        (folder / "pixels").write_bytes(np.ascontiguousarray(images.T).data)
        # SVHN stores the digit 0 as label 10.
        (folder / "labels").write_bytes((labels % 10).astype(np.uint8).tobytes())

    return cache.entry("svhn", where, source.stamp(name), build)


def _load(source: Source, name: str) -> dict[str, Any]:
    from scipy.io import loadmat
    from tqdm.utils import CallbackIOWrapper

    where, head = source.describe(name), source.read(name, 128)
    if not head.startswith(b"MATLAB 5"):
        raise wrong_content(where, head, "a MATLAB 5 file")
    task = f"Converting {PurePosixPath(name).name}"
    with source.open(name) as file, reporting(task, source.size(name)) as report:
        watched = CallbackIOWrapper(lambda _: report(file.tell()), file, "read")
        try:
            return dict(loadmat(cast(Any, watched), variable_names=["X", "y"]))
        except MemoryError as error:
            raise DatasetError(f"{where}: its arrays do not fit in memory.") from error
        except Exception as error:  # SciPy raises whatever its parser runs into
            raise damaged(where, error) from error


def _checked(where: str, arrays: dict[str, Any]) -> tuple[Any, Any]:
    if missing := [name for name in ("X", "y") if name not in arrays]:
        raise DatasetError(f"{where}: it has no array {missing[0]}; it is cut short or not SVHN.")
    images, labels = np.asarray(arrays["X"]), np.asarray(arrays["y"]).ravel()
    if images.dtype != np.uint8 or images.shape[:3] != (32, 32, 3) or not images.size:
        raise DatasetError(
            f"{where}: X must be uint8 of 32×32×3×N, but is {images.dtype} {images.shape}."
        )
    images = images.reshape(32, 32, 3, -1, order="F")  # MATLAB drops a last axis of length 1
    if len(labels) != images.shape[3]:
        raise DatasetError(
            f"{where}: X has {images.shape[3]:,} images, but y {len(labels):,} labels."
        )
    # Copies in which someone has already turned 10 into 0 are fine; a mixture is not.
    first = 1 if 10 in labels else 0
    check_codes(where, labels, first, first + 9)
    return images, labels
