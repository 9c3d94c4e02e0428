import string

import numpy as np
import pytest

from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.loading import load
from tests.datasets import cut_short, idx_bytes, noise, pack, write_emnist, write_file, write_idx

IMAGES, LABELS = "train-images-idx3-ubyte", "train-labels-idx1-ubyte"
MERGED = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabdefghnqrt"
EMNIST = {
    "balanced": (MERGED, 0),
    "bymerge": (MERGED, 0),
    "byclass": (string.digits + string.ascii_uppercase + string.ascii_lowercase, 0),
    "letters": (string.ascii_lowercase, 1),
    "digits": (string.digits, 0),
    "mnist": (string.digits, 0),
}


@pytest.fixture
def emnist(tmp_path):
    return {
        variant: write_emnist(tmp_path / "gzip", variant, range(first, first + len(characters)))
        for variant, (characters, first) in EMNIST.items()
    }


@pytest.mark.parametrize("variant", EMNIST)
def test_emnist_is_upright_with_the_right_letters(emnist, tmp_path, variant):
    characters, truth = EMNIST[variant][0], emnist[variant]
    zipped = load(pack(truth.path, tmp_path / "gzip.zip"), variant=f"emnist-{variant}")
    lone = load(truth.path / f"emnist-{variant}-train-images-idx3-ubyte.gz")
    assert "".join(zipped.table["label"]) == characters * 2
    assert "".join(lone.table["label"]) == "".join(lone.classes) == characters
    assert zipped.about.notes == ()
    np.testing.assert_array_equal(zipped.arrays(only="images"), truth.images)
    np.testing.assert_array_equal(lone.image(3), truth.images[3])


def test_several_emnist_variants_need_a_choice(emnist):
    with pytest.raises(DatasetError, match=r"emnist-balanced, emnist-byclass.*variant="):
        load(emnist["letters"].path)


def test_emnist_variant_is_not_read_as_another(tmp_path):
    write_emnist(tmp_path, "letters", [1, 2])
    with pytest.raises(DatasetError, match="holds emnist-letters, not emnist-digits"):
        load(tmp_path, variant="digits")


def test_emnist_letters_have_no_label_zero(tmp_path):
    write_emnist(tmp_path, "letters", [1, 0])
    with pytest.raises(DatasetError, match=r"labels-idx1.*from 1 to 26, but sample 1 has 0"):
        load(tmp_path)


def test_unknown_files_get_numbers_until_a_variant_is_named(tmp_path):
    write_idx(tmp_path)
    assert 'variant="kmnist"' in load(tmp_path).about.notes[0]
    assert load(tmp_path, variant="KMNIST").table["label"][:2].tolist() == ["wo", "ma"]
    with pytest.raises(DatasetError, match="No variant 'knist'"):
        load(tmp_path, variant="knist")


def test_mnist_dir_stands_in_for_the_download(tmp_path, monkeypatch):
    truth = write_idx(tmp_path)
    monkeypatch.setenv("MNIST_DIR", str(tmp_path))
    assert load("mnist").table["label"].tolist() == truth.labels
    assert load("mnist", splits="test").splits == ("test",)


def test_mnist_dir_with_other_content_is_not_passed_off_as_mnist(tmp_path, monkeypatch):
    write_idx(tmp_path)
    monkeypatch.setenv("MNIST_DIR", str(tmp_path))
    assert f"not as published: {IMAGES}.gz" in repr(load("mnist"))


def test_missing_mnist_dir_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("MNIST_DIR", str(tmp_path / "gone"))
    with pytest.raises(DatasetError, match=r"MNIST_DIR names .*gone"):
        load("mnist")


def test_packed_and_unpacked_twins_load_once(tmp_path):
    write_idx(tmp_path)
    truth = write_idx(tmp_path, suffix="")
    dataset = load(tmp_path)
    assert (dataset.table["label"].tolist(), dataset.problems) == (truth.labels, [])


def test_twin_with_other_content_is_refused(tmp_path):
    write_idx(tmp_path)
    write_file(tmp_path / LABELS, idx_bytes([3] * 12))
    with pytest.raises(DatasetError, match=rf"{LABELS} and .*{LABELS}\.gz .*differ"):
        load(tmp_path)


def test_files_in_folders_of_their_own_name_load(tmp_path):
    truth = write_idx(tmp_path / "flat", suffix="")
    for file in truth.path.iterdir():
        write_file(tmp_path / "nested" / file.name / file.name, file.read_bytes())
    assert load(tmp_path / "nested").table["label"].tolist() == truth.labels


def test_two_copies_in_one_tree_need_a_choice(tmp_path):
    write_idx(tmp_path / "MNIST/raw")
    write_idx(tmp_path / "KMNIST/raw", seed=1)
    with pytest.raises(DatasetError, match="KMNIST/raw and MNIST/raw"):
        load(tmp_path)


def test_lone_file_ignores_macos_companions(tmp_path):
    truth = write_idx(tmp_path, test=0, suffix="")
    write_file(tmp_path / f"._{LABELS}", b"\0\x05\x16\x07 Mac OS X")
    assert load(tmp_path / IMAGES).table["label"].tolist() == truth.labels


def test_lone_file_of_any_name_finds_its_labels_in_a_crowded_folder(tmp_path):
    for number in range(100):
        write_file(tmp_path / f"{number}.txt", b"notes")
    write_file(tmp_path / "signs-labels.idx", idx_bytes([2, 0]))
    dataset = load(write_file(tmp_path / "signs-images.idx", idx_bytes(noise(2, 5, 7))))
    assert dataset.arrays(only="labels").tolist() == [2, 0]
    assert dataset.image(0).shape == (5, 7)


def test_missing_files_are_problems(tmp_path):
    write_idx(tmp_path, suffix="")
    (tmp_path / LABELS).unlink()
    (tmp_path / "t10k-images-idx3-ubyte").unlink()
    dataset = load(tmp_path)
    assert dataset.arrays(only="labels").tolist() == [-1] * 12
    assert [problem.path for problem in dataset.problems] == [IMAGES, "t10k-labels-idx1-ubyte"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (IMAGES, idx_bytes(noise(12, 28, 28))[:4000], "promises 12 images but the file holds 5"),
        (IMAGES, idx_bytes(noise(12, 28, 28))[:9], "cut short inside its header"),
        (IMAGES, idx_bytes(noise(12, 28, 28)) + b"??", "2 more bytes"),
        (IMAGES, idx_bytes(noise(0, 28, 28)), "holds no images"),
        (IMAGES, idx_bytes([1] * 12), "the name says images, but the file holds labels"),
        (IMAGES, b"", "empty"),
        (IMAGES, b"<!DOCTYPE html><title>404</title>", "web page"),
        (IMAGES, b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        (IMAGES, b"something else", "expected an IDX file"),
        (LABELS, idx_bytes([1] * 11), "11 labels, but .* has 12 images"),
        ("t10k-images-idx3-ubyte", idx_bytes(noise(5, 8, 8)), r"\(8, 8\) do not go with"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_file_is_named_with_its_cause(tmp_path, name, content, cause):
    write_idx(tmp_path, suffix="")
    write_file(tmp_path / name, content)
    with pytest.raises(DatasetError, match=f"{name}.*{cause}"):
        load(tmp_path)


@pytest.mark.parametrize("opened", ["", f"{IMAGES}.gz"])
def test_cut_short_gzip_is_named(tmp_path, opened):
    write_idx(tmp_path)
    cut_short(tmp_path / f"{IMAGES}.gz")
    with pytest.raises(DatasetError, match=rf"{IMAGES}\.gz: the file is cut short"):
        load(tmp_path / opened)
