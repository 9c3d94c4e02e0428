import re

import numpy as np
import pytest

from dataloupe.thumbnails import Thumbnails
from dataloupe_loaders.errors import DatasetError, ImageError
from dataloupe_loaders.loading import load
from tests.datasets import (
    cut_short,
    noise,
    pack,
    placed,
    write_class_folders,
    write_file,
    write_image,
    write_tree,
)

FLOWERS = ("Daisy", "Dandelion", "Roses", "Sunflowers", "Tulips")


LAYOUTS = {
    "train as a class": {"bus/a.png": "all:bus", "train/a.png": "all:train"},
    "classes with a split's word": {
        "bullet_train/a.png": "all:bullet_train",
        "test_tube/a.png": "all:test_tube",
    },
    "two kinds of train": {
        "bullet_train/a.png": "all:bullet_train",
        "toy_train/a.png": "all:toy_train",
    },
    "capitals": {"Test/cat/a.png": "test:cat", "Train/dog/a.png": "train:dog"},
    "one split loose": {"test/a.png": "test:", "train/x/a.png": "train:x"},
    "wrappers": {"outer/inner/cat/a.png": "all:cat", "outer/inner/dog/a.png": "all:dog"},
    "a figure beside a wrapper": {
        "logo.png": "all:",
        "pets/cat/a.png": "all:cat",
        "pets/dog/a.png": "all:dog",
    },
    "loose beside classes": {"a.png": "all:", "cat/a.png": "all:cat", "dog/A.JPG": "all:dog"},
    "images": {"images/a.png": "all:", "images/b.png": "all:"},
    "numbered images": {"images_001/images/a.png": "all:", "images_002/images/b.png": "all:"},
    "names like values": {"007/a.png": "all:007", "NA/a.png": "all:NA", "nan/a.png": "all:nan"},
    "a file named train": {"train.png": "all:", "test.png": "all:"},
    "nested": {
        "train/cat/day/a.png": "train:cat",
        "train/dog/b/c/a.png": "train:dog",
        "val/images/a.png": "val:",
    },
    "split repeated": {
        "test/test/a.png": "test:",
        "train/train/x/a.png": "train:x",
        "train/train/y/a.png": "train:y",
    },
    "split with a prefix": {
        "seg_train/seg_train/sea/a.png": "train:sea",
        "seg_test/seg_test/sky/a.png": "test:sky",
        "seg_pred/seg_pred/a.png": "seg_pred:",
    },
    "split with filler": {"Training Set/cat/a.png": "training:cat", "test_images/a.png": "test:"},
    "splits inside classes": {
        "cat/train/a.png": "train:cat",
        "cat/test/a.png": "test:cat",
        "dog/train/a.png": "train:dog",
    },
    "wrapper named like a split": {
        "test_data/train/x/a.png": "train:x",
        "test_data/val/x/a.png": "val:x",
    },
    "splits among other folders": {
        "train/x/a.png": "train:x",
        "docs/a.png": "docs:",
        "figures/a.png": "figures:",
    },
    "an unlabelled split": {"train/a.png": "train:", "unlabeled/a.png": "unlabeled:"},
    "case differs by split": {
        "train/Cat/a.png": "train:cat",
        "test/cat/a.png": "test:cat",
        "test/cat/b.png": "test:cat",
    },
    "letters as classes": {"train/A/a.png": "train:A", "test/a/a.png": "test:a"},
    "a copy inside itself": {
        "test/p/a.png": "test:p",
        "train/n/a.png": "train:n",
        "x/test/p/a.png": "test:p",
        "x/train/n/a.png": "train:n",
    },
    "mask as a class": {"mask/a.png": "all:mask", "no_mask/a.png": "all:no_mask"},
}


@pytest.mark.parametrize("container", ["folder", "zip", "tar.gz"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_folders_give_splits_and_labels(tmp_path, layout, container):
    source = write_tree(tmp_path / "set", *LAYOUTS[layout])
    dataset = load(source if container == "folder" else pack(source, tmp_path / f"set.{container}"))
    assert {id.removeprefix("set/"): place for id, place in placed(dataset).items()} == LAYOUTS[
        layout
    ]


def test_archives_in_a_folder_count_as_folders(tmp_path):
    (tmp_path / "set").mkdir()
    pack(write_tree(tmp_path / "train", "cat/1.png", "dog/1.png"), tmp_path / "set/train.zip")
    pack(write_tree(tmp_path / "test", "1.png"), tmp_path / "set/test.tar.gz")
    for source in (tmp_path / "set", pack(tmp_path / "set", tmp_path / "all.tar")):
        dataset = load(source)
        assert (list(placed(dataset).values()), dataset.check()) == (
            ["test:", "train:cat", "train:dog"],
            [],
        )


def test_every_file_is_indexed_or_ignored_with_a_reason(tmp_path):
    write_tree(tmp_path / "set", "a/1.png", "b/1.png", "b/.ipynb_checkpoints/1.png")
    for name in (".DS_Store", "a/Thumbs.db", "README.md", "a/scan.dcm", "old.zip"):
        write_file(tmp_path / "set" / name, b"\0")
    for source in (tmp_path / "set", pack(tmp_path / "set", tmp_path / "set.zip")):
        account = load(source).about.account
        assert (account.seen, account.indexed, account.layout) == (8, 2, "class folders")
        assert sorted(map(len, account.ignored.values())) == [1, 1, 1, 3]


def test_empty_class_folder_is_pointed_out(tmp_path):
    (write_tree(tmp_path, "a/1.png", "b/1.png") / "c").mkdir()
    assert "empty, and so are no classes: c." in load(tmp_path).about.notes[0]


def test_nothing_is_decoded_until_asked_and_then_failures_join_the_account(tmp_path):
    write_class_folders(tmp_path)
    cut_short(tmp_path / "cat/2.png")
    dataset = load(tmp_path)
    Thumbnails(dataset)
    assert (dataset.unchecked, dataset.problems) == (9, [])
    dataset.image(0)
    assert "8 still unchecked" in repr(dataset)
    assert ([problem.path for problem in dataset.check()], dataset.unchecked) == (["cat/2.png"], 0)


def test_changes_show_at_the_next_open(tmp_path):
    load(write_tree(tmp_path, "a/1.png", "b/1.png")).check()
    (tmp_path / "a/1.png").unlink()
    write_image(tmp_path / "b/1.png", noise(9, 9))
    dataset = load(write_tree(tmp_path, "c/1.png"))
    assert (dataset.classes, dataset.image(0).shape) == (("b", "c"), (9, 9))


def test_class_missing_from_a_split_keeps_its_index(tmp_path):
    dataset = load(write_tree(tmp_path, "train/a/1.png", "train/b/1.png", "test/b/1.png"))
    assert dataset.split("test").arrays(only="labels").tolist() == [1]


def test_classes_are_in_natural_order_unless_given(tmp_path):
    write_tree(tmp_path, "10/a.png", "2/a.png")
    assert load(tmp_path).classes == ("2", "10")
    assert load(tmp_path, classes=["x", "10", "2"]).arrays(only="labels").tolist() == [1, 2]
    with pytest.raises(DatasetError, match="the class '10', which classes= lacks"):
        load(tmp_path, classes=["2"])


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("animals/cat/1.png animals/dog/1.png plants/oak/1.png", "all:cat all:dog all:oak"),
        ("bus/1.png car/1.png train/1.png", "bus: car: train:"),
        ("car/day/1.png train/day/1.png", "all:car all:train"),
    ],
)
def test_doubtful_layout_gets_a_note_whose_option_gives_the_other_reading(
    tmp_path, names, expected
):
    write_tree(tmp_path, *names.split())
    layout = re.search(r'layout="(.*?)"', " ".join(load(tmp_path).about.notes))[1]
    assert list(placed(load(tmp_path, layout=layout)).values()) == expected.split()


def test_flowers_get_lower_case_labels_and_keep_their_sizes(tmp_path):
    truth = write_class_folders(tmp_path / "flower_photos", classes=FLOWERS, varying_size=True)
    dataset = load(truth.path)
    assert dataset.table["label"].tolist() == [label.lower() for label in truth.labels]
    assert [image.shape for image, _ in dataset] == [image.shape for image in truth.images]


def test_hidden_files_are_not_samples(tmp_path):
    write_tree(tmp_path, "a/1.png", "b/1.png", "a/._1.png", ".cache/1.png", "__MACOSX/a/1.png")
    assert load(tmp_path).table["id"].tolist() == ["a/1.png", "b/1.png"]


def test_links_are_followed_unless_broken_or_circular(tmp_path):
    root = write_tree(tmp_path / "set", "a/1.png")
    (root / "b").symlink_to(write_tree(tmp_path / "elsewhere", "1.png"))
    (root / "a/up").symlink_to(root)
    (root / "a/2.png").symlink_to(tmp_path / "gone.png")
    dataset = load(root)
    assert dataset.table["id"].tolist() == ["a/1.png", "b/1.png"]
    assert {problem.path for problem in dataset.problems} == {"a/up", "a/2.png"}


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (cut_short, "truncated"),
        (lambda path: path.write_bytes(b""), "empty"),
        (lambda path: path.write_bytes(b"<html>"), "web page"),
        (lambda path: path.unlink(), "No such file"),
    ],
)
def test_bad_image_is_a_counted_problem_and_the_rest_still_load(tmp_path, damage, cause):
    truth = write_class_folders(tmp_path)
    dataset = load(tmp_path)
    damage(tmp_path / "bee/1.png")
    with pytest.raises(ImageError, match=rf"bee/1\.png: .*{cause}"):
        dataset.image("bee/1.png")
    assert [problem.path for problem in dataset.problems] == ["bee/1.png"]
    np.testing.assert_array_equal(dataset.image(-1), truth.images[-1])


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
def test_dark_16_bit_image_stays_dark(tmp_path, suffix):
    pixels = np.full((2, 2), 200, np.uint16)
    dataset = load(write_image(tmp_path / f"dark.{suffix}", pixels))
    np.testing.assert_array_equal(dataset.image(0), pixels, strict=True)
    np.testing.assert_allclose(dataset.arrays("float64", only="images")[0], pixels / 65535)


def test_original_file_is_handed_out_unchanged(tmp_path):
    file = write_file(tmp_path / "a.jpg", b"not even an image")
    assert load(file).image_source.original(0) == b"not even an image"
