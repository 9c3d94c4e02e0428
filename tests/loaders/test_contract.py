"""What every format promises, in every container."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

from dataloupe_loaders import formats
from dataloupe_loaders.loading import load
from tests import datasets, packed

# Each layout's format, its builder, and the file that holds the test split on its own.
LAYOUTS = {
    "idx-gzipped": ("idx", datasets.write_idx, "t10k-images-idx3-ubyte.gz"),
    "idx-dotted": (
        "idx",
        partial(datasets.write_idx, suffix="", separator="."),
        "t10k-labels.idx1-ubyte",
    ),
    "cifar10-python": ("cifar", datasets.write_cifar10, "test_batch"),
    "cifar10-binary": ("cifar", partial(datasets.write_cifar10, binary=True), "test_batch.bin"),
    "cifar100-python": ("cifar", datasets.write_cifar100, "test"),
    "cifar100-binary": ("cifar", partial(datasets.write_cifar100, binary=True), "test.bin"),
    "svhn": ("svhn", partial(datasets.write_svhn, extra=1), "test_32x32.mat"),
    "classes": ("folder", datasets.write_class_folders, None),
    "splits": ("folder", partial(datasets.write_class_folders, splits=("train", "test")), None),
    "named-captchas": ("folder", datasets.write_captchas, None),
    "manifest": ("folder", packed.write_manifest, None),
    "npz": ("arrays", packed.write_npz, None),
    "npz-compressed": ("arrays", partial(packed.write_npz, save=np.savez_compressed), None),
    "npy": ("arrays", packed.write_npy, "test_images.npy"),
    "hdf5": ("arrays", packed.write_hdf5, None),
    "hdf5-compressed": ("arrays", partial(packed.write_hdf5, compression="gzip"), None),
    "pixel-csv": ("pixel-csv", packed.write_pixel_csv, "test.csv"),
    "parquet": ("parquet", packed.write_parquet, None),
    "webdataset": ("webdataset", packed.write_webdataset, None),
}
CASES = [
    *(f"{name} in {box}" for name in LAYOUTS for box in ("folder", "zip", "tar", "tar.gz")),
    *(f"{name} in file" for name, (_, _, lone_file) in LAYOUTS.items() if lone_file),
    "manifest alone",
    "memory",
    "generated",
    "generator",
]


def open_layout(folder, layout, container):
    format, build, lone_file = LAYOUTS[layout]
    truth = build(folder / "set")
    if container == "file":
        whole, truth = truth, datasets.Truth(truth.path / lone_file, truth.classes)
        for sample in zip(whole.ids, whole.splits, whole.labels, whole.images, strict=True):
            if sample[1] == "test":
                truth.add(*sample)
    elif container != "folder":
        truth.path = datasets.pack(truth.path, folder / f"set.{container}")
        truth.ids = [f"set/{id}" if format in ("folder", "webdataset") else id for id in truth.ids]
    return load(truth.path), truth, format


def open_generated():
    # There is no independent source of these pixels, so a longer set stands in for one.
    longer, truth = load("captcha", count=9), datasets.Truth(None)
    images, texts = zip(*longer[:4], strict=True)
    truth.add_rows("all", texts, images)
    return load("captcha", count=4), truth, "generated"


@pytest.fixture(scope="module", params=CASES)
def case(request, tmp_path_factory):
    if request.param == "generated":
        return open_generated()
    if request.param == "generator":
        generator = datasets.Strips()
        return load(generator, count=7), generator.truth, "generator"
    folder = tmp_path_factory.mktemp("contract")
    if request.param == "memory":
        truth, splits = packed.splits_of(folder)
        return load(splits), truth, "memory"
    if request.param == "manifest alone":
        truth = packed.write_manifest(folder)
        return load(folder / "labels.csv"), truth, "manifest"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DATALOUPE_HOME", str(folder / "home"))
        return open_layout(folder, *request.param.split(" in "))


def label_array(dataset, truth):
    if truth.classes:
        return np.array([truth.classes.index(label) for label in truth.labels])
    longest = max(map(len, truth.labels))
    rows = [[dataset.alphabet.index(character) + 1 for character in text] for text in truth.labels]
    return np.array([row + [0] * (longest - len(row)) for row in rows])


def test_every_registered_format_has_a_case():
    assert {format for format, _, _ in LAYOUTS.values()} | {"manifest"} == set(formats.names())


def test_table_says_what_was_written(case):
    dataset, truth, format = case
    assert dataset.about.format == format
    assert list(dataset.table.columns[:3]) == ["id", "split", "label"]
    assert dataset.table["id"].tolist() == truth.ids
    assert dataset.table["split"].tolist() == truth.splits
    assert dataset.table["label"].tolist() == truth.labels
    assert dataset.classes == truth.classes
    assert dataset.splits == tuple(
        s for s in ("train", "test", "extra", "all") if s in truth.splits
    )
    assert dataset.problems == []
    assert dataset.about.account.ignored == {}
    assert f"{len(truth.ids)} samples" in repr(dataset)


def test_iterating_gives_each_image_with_its_label(case):
    dataset, truth, _ = case
    for (image, label), pixels, name in zip(dataset, truth.images, truth.labels, strict=True):
        np.testing.assert_array_equal(image, pixels, strict=True)
        assert (dataset.classes[label] if truth.classes else label) == name


def test_arrays_and_batches_hold_the_same_samples(case):
    dataset, truth, _ = case
    images, labels = dataset.arrays()
    np.testing.assert_array_equal(images, np.stack(truth.images), strict=True)
    np.testing.assert_array_equal(labels, label_array(dataset, truth))
    image_batches, label_batches = zip(*dataset.batches(2, "float32"), strict=True)
    np.testing.assert_allclose(np.concatenate(image_batches), images / 255, atol=1e-6)
    np.testing.assert_array_equal(np.concatenate(label_batches), labels)


def test_subset_of_a_subset_keeps_images_with_their_labels(case):
    dataset, truth, _ = case
    subset, rows = dataset[::-1][[2, 0]], [len(dataset) - 3, len(dataset) - 1]
    images, labels = subset.arrays()
    assert subset.table["id"].tolist() == [truth.ids[row] for row in rows]
    assert (subset.classes, subset.alphabet) == (dataset.classes, dataset.alphabet)
    np.testing.assert_array_equal(images, np.stack(truth.images)[rows])
    np.testing.assert_array_equal(labels, label_array(dataset, truth)[rows])
    np.testing.assert_array_equal(subset.image(truth.ids[-1]), truth.images[-1])


def test_empty_subset_gives_empty_arrays(case):
    empty = case[0][:0]
    assert [len(array) for array in empty.arrays("float32", flatten=True)] == [0, 0]
    assert (empty.splits, list(empty.batches(4))) == ((), [])


def test_pickled_subset_has_the_same_samples(case):
    dataset, truth, _ = case
    copy = pickle.loads(pickle.dumps(dataset[1:]))
    assert copy.table.equals(dataset[1:].table)
    assert copy.image_source.fingerprint() == dataset.image_source.fingerprint()
    np.testing.assert_array_equal(copy.arrays(only="images"), truth.images[1:])


def test_editing_what_was_handed_out_changes_nothing(case):
    dataset, truth, _ = case
    table = dataset.table
    table.loc[0, "id"] = "edited"
    for array in (dataset.image(0), *dataset.arrays()):
        array += 1
    assert dataset.table["id"][0] == truth.ids[0]
    np.testing.assert_array_equal(dataset.image(0), truth.images[0])
    np.testing.assert_array_equal(dataset.arrays(only="labels"), label_array(dataset, truth))


def test_threads_read_at_once(case):
    dataset, truth, _ = case
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(
            list(pool.map(dataset.image, range(len(dataset)))), truth.images
        )


def test_image_source_can_key_a_cache(case):
    dataset = case[0]
    assert {dataset.image_source: "kept"}[dataset[:1].image_source] == "kept"
