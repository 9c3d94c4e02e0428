import numpy as np
import pytest

from dataloupe_loaders.errors import DatasetError, ImageError
from dataloupe_loaders.loading import load
from tests.datasets import cut_short, noise, write_class_folders, write_file, write_image

FLOWERS = ("Daisy", "Dandelion", "Roses", "Sunflowers", "Tulips")


def write_tree(folder, *names):
    for name in names:
        write_image(folder / name, noise(4, 4))
    return folder


@pytest.mark.parametrize(
    "places",
    [
        {"bus/a.png": ("all", "bus"), "train/a.png": ("all", "train")},
        {"Test/cat/a.png": ("test", "cat"), "Train/dog/a.png": ("train", "dog")},
        {"test/a.png": ("test", ""), "train/x/a.png": ("train", "x")},
        {"outer/inner/cat/a.png": ("all", "cat"), "outer/inner/dog/a.png": ("all", "dog")},
        {"a.png": ("all", ""), "cat/a.png": ("all", "cat"), "dog/A.JPG": ("all", "dog")},
        {"images/a.png": ("all", ""), "images/b.png": ("all", "")},
        {"007/a.png": ("all", "007"), "NA/a.png": ("all", "NA"), "nan/a.png": ("all", "nan")},
    ],
    ids=" ".join,
)
def test_folders_give_splits_and_labels(tmp_path, places):
    table = load(write_tree(tmp_path, *places)).table
    labels = table["label"].astype("str").fillna("")
    assert dict(zip(table["id"], zip(table["split"], labels, strict=True), strict=True)) == places


def test_class_missing_from_a_split_keeps_its_index(tmp_path):
    dataset = load(write_tree(tmp_path, "train/a/1.png", "train/b/1.png", "test/b/1.png"))
    assert dataset.split("test").arrays(only="labels").tolist() == [1]


def test_classes_are_in_natural_order_unless_given(tmp_path):
    write_tree(tmp_path, "10/a.png", "2/a.png")
    assert load(tmp_path).classes == ("2", "10")
    assert load(tmp_path, classes=["x", "10", "2"]).arrays(only="labels").tolist() == [1, 2]
    with pytest.raises(DatasetError, match="the class '10', which classes= lacks"):
        load(tmp_path, classes=["2"])


def test_folders_below_the_classes_are_pointed_out(tmp_path):
    write_tree(tmp_path, "seg_train/sea/1.png", "seg_train/sky/1.png", "seg_test/sea/1.png")
    assert "seg_test/sea" in load(tmp_path).about.notes[0]
    assert load(tmp_path / "seg_train").about.notes == ()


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
