import pytest
from scipy.io import savemat

from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.loading import load
from tests.datasets import cut_short, noise, write_file, write_mat, write_svhn


@pytest.mark.parametrize("stored", [[10, 1, 9], [10.0, 1.0, 9.0], [0, 1, 9]])
def test_zero_is_stored_as_ten_or_already_mended(tmp_path, stored):
    dataset = load(write_mat(tmp_path / "train_32x32.mat", noise(3, 32, 32, 3), stored))
    assert dataset.table["label"].tolist() == ["0", "1", "9"]
    assert dataset.about.notes == ()


def test_renamed_file_loads_and_says_what_was_assumed(tmp_path):
    dataset = load(write_mat(tmp_path / "mine.mat", noise(2, 32, 32, 3), [10, 4]))
    assert (dataset.splits, dataset.table["label"].tolist()) == (("all",), ["0", "4"])
    assert "mine.mat" in dataset.about.notes[0]


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"X": noise(32, 32, 3, 2)}, "no array y"),
        ({"X": noise(32, 32, 3, 2), "y": [1]}, "2 images, but y 1 labels"),
        ({"X": noise(32, 32, 3, 2), "y": [10, 0]}, "sample 1 has 0"),
        ({"X": noise(32, 32, 3, 2), "y": [1, 11]}, "sample 1 has 11"),
        ({"X": noise(32, 32, 3, 2), "y": [1, 2.5]}, "sample 1 has 2.5"),
        ({"X": noise(2, 32, 32, 3), "y": [1, 2]}, "32×32×3×N"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arrays_are_named_with_their_cause(tmp_path, arrays, cause):
    savemat(tmp_path / "test_32x32.mat", arrays, do_compression=True)
    with pytest.raises(DatasetError, match=rf"test_32x32\.mat: .*{cause}"):
        load(tmp_path)


@pytest.mark.parametrize("keep", [0.002, 0.5, 0.999])
def test_cut_short_file_is_named(tmp_path, keep):
    write_svhn(tmp_path)
    cut_short(tmp_path / "train_32x32.mat", keep)
    with pytest.raises(DatasetError, match=r"train_32x32\.mat: .*cut short"):
        load(tmp_path)


def test_web_page_in_place_of_a_file_is_named(tmp_path):
    with pytest.raises(DatasetError, match=r"train_32x32\.mat: this is a web page"):
        load(write_file(tmp_path / "train_32x32.mat", b"<html>Not found</html>"))


def test_two_files_of_one_split_need_a_choice(tmp_path):
    write_svhn(tmp_path / "a", test=0)
    write_svhn(tmp_path / "b", test=0)
    with pytest.raises(DatasetError, match="both the train split"):
        load(tmp_path)
