"""Choosing samples, and what a dataset says of itself."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.loading import load
from dataloupe_loaders.tables import numbered_ids
from tests.datasets import Strips, write_class_folders, write_idx

quick = settings(derandomize=True, max_examples=40, deadline=None, database=None)


@pytest.fixture
def digits(tmp_path):
    return load(write_idx(tmp_path).path)


def ids(dataset):
    return dataset.table["id"].tolist()


def test_samples_are_chosen_by_split_id_position_or_mask(digits):
    expected = ["test_000001", "test_000004"]
    assert ids(digits.split("TEST")[1::3]) == expected
    assert ids(digits[expected]) == expected
    assert ids(digits[[13, -1]]) == expected
    assert ids(digits[digits.table["id"].isin(expected)]) == expected
    assert ids(digits[[]]) == []


def test_mask_from_a_sorted_table_is_refused_with_the_way_out(digits):
    mask = digits.table.sort_values("label")["label"] == "9"
    with pytest.raises(IndexError, match=r"mask\.sort_index\(\)"):
        digits[mask]
    assert digits[mask.sort_index()].table["label"].tolist() == ["9"] * 3


def test_mask_from_the_parent_table_applies_to_the_subset_in_order(digits):
    table = digits.table[12:]
    assert ids(digits[12:][table["label"] == "9"]) == ["test_000000"]


def test_missing_value_in_a_mask_does_not_select(digits):
    mask = (digits.table["split"] == "test").astype("boolean")
    mask[12] = None
    assert ids(digits[mask]) == ids(digits[13:])


def test_ids_work_in_a_subset_with_repeats(digits):
    assert ids(digits[[3, 3, 5]][["train_000005"]]) == ["train_000005"]


@pytest.mark.parametrize(
    ("key", "error"),
    [
        (17, IndexError),
        (-18, IndexError),
        ([17], IndexError),
        ([True, False], IndexError),
        ([[0]], IndexError),
        ("train_9", KeyError),
        (["train_000001", "train_9"], KeyError),
    ],
)
def test_sample_that_is_not_there_is_refused(digits, key, error):
    with pytest.raises(error):
        digits[key]


def test_unknown_split_lists_the_known_ones(digits):
    with pytest.raises(DatasetError, match=r"No split 'val'.*train, test"):
        digits.split("val")


def test_subset_reads_no_other_image(tmp_path):
    truth = write_class_folders(tmp_path, splits=("train", "test"))
    dataset = load(tmp_path)
    for file in tmp_path.glob("train/*/*"):
        file.unlink()
    np.testing.assert_array_equal(dataset.split("test").arrays(only="images"), truth.images[:9])
    assert len(dataset.arrays(only="labels")) == 18
    assert dataset.problems == []


def test_repr_gives_splits_classes_and_image_size(digits):
    for fact in ("17 samples", "train 12, test 5", "10 classes: 0, 1, 2", "28×28 grey"):
        assert fact in repr(digits)


def test_repr_spells_out_control_characters(tmp_path):
    write_class_folders(tmp_path, classes=("\x1b[2J", "b"))
    assert r"\x1b[2J" in repr(load(tmp_path))


@quick
@given(st.lists(st.slices(12), max_size=4))
def test_slices_of_slices_behave_as_on_a_list(slices):
    generator = Strips()
    dataset, rows = load(generator, count=12), list(range(12))
    for each in slices:
        dataset, rows = dataset[each], rows[each]
    assert [text for _, text in dataset] == [generator.truth.labels[row] for row in rows]
    assert np.array_equal(dataset.arrays(only="images"), np.stack(generator.truth.images)[rows])


@quick
@given(st.lists(st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=6), min_size=1))
def test_any_text_decodes_from_its_ctc_codes(texts):
    dataset = load(Strips(texts), count=len(texts))
    codes, characters = dataset.arrays(only="labels"), ["", *dataset.alphabet]
    assert codes.shape == (len(texts), max(map(len, texts)))
    assert ["".join(characters[code] for code in row) for row in codes] == texts


def test_ids_grow_a_digit_past_a_million():
    numbers = [0, 12, 999_999, 1_000_000, 9_999_999, 10_000_001, 100_000_000]
    assert numbered_ids("é", np.array(numbers)).tolist() == [f"é_{n:06}" for n in numbers]


def test_indices_lead_back_to_the_dataset_as_it_was_loaded(tmp_path):
    loaded = load(write_idx(tmp_path).path, splits="test")
    subset = load(loaded[::-1])[[0, 3]].with_columns({"note": ["a", "b"]})
    assert (loaded.indices.tolist(), subset.indices.tolist()) == ([0, 1, 2, 3, 4], [4, 1])
