import os
import zipfile

import numpy as np
import pytest

from dataloupe_loaders import compression
from dataloupe_loaders.errors import DatasetError, ImageError
from dataloupe_loaders.loading import load
from tests import datasets
from tests.datasets import cut_short, pack, write_class_folders, write_file


def flip_byte(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 0xFF
    path.write_bytes(data)


@pytest.mark.parametrize("suffix", ["tgz", "tar.bz2", "tar.xz", "zip"])
def test_archive_is_known_by_content(tmp_path, suffix):
    truth = write_class_folders(tmp_path / "set")
    archive = pack(truth.path, tmp_path / f"set.{suffix}").rename(tmp_path / "download")
    np.testing.assert_array_equal(load(archive).arrays(only="images"), truth.images)


def test_folder_that_holds_one_archive_opens_it(tmp_path):
    truth = datasets.write_cifar10(tmp_path / "set")
    (tmp_path / "data").mkdir()
    pack(truth.path, tmp_path / "data/cifar.tar.gz")
    assert load(tmp_path / "data").table["label"].tolist() == truth.labels


@pytest.mark.parametrize("suffix", ["zip", "tar", "tar.gz", "tar.bz2", "tar.xz"])
@pytest.mark.parametrize("keep", [0.01, 0.5])
def test_cut_short_archive_is_named(tmp_path, suffix, keep):
    archive = pack(datasets.write_cifar10(tmp_path / "set").path, tmp_path / f"set.{suffix}")
    cut_short(archive, keep)
    with pytest.raises(DatasetError, match=f"set.{suffix}: .*cut short"):
        load(archive)


def test_tar_cut_between_members_does_not_lose_samples_silently(tmp_path):
    archive = pack(write_class_folders(tmp_path / "set").path, tmp_path / "set.tar")
    data = archive.read_bytes()
    archive.write_bytes(data[: data.index(b"set/bee/0.png")])
    with pytest.raises(DatasetError, match=r"set\.tar: .*cut short"):
        load(archive)


@pytest.mark.parametrize("suffix", ["zip", "tar.gz", "tar.bz2"])
@pytest.mark.parametrize("build", [datasets.write_cifar10, datasets.write_svhn, datasets.write_idx])
def test_damaged_archive_is_named(tmp_path, suffix, build):
    archive = pack(build(tmp_path / "set").path, tmp_path / f"set.{suffix}")
    flip_byte(archive, archive.stat().st_size // 2)
    with pytest.raises(DatasetError, match=f"set.{suffix}.*damaged"):
        load(archive)


def test_damaged_zip_entry_is_named(tmp_path):
    archive = pack(datasets.write_svhn(tmp_path / "set").path, tmp_path / "set.zip")
    flip_byte(archive, archive.read_bytes().index(b"set/test_32x32.mat") - 30)
    with pytest.raises(DatasetError, match=r"set\.zip.*damaged"):
        load(archive)


def test_web_page_in_place_of_an_archive_is_named(tmp_path):
    with pytest.raises(DatasetError, match=r"flowers\.tgz: this is a web page"):
        load(write_file(tmp_path / "flowers.tgz", b"<!doctype html>"))


def test_zip_from_macos_keeps_accented_class_names(tmp_path):
    truth = write_class_folders(tmp_path / "set", classes=("cafXX", "tea"))
    archive = pack(truth.path, tmp_path / "set.zip")
    # Like macOS, write the name as UTF-8 without the flag that says so.
    archive.write_bytes(archive.read_bytes().replace(b"cafXX", "café".encode()))
    dataset = load(archive)
    assert dataset.classes == ("café", "tea")
    np.testing.assert_array_equal(dataset.image(0), truth.images[0])


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [("compress_type", 9, "compression"), ("flag_bits", 1, "encrypted")],
)
def test_zip_that_python_cannot_read_says_to_unpack_it(tmp_path, field, value, cause):
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        archive.writestr("cat/1.png", b"data")
        setattr(archive.getinfo("cat/1.png"), field, value)
    with pytest.raises(DatasetError, match=rf"set\.zip: .*{cause}.*Unpack it"):
        load(tmp_path / "set.zip")


def test_tar_follows_hard_links_and_reports_symbolic_ones(tmp_path):
    truth = write_class_folders(tmp_path / "set", each=1)
    os.link(truth.path / "ant/0.png", truth.path / "bee/hard.png")
    (truth.path / "bee/soft.png").symlink_to("0.png")
    dataset = load(pack(truth.path, tmp_path / "set.tar"))
    np.testing.assert_array_equal(dataset.image("set/ant/0.png"), truth.images[0])
    np.testing.assert_array_equal(dataset.image("set/bee/hard.png"), truth.images[0])
    assert [problem.path for problem in dataset.problems] == ["set/bee/soft.png"]


def test_tar_replaced_after_loading_does_not_give_another_class(tmp_path):
    archive = pack(write_class_folders(tmp_path / "set").path, tmp_path / "set.tar")
    dataset = load(archive)
    pack(write_class_folders(tmp_path / "new", classes="wxyz").path, archive)
    with pytest.raises(ImageError, match="changed"):
        dataset.image(0)


def test_file_that_expands_unlike_image_data_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(compression, "EXEMPT_BYTES", 2**20)
    blank = datasets.idx_bytes(np.zeros((40_000, 28, 28), np.uint8))
    with pytest.raises(DatasetError, match="expands more than 200 times"):
        load(write_file(tmp_path / "train-images-idx3-ubyte.gz", blank))
