import os
import pickle

import numpy as np
import pytest

from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.loading import load
from tests import datasets
from tests.datasets import cut_short, noise, python2_pickle, write_cifar10, write_file

either_edition = pytest.mark.parametrize("binary", [False, True], ids=["python", "binary"])


class Call:
    """Unpickles as function(*arguments)."""

    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


@either_edition
def test_cifar100_has_coarse_labels(tmp_path, binary):
    datasets.write_cifar100(tmp_path, binary=binary)
    dataset = load(tmp_path)
    groups = [datasets.CIFAR100_GROUPS[fine // 5] for _, fine in dataset]
    assert dataset.table["coarse_label"].tolist() == groups


def test_original_file_names_are_a_field(tmp_path):
    write_cifar10(tmp_path)
    assert load(tmp_path).table["filename"][4] == "data_batch_2_s_1.png"


def test_missing_batches_are_named_and_keep_their_ids_free(tmp_path):
    truth = write_cifar10(tmp_path, batches=(2, 3, 5))
    dataset = load(tmp_path)
    assert [problem.path for problem in dataset.problems] == ["data_batch_1", "data_batch_4"]
    assert dataset.table["label"].tolist() == truth.labels
    assert dataset.table["id"][0] == "train_010000"


def test_missing_meta_gives_numbers_and_says_so(tmp_path):
    write_cifar10(tmp_path)
    (tmp_path / "batches.meta").unlink()
    dataset = load(tmp_path)
    assert dataset.classes == datasets.DIGITS
    assert [problem.path for problem in dataset.problems] == ["batches.meta"]


def test_unusual_number_of_class_names_is_pointed_out(tmp_path):
    write_cifar10(tmp_path, binary=True)
    write_file(tmp_path / "batches.meta.txt", "\n".join(datasets.CIFAR100_GROUPS).encode())
    assert "20 classes, where CIFAR-10 has 10" in load(tmp_path).about.notes[0]


def test_binary_batch_that_starts_black_is_not_taken_for_a_tar(tmp_path):
    assert len(load(write_file(tmp_path / "test_batch.bin", bytes(2 * 3073)))) == 2


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
@pytest.mark.parametrize("labels", [[3, 1], np.array([3, 1]), list(np.array([3, 1], ">i4"))])
def test_batch_saved_again_by_python_3_loads(tmp_path, protocol, labels):
    images = noise(2, 32, 32, 3)
    batch = {b"data": np.asfortranarray(datasets.cifar_rows(images)), b"labels": labels}
    dataset = load(write_file(tmp_path / "test_batch", pickle.dumps(batch, protocol)))
    np.testing.assert_array_equal(dataset.arrays(only="images"), images)
    assert dataset.arrays(only="labels").tolist() == [3, 1]


@pytest.mark.parametrize("name", ["data_batch_1", "batches.meta"])
def test_pickle_cannot_run_code(tmp_path, name):
    write_cifar10(tmp_path)
    write_file(tmp_path / name, pickle.dumps({"data": Call(os.mkdir, str(tmp_path / "ran"))}))
    with pytest.raises(DatasetError, match=rf"{name}: the pickle asks for \w+\.mkdir"):
        load(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("batch", "cause"),
    [
        ({"data": noise(2, 3072)}, "has 'labels', but this one has only data"),
        ({"data": noise(2, 3072), "labels": [1]}, "2 images, but 1 labels"),
        ({"data": noise(2, 3072), "labels": [1, 10]}, "from 0 to 9, but sample 1 has 10"),
        ({"data": noise(2, 3072), "labels": [-1, 1]}, "sample 0 has -1"),
        ({"data": noise(2, 3072), "labels": [0.5, 1.0]}, "labels is not a list"),
        ({"data": noise(2, 1024), "labels": [1, 2]}, "N×3072"),
        ({"data": noise(2, 3072) / 255, "labels": [1, 2]}, "is float64"),
        ({"data": np.array([None]), "labels": [1]}, "an array of object"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_batch_is_named_with_its_cause(tmp_path, batch, cause):
    write_cifar10(tmp_path)
    write_file(tmp_path / "data_batch_3", python2_pickle(batch))
    with pytest.raises(DatasetError, match=f"data_batch_3: .*{cause}"):
        load(tmp_path)


@either_edition
def test_cut_short_batch_is_named(tmp_path, binary):
    write_cifar10(tmp_path, binary=binary)
    cut_short(next(tmp_path.glob("data_batch_2*")))
    with pytest.raises(DatasetError, match=r"data_batch_2.*cut short"):
        load(tmp_path)


@either_edition
@pytest.mark.parametrize("name", ["test_batch", "batches.meta"])
def test_web_page_in_place_of_a_file_is_named(tmp_path, binary, name):
    write_cifar10(tmp_path, binary=binary)
    write_file(next(tmp_path.glob(f"{name}*")), b"<html>\n<h1>Forbidden</h1>\n</html>")
    with pytest.raises(DatasetError, match=f"{name}.*(web page|class names)"):
        load(tmp_path)


def test_two_editions_in_one_tree_need_a_choice(tmp_path):
    write_cifar10(tmp_path / "ten")
    datasets.write_cifar100(tmp_path / "hundred")
    with pytest.raises(DatasetError, match=r"several CIFAR datasets.*hundred.*ten"):
        load(tmp_path)
