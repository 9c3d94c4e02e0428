import itertools
import ntpath
import subprocess
import sys
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.loading import load
from dataloupe_loaders.memory import streams
from dataloupe_loaders.sources import common_folder
from tests.datasets import encoded, noise, placed, write_image, write_tree

X, Y = noise(5, 6, 9, 3), np.array([2, 0, 1, 0, 1])
FIRST = X.transpose(0, 3, 1, 2)


class MapStyle:
    targets = [0] * 5  # not what it hands out

    def __len__(self):
        return 5

    def __getitem__(self, row):
        return {"pixel_values": FIRST[row], "labels": Y[row]}


def reusing_a_buffer():
    buffer = np.empty_like(X[0])
    for buffer[:], label in zip(X, Y, strict=True):
        yield buffer, label


SOURCES = {
    "pair": lambda: (X, Y),
    "channels first": lambda: (FIRST, Y.tolist()),
    "floats": lambda: (FIRST / 255, Y[:, None]),
    "floats to 255": lambda: (X.astype("f4"), Y.astype(float)),
    "16-bit": lambda: (X.astype(np.uint16) * 257, pd.Series(Y, index=range(5, 0, -1))),
    "normalised": lambda: ((X - 120.0) / 60, np.eye(3)[Y]),
    "names": lambda: {"images": X, "labels": Y},
    "Pillow": lambda: ([*map(Image.fromarray, X)], Y),
    "samples": lambda: [*zip(map(encoded, X), Y, strict=True)],
    "records": lambda: [{"img": x, "label": y} for x, y in zip(X, Y, strict=True)],
    "DataFrame": lambda: pd.DataFrame({"class": Y, "picture": [*X]}, index=[9, 3, 1, 1, 0]),
    "one-hot cells": lambda: pd.DataFrame({"image": [*X], "label": np.eye(3)[Y].tolist()}),
    "boxes beside": lambda: pd.DataFrame({"boxes": [np.ones((2, 4))] * 5, "img": [*X], "y": Y}),
    "labels in the index": lambda: pd.DataFrame({"image": [*X], "label": Y}).set_index("label"),
    "a function of all": lambda: lambda: (X, Y),
    "map-style": MapStyle,
    "reader": lambda: reusing_a_buffer,
    "iterator": reusing_a_buffer,
    "batches": lambda: iter([(X[:3], Y[:3]), (X[3:], Y[3:])]),
}


@pytest.mark.parametrize("name", SOURCES)
def test_every_kind_gives_the_same_samples(name):
    images, labels = load(SOURCES[name]()).arrays()
    np.testing.assert_array_equal(images, X)
    np.testing.assert_array_equal(labels, Y)


@pytest.mark.parametrize(
    "two", [[X[0], X[1]], [(X[0], 0), (X[1], 1)], (X[:2], Y[:2]), ([X[0], X[1]], ["a", "b"])]
)
def test_two_samples_are_not_mistaken_for_images_and_labels(two):
    np.testing.assert_array_equal(load(two).arrays(only="images"), X[:2])


def test_splits_share_their_classes_and_their_range():
    dark = np.full((2, 4, 4), -1.0)
    dataset = load({"Train": (-dark, ["b", "c"]), "test": (dark, ["a", "c"])})
    assert placed(dataset) == {
        "train_000000": "train:b",
        "train_000001": "train:c",
        "test_000000": "test:a",
        "test_000001": "test:c",
    }
    assert dataset.arrays(only="images")[:, 0, 0].tolist() == [255, 255, 0, 0]
    assert load(dataset, value_range=(-1, 3)).arrays(only="images")[0, 0, 0] == 128
    assert load(((X, Y), (X[:2], Y[:2]))).splits == ("train", "test")


@pytest.mark.parametrize(
    ("labels", "classes", "codes"),
    [
        ([0, -1, 1], "0 1", [0, -1, 1]),
        ([1, -1, 1], "-1 1", [1, 0, 1]),
        ([-1, -1, -1], "", [-1, -1, -1]),
        ([0, 3, 1], "0 1 2 3", [0, 3, 1]),
        ([2019, 2020, 99], "99 2019 2020", [1, 2, 0]),
        (["c10", None, "c9"], "c9 c10", [1, -1, 0]),
        ([[0, 2], [1], []], "0 1 2", [[1, 0, 1], [0, 1, 0], [0, 0, 0]]),
    ],
)
def test_labels_become_classes(labels, classes, codes):
    dataset = load(X[:3], labels=labels)
    assert (dataset.classes, dataset.arrays(only="labels").tolist()) == (
        tuple(classes.split()),
        codes,
    )


def test_images_of_several_sizes_come_in_this_machines_byte_order():
    swapped = X.astype(np.dtype(np.uint16).newbyteorder())
    image = load([swapped[0], swapped[1, :5], swapped[2]]).image(0)
    np.testing.assert_array_equal(image, X[0].astype(np.uint16), strict=True)


def test_batches_of_three_grey_images_are_not_colour_images():
    grey = load(X[..., 0], labels=Y)
    np.testing.assert_array_equal(load(grey.batches(3)).arrays(only="images"), X[..., 0])


def test_datasets_can_be_the_splits_of_another():
    named = load(X, labels=Y, classes=[*"zam"])
    dataset = load({"train": named[:3], "test": named[3:]})
    assert (dataset.classes, dataset.arrays(only="labels").tolist()) == (named.classes, Y.tolist())


def test_dates_keep_the_time_on_their_clock_even_in_a_zone_with_seconds():
    texts = ["1890-05-01 10:00+00:53:28", "2020-05-01 10:00+02:00"]
    taken = pd.Series([*map(datetime.fromisoformat, texts)], dtype=object)
    table = load(pd.DataFrame({"image": [*X[:2]], "label": Y[:2], "taken": taken})).table
    assert table["taken"].astype("str").tolist() == ["1890-05-01 10:00:00", "2020-05-01 10:00:00"]


def test_classes_name_the_indices():
    assert load(X, labels=Y, classes=["z", "a", "m"]).table["label"].tolist() == [*"mzaza"]
    assert load(X[:2], labels=[2, 1], classes=[*"123"]).table["label"].tolist() == ["3", "2"]


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        (X, {"labels": Y[:4]}, "4 labels for 5 images"),
        ((X, Y[:4]), {}, "4 labels for 5 images"),
        ((X, Y), {"classes": ["a", "b"]}, "names only 0 to 1"),
        (X, {"labels": np.full((5, 3), 0.3)}, "argmax"),
        ([], {}, "no images"),
        (iter([]), {}, "used up"),
        ([1, 2, 3], {}, "must be an image"),
        (pd.DataFrame({"a": [1]}), {}, "images="),
        (["gone.png"], {}, "root="),
        (X, {"value_range": (1, 1)}, "low < high"),
    ],
)
def test_bad_input_is_explained(source, options, cause):
    with pytest.raises(DatasetError, match=cause):
        load(source, **options)


def test_endless_source_stops_at_a_limit_and_says_so(monkeypatch):
    monkeypatch.setattr(streams, "DEFAULT_LIMIT", 50)
    dataset = load(itertools.repeat((X[0], "cat")))
    assert (len(dataset), "first 50 samples" in dataset.about.notes[0]) == (50, True)
    assert len(load(lambda: (X[0], "cat"), limit=7)) == 7


def test_paths_keep_their_order_and_their_labels_when_one_is_missing(tmp_path):
    paths = [write_image(tmp_path / f"{9 - row}.png", image) for row, image in enumerate(X)]
    paths[1].unlink()
    frame = pd.DataFrame({"path": [path.name for path in paths], "label": Y, "id": range(5)})
    for dataset in (load(paths, labels=Y), load(frame, root=tmp_path)):
        np.testing.assert_array_equal(dataset.image(2), X[2])
        assert (dataset[2][1], [problem.path for problem in dataset.problems]) == (Y[2], ["8.png"])


def test_paths_alone_are_labelled_by_their_folders_and_may_repeat(tmp_path):
    write_tree(tmp_path, "cat/1.png", "dog/1.png")
    dataset = load([tmp_path / name / "1.png" for name in ("dog", "cat", "dog")])
    assert placed(dataset) == {
        "dog/1.png": "all:dog",
        "cat/1.png": "all:cat",
        "dog/1.png#2": "all:dog",
    }


def test_folders_on_two_drives_are_refused_with_the_cause(monkeypatch):
    monkeypatch.setattr("os.path.commonpath", ntpath.commonpath)
    with pytest.raises(DatasetError, match="several drives"):
        common_folder([r"C:\cats", r"D:\dogs"])


def test_sample_that_raises_is_a_problem():
    class Flaky(MapStyle):
        def __getitem__(self, row):
            return X[row], 6 // (row - 3) % 2

    dataset = load(Flaky())
    assert [problem.path for problem in dataset.problems] == ["all_000003"]
    np.testing.assert_array_equal(dataset.image(4), X[4])


def test_no_framework_is_imported():
    code = (
        "import sys, numpy, dataloupe; dataloupe.load([(numpy.ones((4, 4)), 1)] * 3);"
        "print({'torch', 'datasets', 'h5py', 'panel'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
