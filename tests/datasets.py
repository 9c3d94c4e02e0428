"""Builders of tiny datasets in the real formats. Each returns what it wrote, as a `Truth`."""

import gzip
import io
import pickle
import struct
import tarfile
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

import numpy as np
from PIL import Image
from scipy.io import savemat

DIGITS = tuple("0123456789")
CIFAR10_CLASSES = (
    *("airplane", "automobile", "bird", "cat", "deer"),
    *("dog", "frog", "horse", "ship", "truck"),
)
CIFAR100_CLASSES = tuple(f"fine_{99 - number}" for number in range(100))
CIFAR100_GROUPS = tuple(f"coarse_{19 - number}" for number in range(20))
CAPTCHA_TEXTS = ("007", "2b8x", "9kk31", "m4n", "w0w0", "zy76p")


@dataclass
class Truth:
    """The samples that a builder wrote under path, in the order in which they should load."""

    path: Path | None
    classes: tuple[str, ...] = ()
    ids: list[str] = field(default_factory=list)
    splits: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    images: list[np.ndarray] = field(default_factory=list)

    def add(self, id, split, label, image):
        self.ids.append(id)
        self.splits.append(split)
        self.labels.append(label)
        self.images.append(image)

    def add_rows(self, split, labels, images):
        for label, image in zip(labels, images, strict=True):
            self.add(f"{split}_{self.splits.count(split):06}", split, label, image)


def noise(*shape, seed=0):
    """Return pixels with no symmetry, so that any swap of axes or samples shows."""
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def write_file(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return path


def write_image(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def write_tree(folder, *names):
    for name in names:
        write_image(folder / name, noise(4, 4))
    return folder


def encoded(pixels, kind="PNG", **options):
    out = io.BytesIO()
    Image.fromarray(pixels).save(out, kind, **options)
    return out.getvalue()


def placed(dataset):
    """Return "split:label" by id."""
    table = dataset.table
    places = table["split"].astype("str") + ":" + table["label"].astype("str").fillna("")
    return dict(zip(table["id"], places, strict=True))


def cut_short(path, keep=0.6):
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * keep)])


def pack(folder, archive):
    """Pack a folder, under its own name, into the zip or tar that the archive's suffix names."""
    files = {
        file.relative_to(folder.parent).as_posix(): file
        for file in sorted(folder.rglob("*"), reverse=True)
        if file.is_file()
    }
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as out:
            for name, file in files.items():
                out.write(file, name)
    else:
        compression = {".tar": "", ".tgz": "gz"}.get(archive.suffix, archive.suffix[1:])
        with tarfile.open(archive, f"w:{compression}") as out:
            for name, file in files.items():
                out.add(file, name)
    return archive


def idx_bytes(values):
    values = np.asarray(values, np.uint8)
    header = bytes([0, 0, 8, values.ndim]) + struct.pack(f">{values.ndim}I", *values.shape)
    return header + values.tobytes()


def write_idx(folder, *, train=12, test=5, suffix=".gz", separator="-", seed=0):
    """Write digits under MNIST's file names."""
    truth = Truth(folder, DIGITS)
    for split, stem, count in [("train", "train", train), ("test", "t10k", test)]:
        if count:
            images = noise(count, 28, 28, seed=[seed, len(split)])
            labels = (9 + 7 * np.arange(count) + seed) % 10
            write_file(folder / f"{stem}-images{separator}idx3-ubyte{suffix}", idx_bytes(images))
            write_file(folder / f"{stem}-labels{separator}idx1-ubyte{suffix}", idx_bytes(labels))
            truth.add_rows(split, map(str, labels), images)
    return truth


def write_emnist(folder, variant, stored_labels):
    """Write one EMNIST variant, transposed as NIST does. The truth has the stored labels."""
    truth = Truth(folder)
    for split in ("train", "test"):
        upright = noise(len(stored_labels), 28, 28, seed=list(f"{variant}{split}".encode()))
        stem = f"emnist-{variant}-{split}"
        write_file(folder / f"{stem}-images-idx3-ubyte.gz", idx_bytes(upright.swapaxes(1, 2)))
        write_file(folder / f"{stem}-labels-idx1-ubyte.gz", idx_bytes(stored_labels))
        truth.add_rows(split, map(str, stored_labels), upright)
    write_file(folder / f"emnist-{variant}-mapping.txt", b"0 48\n")
    return truth


class _Python2Pickler(pickle._Pickler):
    """Writes all text as 8-bit strings, which is the only kind that CIFAR's pickles have."""

    def save_string(self, text):
        data = text.encode() if isinstance(text, str) else text
        self.write(pickle.BINSTRING + struct.pack("<i", len(data)) + data)

    dispatch: ClassVar = {**pickle._Pickler.dispatch, str: save_string, bytes: save_string}


def python2_pickle(value):
    file = io.BytesIO()
    _Python2Pickler(file, protocol=2).dump(value)
    return file.getvalue().replace(b"cnumpy._core.", b"cnumpy.core.")


def cifar_rows(images):
    return images.transpose(0, 3, 1, 2).reshape(len(images), 3072)


def write_cifar10(folder, *, binary=False, batches=(1, 2, 3, 4, 5), test=True, seed=0):
    """Write three images a batch. The truth's ids hold only if no earlier batch is left out."""
    truth = Truth(folder, CIFAR10_CLASSES)
    files = [(f"data_batch_{number}", "train", number) for number in batches]
    for name, split, number in files + [("test_batch", "test", 6)] * test:
        images = noise(3, 32, 32, 3, seed=[seed, number])
        labels = {"labels": [(3 * number + 7 * row + seed) % 10 for row in range(3)]}
        _write_batch(folder / name, images, labels, binary)
        truth.add_rows(split, [CIFAR10_CLASSES[code] for code in labels["labels"]], images)
    if binary:
        write_file(folder / "batches.meta.txt", "\n".join([*CIFAR10_CLASSES, "", ""]).encode())
    else:
        meta = {"num_cases_per_batch": 3, "label_names": list(CIFAR10_CLASSES), "num_vis": 3072}
        write_file(folder / "batches.meta", python2_pickle(meta))
    return truth


def write_cifar100(folder, *, binary=False, train=7, test=4):
    """Write batches in which the coarse label is the fine one divided by five."""
    truth = Truth(folder, CIFAR100_CLASSES)
    for split, count in [("train", train), ("test", test)]:
        if count:
            images = noise(count, 32, 32, 3, seed=len(split))
            fine = [(99 + 37 * row) % 100 for row in range(count)]
            labels = {"coarse_labels": [code // 5 for code in fine], "fine_labels": fine}
            _write_batch(folder / split, images, labels, binary)
            truth.add_rows(split, [CIFAR100_CLASSES[code] for code in fine], images)
    names = {"fine_label_names": CIFAR100_CLASSES, "coarse_label_names": CIFAR100_GROUPS}
    if binary:
        for key, values in names.items():
            write_file(folder / f"{key}.txt", "\n".join(values).encode())
    else:
        write_file(folder / "meta", python2_pickle({key: list(names[key]) for key in names}))
    return truth


def _write_batch(path, images, labels, binary):
    if binary:
        records = np.column_stack([*labels.values(), cifar_rows(images)]).astype(np.uint8)
        write_file(path.with_suffix(".bin"), records.tobytes())
    else:
        names = [f"{path.name}_s_{row}.png" for row in range(len(images))]
        batch = {"batch_label": path.name, "data": cifar_rows(images), "filenames": names}
        write_file(path, python2_pickle(batch | labels))


def write_mat(path, images, stored_labels):
    path.parent.mkdir(parents=True, exist_ok=True)
    arrays = {"X": images.transpose(1, 2, 3, 0), "y": np.reshape(stored_labels, (-1, 1))}
    savemat(path, arrays, do_compression=True)
    return path


def write_svhn(folder, *, train=11, test=4, extra=0, seed=0):
    truth = Truth(folder, DIGITS)
    for number, (split, count) in enumerate([("train", train), ("test", test), ("extra", extra)]):
        if count:
            images = noise(count, 32, 32, 3, seed=[seed, number])
            digits = (3 * np.arange(count) + seed) % 10
            stored = np.where(digits == 0, 10, digits).astype(np.uint8)
            write_mat(folder / f"{split}_32x32.mat", images, stored)
            truth.add_rows(split, map(str, digits), images)
    return truth


def write_class_folders(
    folder, *, classes=("ant", "bee", "cat"), splits=(), each=3, varying_size=False
):
    """Write [split/]class/N.png."""
    truth = Truth(folder, tuple(classes))
    samples = {
        f"{split}/{label}/{number}.png".lstrip("/"): (split or "all", label)
        for split in splits or [""]
        for label in classes
        for number in range(each)
    }
    for row, (name, (split, label)) in enumerate(sorted(samples.items())):
        growth = row if varying_size else 0
        image = noise(10 + growth, 14 + 2 * growth, 3, seed=row)
        write_image(folder / name, image)
        truth.add(name, split, label, image)
    return truth


def write_captchas(folder, texts=CAPTCHA_TEXTS, *, size=(60, 20)):
    """Write strips of (width, height) size, each named by its text."""
    truth = Truth(folder)
    for row, name in enumerate(sorted(f"{text}.png" for text in texts)):
        image = noise(size[1], size[0], 3, seed=row)
        write_image(folder / name, image)
        truth.add(name, "all", name.removesuffix(".png"), image)
    return truth


class Strips:
    """A generator that reuses its buffer, and records what it drew in `truth`."""

    def __init__(self, texts=CAPTCHA_TEXTS, shape=(8, 20, 3)):
        self.shape = shape
        self.truth = Truth(None)
        self._texts = texts
        self._buffer = np.empty(shape, np.uint8)

    def get(self):
        number = len(self.truth.ids)
        self._buffer[:] = noise(*self.shape, seed=number)
        text = self._texts[number % len(self._texts)]
        self.truth.add_rows("all", [text], [self._buffer.copy()])
        return self._buffer, text
