"""Real objects of PyTorch and Hugging Face's datasets."""

import datasets as hf
import numpy as np
import pytest
from PIL import Image

from dataloupe_loaders.loading import load
from tests.datasets import noise, placed, write_class_folders

X, Y = noise(6, 6, 9, 3), np.array([2, 0, 1, 0, 1, 1])
NAMES = ["zebra", "ant", "bee"]


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="PyTorch is large, so only .ci/run installs it")


@pytest.fixture
def table():
    features = {"image": hf.Image(), "label": hf.ClassLabel(names=NAMES), "age": hf.Value("int32")}
    columns = {"image": [*map(Image.fromarray, X)], "label": Y, "age": range(6)}
    return hf.Dataset.from_dict(columns, hf.Features(features))


def check(dataset, rows=range(6)):
    np.testing.assert_array_equal(dataset.arrays(only="images"), X[rows])
    np.testing.assert_array_equal(dataset.arrays(only="labels"), Y[rows])


def test_tensors_datasets_and_loaders(torch):
    data = torch.utils.data
    images, labels = torch.tensor(X).permute(0, 3, 1, 2), torch.tensor(Y)
    whole = data.TensorDataset(images, labels)
    check(load((images / 255).requires_grad_(), labels=labels))
    check(load(whole))
    check(load(data.Subset(whole, [4, 0, 1])), [4, 0, 1])
    check(load(whole + whole), [*range(6)] * 2)
    check(load(data.DataLoader(whole, batch_size=4, shuffle=True)))
    check(load(data.DataLoader(whole, sampler=data.SubsetRandomSampler([4, 1]))), [1, 4])
    assert load(images.bfloat16()).image(0).shape == (6, 9, 3)


def test_own_dataset_keeps_its_class_order_and_one_range(torch):
    class Normalised(torch.utils.data.Dataset):
        classes = NAMES

        def __len__(self):
            return 6

        def __getitem__(self, row):
            return (torch.tensor(X[row]).permute(2, 0, 1) - 120.0) / 60, torch.tensor(Y[row])

    dataset = load(Normalised())
    check(dataset)
    assert dataset.classes == tuple(NAMES)


def test_iterable_dataset(torch):
    class Stream(torch.utils.data.IterableDataset):
        def __iter__(self):
            while True:
                yield from zip(torch.tensor(X), Y, strict=True)

    check(load(Stream(), limit=6))


def test_torchvision_labels_are_read_without_decoding(tmp_path):
    vision = pytest.importorskip("torchvision", reason="torchvision is not installed")
    truth, opened = write_class_folders(tmp_path, each=20), []
    folder = vision.datasets.ImageFolder(
        tmp_path, transform=lambda image: opened.append(1) or image
    )
    assert (load(folder).table["label"].tolist(), len(opened) < 30) == (truth.labels, True)
    folder.target_transform = lambda label: 2 - label
    assert load(folder).table["label"][0] == "2"


def test_huggingface_dataset_in_any_order_and_format(table):
    shuffled = table.shuffle(seed=1).with_transform(lambda batch: 1 / 0)
    dataset = load(shuffled)
    check(dataset, dataset.table["age"].tolist())
    assert dataset.classes == tuple(NAMES) and dataset.table["age"].tolist() != [*range(6)]  # noqa: PT018
    check(load(table.to_iterable_dataset()))


def test_dataset_dict_and_its_parquet_files(table, tmp_path):
    splits = hf.DatasetDict(train=table.select(range(4)), test=table.select([4, 5]))
    for name, split in splits.items():
        split.to_parquet(tmp_path / f"data/{name}-00000-of-00001.parquet")
    assert placed(load(splits)) == placed(load(tmp_path))
    assert placed(load(splits))["test_000001"] == "test:ant"
    check(load(tmp_path))


def test_lists_of_class_labels(table, tmp_path):
    tagged = table.remove_columns("label").add_column("labels", [[0, 2], [1]] * 3)
    tagged = tagged.cast_column("labels", hf.Sequence(hf.ClassLabel(names=NAMES)))
    tagged.to_parquet(tmp_path / "a.parquet")
    for dataset in (load(tagged), load(tmp_path / "a.parquet")):
        assert dataset.table["label"].tolist()[:2] == [("zebra", "bee"), ("ant",)]
