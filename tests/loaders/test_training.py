"""The options of arrays() and batches(), and use from other processes."""

import multiprocessing
import operator
import pickle

import numpy as np
import pytest

from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.loading import load
from tests import datasets


@pytest.fixture
def grey(tmp_path):
    return load(datasets.write_idx(tmp_path / "grey").path)


@pytest.fixture
def colour(tmp_path):
    return load(datasets.write_cifar10(tmp_path / "colour").path)


@pytest.mark.parametrize("dtype", ["float16", "float32", float])
def test_floats_run_from_zero_to_one(grey, dtype):
    images, labels = grey.arrays(dtype)
    assert (images.dtype, labels.dtype) == (np.dtype(dtype), np.int64)
    assert (images.min(), images.max()) == (0, 1)


def test_channels_come_first_and_flatten_after_that(grey, colour):
    stored = colour.arrays(only="images")
    planes = colour.arrays(only="images", channels_first=True)
    rows = colour.arrays(only="images", channels_first=True, flatten=True)
    np.testing.assert_array_equal(planes[:, 2], stored[..., 2])
    np.testing.assert_array_equal(rows, datasets.cifar_rows(stored))
    assert planes.flags.c_contiguous
    assert grey.arrays(only="images", channels_first=True).shape == (17, 1, 28, 28)
    assert grey.arrays(only="images", flatten=True).shape == (17, 784)


def test_images_of_varying_size_stack_only_with_a_size(tmp_path):
    dataset = load(datasets.write_class_folders(tmp_path, varying_size=True).path)
    with pytest.raises(DatasetError, match=r"do not stack.*size="):
        dataset.arrays()
    assert dataset.arrays(only="images", size=(6, 4)).shape == (9, 4, 6, 3)


def test_resized_grey_images_stay_grey(grey):
    assert grey.arrays(only="images", size=(14, 7)).shape == (17, 7, 14)


def test_last_short_batch_can_be_dropped(grey):
    assert [len(batch) for batch in grey.batches(5, only="labels")] == [5, 5, 5, 2]
    assert [len(batch) for batch in grey.batches(5, only="images", drop_last=True)] == [5, 5, 5]


def test_shuffled_batches_hold_every_sample_once_with_its_label(colour):
    expected = [(image.tobytes(), label) for image, label in colour]
    shuffled = [
        (image.tobytes(), label)
        for images, labels in colour.batches(4, shuffle=0)
        for image, label in zip(images, labels, strict=True)
    ]
    assert shuffled != expected
    assert sorted(shuffled) == sorted(expected)


def test_seed_repeats_the_order_and_true_does_not(grey):
    def order(shuffle):
        return next(grey.batches(17, shuffle=shuffle, only="images")).tobytes()

    assert order(1) == order(1) != order(2)
    assert order(False) == order(None)
    assert order(True) != order(True)


@pytest.mark.parametrize(
    "options",
    [
        {"batch_size": 0},
        {"dtype": "int32"},
        {"dtype": "flaot32"},
        {"only": "pixels"},
        {"size": 32},
        {"size": (0, 4)},
    ],
    ids=str,
)
def test_bad_option_is_named(grey, options):
    with pytest.raises(DatasetError, match=f"{next(iter(options))} must be"):
        next(grey.batches(**{"batch_size": 2, **options}))


def test_pickle_holds_no_pixels(tmp_path):
    dataset = load(datasets.write_idx(tmp_path, train=1000).path)
    assert len(pickle.dumps(dataset)) < 1000 * 784 / 10


def test_pickle_refuses_a_file_that_was_replaced(tmp_path):
    pickled = pickle.dumps(load(datasets.write_idx(tmp_path, suffix="").path))
    datasets.write_idx(tmp_path, suffix="", seed=1)
    with pytest.raises(DatasetError, match=r"train-images.*changed; load it again"):
        pickle.loads(pickled)


def test_spawned_workers_read_the_same_samples(grey, colour, tmp_path):
    folder = datasets.write_class_folders(tmp_path / "set").path
    archives = [datasets.pack(folder, tmp_path / name) for name in ("set.zip", "set.tar.gz")]
    generated = [load("captcha", count=9), load(datasets.Strips(), count=9)]
    subsets = [each[3:6] for each in (grey, colour, *map(load, [folder, *archives]), *generated)]
    expected = [subset.arrays() for subset in subsets]
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        results = pool.map_async(operator.methodcaller("arrays"), subsets).get(timeout=120)
    np.testing.assert_equal(results, expected)
