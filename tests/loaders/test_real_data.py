"""The real files, against a read that shares no code with the loaders."""

import gzip
import io
import pickle
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.io import loadmat

from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.loading import load
from tests.datasets import CIFAR10_CLASSES, idx_bytes, write_file

FASHION = Path("/usr/share/datasets/fashion-mnist")
MNIST_COUNTS = {
    "train": [5923, 6742, 5958, 6131, 5842, 5421, 5918, 6265, 5851, 5949],
    "test": [980, 1135, 1032, 1010, 982, 892, 958, 1028, 974, 1009],
}


@pytest.fixture
def fashion():
    if not FASHION.is_dir():
        pytest.skip("Debian's dataset-fashion-mnist is not installed")
    return FASHION


def read_idx(folder, split):
    stem = {"train": "train", "test": "t10k"}[split]
    images = gzip.decompress((folder / f"{stem}-images-idx3-ubyte.gz").read_bytes())
    labels = gzip.decompress((folder / f"{stem}-labels-idx1-ubyte.gz").read_bytes())
    return np.frombuffer(images[16:], np.uint8).reshape(-1, 28, 28), list(labels[8:])


def unpickle(path):
    return pickle.loads(path.read_bytes(), encoding="latin1")


def counts(dataset):
    return dataset.table["label"].value_counts(sort=False).tolist()


def assert_holds(dataset, images, labels):
    loaded_images, loaded_labels = dataset.arrays()
    assert np.array_equal(loaded_images, images)
    assert loaded_labels.tolist() == list(labels)


def test_mnist(real_data):
    dataset = load(real_data / "mnist")
    assert (dataset.about.credit.title, dataset.about.notes) == ("MNIST", ())
    for split in ("train", "test"):
        assert_holds(dataset.split(split), *read_idx(real_data / "mnist", split))
        assert counts(dataset.split(split)) == MNIST_COUNTS[split]


def test_fashion_mnist_is_recognised_by_content(fashion):
    dataset = load(fashion)
    assert (dataset.about.credit.title, dataset.about.notes) == ("Fashion-MNIST", ())
    assert dataset.table["label"][:4].tolist() == ["Ankle boot", *["T-shirt/top"] * 2, "Dress"]
    for split, each in [("train", 6000), ("test", 1000)]:
        assert_holds(dataset.split(split), *read_idx(fashion, split))
        assert counts(dataset.split(split)) == [each] * 10


def test_shortened_and_renamed_fashion_mnist_is_recognised(fashion, tmp_path):
    images, labels = read_idx(fashion, "test")
    write_file(tmp_path / "images.bin", idx_bytes(images[:50]))
    write_file(tmp_path / "labels.bin", idx_bytes(labels[:50]))
    assert load(tmp_path).table["label"][:3].tolist() == ["Ankle boot", "Pullover", "Trouser"]


def test_mnist_images_with_fashion_labels_are_refused(real_data, fashion, tmp_path):
    shutil.copy(real_data / "mnist/t10k-images-idx3-ubyte.gz", tmp_path)
    shutil.copy(fashion / "t10k-labels-idx1-ubyte.gz", tmp_path)
    with pytest.raises(DatasetError, match=r"t10k-images.* is MNIST but .*labels.* is Fashion"):
        load(tmp_path)


def test_mnist_dir_that_holds_fashion_mnist_is_refused(fashion, monkeypatch):
    monkeypatch.setenv("MNIST_DIR", str(fashion / "t10k-images-idx3-ubyte.gz"))
    with pytest.raises(DatasetError, match="is Fashion-MNIST, not MNIST"):
        load("mnist")


def test_cifar10(real_data):
    folder = real_data / "cifar-10-batches-py"
    dataset = load(folder)
    assert dataset.classes == CIFAR10_CLASSES
    assert [problem.path for problem in dataset.problems] == [f"data_batch_{n}" for n in "2345"]
    assert counts(dataset.split("test")) == [1000] * 10
    for split, name in [("train", "data_batch_1"), ("test", "test_batch")]:
        batch = unpickle(folder / name)
        images = np.moveaxis(batch["data"].reshape(-1, 3, 32, 32), 1, -1)
        assert_holds(dataset.split(split), images, batch["labels"])
        assert dataset.split(split).table["filename"].tolist() == batch["filenames"]


def test_cifar100(real_data):
    folder = real_data / "cifar-100-python"
    dataset, batch, meta = load(folder), unpickle(folder / "test"), unpickle(folder / "meta")
    images = np.moveaxis(batch["data"].reshape(-1, 3, 32, 32), 1, -1)
    assert_holds(dataset, images, batch["fine_labels"])
    assert list(dataset.classes) == meta["fine_label_names"]
    assert counts(dataset) == [100] * 100
    groups = [meta["coarse_label_names"][code] for code in batch["coarse_labels"]]
    assert dataset.table["coarse_label"].tolist() == groups


@pytest.mark.parametrize("split", ["train", "test", "extra"])
def test_svhn(real_data, split):
    arrays = loadmat(real_data / f"svhn-fixture/{split}_32x32.mat")
    digits = [0 if label == 10 else label for label in arrays["y"].ravel()]
    dataset = load(real_data / "svhn-fixture", splits=split)
    assert_holds(dataset, np.moveaxis(arrays["X"], -1, 0), digits)


def test_flowers(real_data):
    dataset = load(real_data / "flower_photos.tgz")
    assert dataset.classes == ("daisy", "dandelion", "roses", "sunflowers", "tulips")
    assert (dataset.about.credit.title, counts(dataset)) == ("Flowers", [40] * 5)
    with tarfile.open(real_data / "flower_photos.tgz") as archive:
        photos = {m.name: archive.extractfile(m).read() for m in archive if ".jpg" in m.name}
    assert dataset.table["id"].tolist() == sorted(photos)
    for name, data in photos.items():
        image, label = dataset[name]
        assert np.array_equal(image, Image.open(io.BytesIO(data)))
        assert dataset.classes[label] == name.split("/")[1]


def test_captchas(real_data):
    files = sorted((real_data / "captchas").glob("*.png"))
    dataset = load(real_data / "captchas")
    assert len(dataset) == 130
    for (image, text), file in zip(dataset, files, strict=True):
        assert text == file.stem
        assert np.array_equal(image, Image.open(file))


def test_photos_are_upright_whatever_their_exif_orientation(real_data):
    photos = load(real_data / "odd-images/exif").arrays("float32", only="images", size=(48, 32))
    assert len(photos) == 8
    assert np.abs(photos - photos[0]).mean(axis=(1, 2, 3)).max() < 0.03


def test_every_odd_image_decodes_at_the_size_that_its_header_gives(real_data):
    dataset = load(real_data / "odd-images")
    assert (len(dataset), dataset.check()) == (87, [])
    for row, (image, _) in enumerate(dataset):
        assert dataset.image_source.size(row) == image.shape[1::-1]
        assert dataset.image_source.shown(image).max() > 100


def test_all_exif_orientations_of_a_photo_look_alike(real_data):
    upright, *others = load(real_data / "odd-images/exif").arrays(
        "float32", only="images", size=(60, 40)
    )
    assert max(np.abs(other - upright).mean() for other in others) < 0.02


def test_transparent_colour_is_honoured_at_every_png_depth(real_data):
    dataset = load(real_data / "odd-images/pngsuite")
    for image, _ in dataset[dataset.table["id"].str.startswith("tb")]:
        assert (image[0, 0, -1], image[16, 16, -1] > 0) == (0, True)


def test_parquet_holds_the_same_samples_as_the_batch_that_it_was_made_from(real_data):
    packed = load(real_data / "cifar10-test-first2000.parquet")
    original = load(real_data / "cifar-10-batches-py", splits="test")[:2000]
    assert (packed.classes, packed.table["id"].tolist()) == (
        original.classes,
        original.table["id"].tolist(),
    )
    for ours, theirs in zip(packed.arrays(), original.arrays(), strict=True):
        np.testing.assert_array_equal(ours, theirs)
