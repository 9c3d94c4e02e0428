import numpy as np
import pytest

import dataloupe as dl
from dataloupe.facets import facets_of
from dataloupe.stats.labels import label_stats
from dataloupe.stats.pixels import pixel_stats
from dataloupe_loaders.progress import listening
from tests import datasets


def test_balance_of_each_split(pets):
    train, test = label_stats(facets_of(pets[1:])).splits
    assert (train.samples, train.missing, train.imbalance, train.distance) == (9, (), 1, None)
    assert (test.samples, test.unlabelled, test.missing, test.imbalance) == (6, 1, ("cat",), 1.5)
    assert test.distance == pytest.approx(1 / 3)


def test_unlabelled_split_is_not_missing_every_class(pets):
    table = pets.table
    _, test = label_stats(
        facets_of(pets[(table["split"] == "train") | table["label"].isna()])
    ).splits
    assert (test.unlabelled, test.missing, test.distance) == (1, (), None)


@pytest.mark.parametrize("write", [datasets.write_idx, datasets.write_cifar10, datasets.write_svhn])
def test_mean_and_std_equal_numpy_over_every_pixel(tmp_path, write):
    dataset = dl.load(write(tmp_path).path)
    stats = pixel_stats(dataset)
    for number, split in enumerate(dataset.splits):
        images = dataset.split(split).arrays("float64", only="images", channels_first=True)
        expected = images.mean(axis=(0, 2, 3)), images.std(axis=(0, 2, 3))
        np.testing.assert_allclose(stats.mean_and_std(number), expected, rtol=1e-10)


def test_real_mnist_has_its_well_known_normalisation(real_data):
    stats = pixel_stats(dl.load(real_data / "mnist"))
    assert np.round(stats.mean_and_std(0), 4).tolist() == [[0.1307], [0.3081]]


def test_mixed_files_weigh_by_pixel_and_unreadable_ones_are_left_out(tmp_path):
    datasets.write_image(tmp_path / "a/grey.png", np.full((2, 2), 255, np.uint8))
    datasets.write_image(tmp_path / "a/red.png", np.full((2, 4, 4), (255, 0, 0, 9), np.uint8))
    datasets.write_image(tmp_path / "b/deep.png", np.full((2, 2), 13107, np.uint16))
    datasets.write_file(tmp_path / "b/empty.png", b"")
    stats = pixel_stats(dl.load(tmp_path))
    assert stats.mean_and_std(0)[0] == pytest.approx([12.8 / 16, 4.8 / 16, 4.8 / 16])
    assert stats.unreadable == 1
    assert stats.measures["width"].dropna().tolist() == [2, 4, 2]
    assert stats.class_means[1].min() == stats.class_means[1].max() == 51


def test_class_means_are_the_rounded_averages(digits):
    images, labels = digits.arrays()
    expected = np.rint(images[labels == labels[0]].mean(axis=0))
    np.testing.assert_array_equal(pixel_stats(digits).class_means[labels[0], ..., 0], expected)


def measured(dataset):
    """Return the statistics, and whether they took a pass over the pixels."""
    progress = []
    with listening(progress.append):
        return pixel_stats(dataset), bool(progress)


def test_cached_until_an_image_changes(pets, tmp_path):
    first, _ = measured(pets)
    again, took_a_pass = measured(dl.load(tmp_path / "pets"))
    assert not took_a_pass
    assert again.mean_and_std(0) == first.mean_and_std(0)
    datasets.write_image(tmp_path / "pets/train/ant/0.png", np.zeros((10, 14, 3), np.uint8))
    assert pixel_stats(dl.load(tmp_path / "pets")).mean_and_std(0) != first.mean_and_std(0)


def test_subset_does_not_get_the_cached_figures_of_the_whole(digits):
    pixel_stats(digits)
    assert pixel_stats(digits[:1]).mean_and_std(0)[0] == pytest.approx(
        [digits.image(0).mean() / 255]
    )
