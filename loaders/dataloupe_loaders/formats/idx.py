"""IDX files, as MNIST and its relatives come: images and labels in pairs."""

import math
import re
import struct
from collections import defaultdict
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np
from numpy.typing import NDArray

from dataloupe_loaders.about import About, Credit
from dataloupe_loaders.account import Ledger
from dataloupe_loaders.catalog import catalog
from dataloupe_loaders.compression import read_head, unpacked
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError, wrong_content
from dataloupe_loaders.formats import mnist_family as family
from dataloupe_loaders.images import Block, MappedImages
from dataloupe_loaders.joined_images import joined
from dataloupe_loaders.sources import Source, Span
from dataloupe_loaders.splits import NO_SPLIT, SPLIT_NAMES, split_order
from dataloupe_loaders.tables import check_codes, classes_column, numbered_table

_USUAL_NAME = re.compile(r"(images|labels)[-._]idx[13][-._]ubyte(\.gz)?$", re.IGNORECASE)
_FILLER = {"images", "image", "labels", "label", "idx", "idx1", "idx3", "ubyte", "gz", "bin"}
_ROLES = {b"\0\0\x08\x01": "labels", b"\0\0\x08\x03": "images"}
_MOST_SNIFFED = 64
_COMPARED_BYTES = 2**17  # all of MNIST's labels


@dataclass(frozen=True)
class _File:
    name: str
    role: str
    split: str
    prefix: str
    """What the name says besides role and split, such as emnist-letters."""


@dataclass(frozen=True)
class _Split:
    name: str
    images: Span
    shape: tuple[int, ...]
    labels: NDArray[np.uint8] | None
    labels_path: str
    clues: family.Clues


def detect(source: Source) -> bool:
    """Say whether source holds IDX files, by their magic number or their usual names."""
    return bool(_files(source))


def read(source: Source, ledger: Ledger, *, variant: str | None = None) -> Dataset:
    """Index the samples. variant names the member of the MNIST family, such as kmnist."""
    variant = family.spelled(variant) if variant else None
    files = _one_dataset(source, _files(source), variant)
    prefix, wanted = files[0].prefix, {file.split for file in files}
    if len(source.names) == 1:
        source = source.surroundings()
        files += _companions(source, files[0])

    splits = _read_splits(source, files, sorted(wanted, key=split_order), ledger)
    clues = {path: member for split in splits for path, member in split.clues.items()}
    claimed = next((name for name in (variant, prefix) if name in family.VARIANTS), None)
    variant = family.settle(clues, claimed)
    labels, classes = _labels(splits, variant)
    axes = (1, 0) if variant and family.VARIANTS[variant].is_transposed else (0, 1)
    images = joined([MappedImages(Block(split.images, split.shape[1:], axes)) for split in splits])
    numbers = {split.name: np.arange(split.shape[0]) for split in splits}
    table = numbered_table(numbers, label=classes_column(labels, classes))

    credit = catalog()[variant].credit if variant else Credit(source.path.name)
    ledger.layout.append("IDX files of images and labels")
    ledger.notes += family.doubts(clues, variant) if classes else ()
    return Dataset(table, images, About(credit))


def _companions(source: Source, lone: _File) -> list[_File]:
    """Return the other half of a file that was opened alone, from the files beside it."""
    named = (_parse_name(name, lone.role) for name in source.other_names)
    alike = [file.name for file in named if (file.prefix, file.split) == (lone.prefix, lone.split)]
    return [file for file in _files(source, alike) if file.role != lone.role]


def _files(source: Source, names: list[str] | None = None) -> list[_File]:
    files = []
    for number, name in enumerate(source.other_names if names is None else names):
        if usual := _USUAL_NAME.search(name):
            files.append(_parse_name(name, usual[1].lower()))
        elif number < _MOST_SNIFFED and (role := _sniff(source, name)):
            files.append(_parse_name(name, role))
    return files


def _sniff(source: Source, name: str) -> str | None:
    try:
        head = read_head(source, name, 8)
    except (DatasetError, OSError):
        return None
    role = _ROLES.get(head[:4])
    # A CIFAR record can start with the same four bytes; a count above 2**28 gives it away.
    return role if len(head) == 8 and head[4] < 16 else None


def _parse_name(name: str, role: str) -> _File:
    path = PurePosixPath(name.lower().replace("t10k", "test"))
    words = [word for word in re.split(r"[-._ ]", path.name) if word and word not in _FILLER]
    splits = [word for word in [*words, path.parent.name] if word in SPLIT_NAMES]
    prefix = "-".join(word for word in words if word not in SPLIT_NAMES)
    return _File(name, role, splits[0] if splits else NO_SPLIT, prefix)


def _one_dataset(source: Source, files: list[_File], variant: str | None) -> list[_File]:
    """Return the files of one dataset, or refuse to guess among several."""
    if not files:
        raise DatasetError(f"{source.path}: no IDX files, such as train-images-idx3-ubyte, found.")
    files = [file for file in files if file.prefix == variant] or files
    prefixes = sorted({file.prefix for file in files})
    if len(prefixes) > 1:
        raise DatasetError(
            f"{source.path} holds several IDX datasets: {', '.join(p or '…' for p in prefixes)}. "
            f'Open one images file, or choose with variant="{prefixes[-1]}".'
        )
    if variant not in (None, prefixes[0], *family.VARIANTS):
        raise DatasetError(f"No variant {variant!r}. Known are {', '.join(family.VARIANTS)}.")
    if variant and prefixes[0] in family.VARIANTS and prefixes[0] != variant:
        raise DatasetError(f"{source.path} holds {prefixes[0]}, not {variant}.")
    homes = sorted({_home(file.name) for file in files})
    if len(homes) > 1:
        raise DatasetError(f"{source.path} has IDX files in {' and '.join(homes)}; open just one.")
    return files


def _home(name: str) -> str:
    folder = PurePosixPath(name).parent
    # Some unzippers give each file a folder of its own name; people sort files by split.
    is_wrapper = _USUAL_NAME.search(folder.name) or folder.name.lower() in SPLIT_NAMES
    return str(folder.parent if is_wrapper else folder)


def _read_splits(
    source: Source, files: list[_File], names: list[str], ledger: Ledger
) -> list[_Split]:
    copies = defaultdict(list)
    for file in files:
        copies[file.split, file.role].append(file.name)
    splits = []
    for name in names:
        images, labels = copies[name, "images"], copies[name, "labels"]
        if not images:
            ledger.problem(labels[0], f"has no images file, so {name} is left out")
            continue
        if not labels:
            ledger.problem(images[0], f"has no labels file, so {name} is unlabelled")
        ledger.used.update(images[:1], labels[:1])
        ledger.ignore(images[1:] + labels[1:], "a copy of a file that was read")
        splits.append(_read_split(source, name, images, labels))
    if not splits:
        raise DatasetError(f"{source.describe(files[0].name)}: labels without an images file.")
    for split in splits:
        if split.shape[1:] != splits[0].shape[1:]:
            raise DatasetError(
                f"{source.describe(copies[split.name, 'images'][0])}: images of shape "
                f"{split.shape[1:]} do not go with {splits[0].name}'s {splits[0].shape[1:]}."
            )
    return splits


def _read_split(source: Source, name: str, images: list[str], labels: list[str]) -> _Split:
    """Read a split from the first copy of each file; the others are packed twins."""
    _check_twins(source, images)
    _check_twins(source, labels)
    images_path = source.describe(images[0])
    pixels, shape = _payload(source, images[0], "images")
    stack = Block(pixels, shape[1:], (0, 1)).stack()
    clues = {images_path: family.recognise(stack, source, images)}
    codes, labels_path = None, ""
    if labels:
        labels_path = source.describe(labels[0])
        span, (count,) = _payload(source, labels[0], "labels")
        if count != shape[0]:
            raise DatasetError(
                f"{labels_path} has {count:,} labels, but {images_path} has {shape[0]:,} images. "
                "The two files are from different datasets or splits."
            )
        codes = np.fromfile(span.path, np.uint8, count, offset=span.offset)
        clues[labels_path] = family.recognise(codes, source, labels)
    return _Split(name, pixels, shape, codes, labels_path, clues)


def _check_twins(source: Source, copies: list[str]) -> None:
    """Refuse to pick between files of one name that start differently."""
    for twin in copies[1:]:
        first, other = (read_head(source, name, _COMPARED_BYTES) for name in (copies[0], twin))
        if first != other:
            raise DatasetError(
                f"{source.describe(copies[0])} and {twin} should be copies of one file, but they "
                "differ. Move away the one that is not wanted."
            )


def _payload(source: Source, name: str, role: str) -> tuple[Span, tuple[int, ...]]:
    """Check a file against its header, and return its values' location and shape."""
    where, dimensions = source.describe(name), 3 if role == "images" else 1
    header_bytes = 4 + 4 * dimensions
    head = read_head(source, name, 512)
    if not (found := _ROLES.get(head[:4])):
        raise wrong_content(where, head, f"an IDX file of unsigned-byte {role}")
    if found != role:
        raise DatasetError(f"{where}: the name says {role}, but the file holds {found}.")
    if len(head) < header_bytes:
        raise DatasetError(f"{where}: the file is cut short inside its header.")
    shape = struct.unpack(f">{dimensions}I", head[4:header_bytes])
    if not all(shape):
        raise DatasetError(f"{where}: the header gives the shape {shape}, so it holds no {role}.")

    span = unpacked(source, name)
    size, promised = span.size - header_bytes, math.prod(shape)
    if size < promised:
        raise DatasetError(
            f"{where}: the header promises {shape[0]:,} {role} but the file holds "
            f"{size // math.prod(shape[1:]):,}. The download was probably cut short; "
            "delete it and try again."
        )
    if size > promised:
        raise DatasetError(
            f"{where}: the header promises {shape[0]:,} {role}, but {size - promised:,} more "
            "bytes follow them. The header is wrong or the file is damaged."
        )
    return Span(span.path, span.offset + header_bytes, size), shape


def _labels(splits: list[_Split], variant: str | None) -> tuple[NDArray[np.int16], list[str]]:
    if variant:
        classes, first = list(family.VARIANTS[variant].classes), family.VARIANTS[variant].first
    else:
        # Every number up to the highest is a class, so that a class's index is its stored label.
        stored = [int(split.labels.max()) for split in splits if split.labels is not None]
        classes, first = [str(number) for number in range(max(stored, default=-1) + 1)], 0
    codes = []
    for split in splits:
        if split.labels is None:
            codes.append(np.full(split.shape[0], -1, np.int16))
        else:
            check_codes(split.labels_path, split.labels, first, first + len(classes) - 1)
            codes.append(split.labels.astype(np.int16) - first)
    return np.concatenate(codes), classes
