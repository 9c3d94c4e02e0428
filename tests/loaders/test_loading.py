"""How load() tells names, paths and formats apart."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dataloupe_loaders.catalog import catalog, find_entry
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.loading import load
from tests.datasets import noise, write_cifar10, write_file, write_idx, write_image


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_name_that_is_also_a_path_is_refused_with_both_spellings(tmp_path):
    write_idx(tmp_path / "captcha")
    with pytest.raises(DatasetError, match=r"\./captcha for the path, or catalog:captcha"):
        load("captcha")
    assert load("./captcha").about.format == "idx"
    assert load("catalog:captcha", count=1).about.format == "generated"


def test_recipe_of_a_path_does_not_name_the_catalog(tmp_path):
    write_idx(tmp_path / "captcha")
    assert load(Path("captcha")).about.recipe.as_python() == 'dl.load("./captcha")'


def test_recipe_loads_the_same_samples(tmp_path):
    dataset = load(write_idx(tmp_path).path, splits="Test", variant="kmnist")
    recipe = dataset.about.recipe
    assert load(recipe.source, **recipe.options).table.equals(dataset.table)


def test_file_url_opens_the_path_that_it_spells(tmp_path):
    folder = write_idx(tmp_path / "my set").path
    assert load(folder.as_uri()).about.location == folder


def test_relative_path_survives_a_change_of_folder(tmp_path, monkeypatch):
    write_image(tmp_path / "set/a.png", noise(3, 3))
    dataset = load("set")
    monkeypatch.chdir("set")
    np.testing.assert_array_equal(dataset.image(0), noise(3, 3))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("cifra10", "Did you mean cifar10"),
        ("emnist", "emnist-balanced or emnist-byclass"),
        ("no/such/folder", "'no/such/folder' is neither"),
        ("", "is neither"),
        (".", "It is empty"),
        (42, "Cannot load an object of type int"),
        (pd.DataFrame(), "no rows"),
    ],
)
def test_what_cannot_be_loaded_is_explained(source, cause):
    with pytest.raises(DatasetError, match=cause):
        load(source)


def test_folder_of_other_files_says_what_it_holds(tmp_path):
    write_file(tmp_path / "notes.txt", b"hello")
    with pytest.raises(DatasetError, match=r"no images found.*It holds notes\.txt"):
        load(tmp_path)


def test_two_formats_in_one_folder_need_a_choice(tmp_path):
    write_idx(tmp_path)
    write_cifar10(tmp_path)
    with pytest.raises(DatasetError, match=r"several datasets \(cifar, idx\)"):
        load(tmp_path)
    assert len(load(tmp_path, format="idx")) == 17


def test_stray_image_does_not_hide_the_dataset(tmp_path):
    write_idx(tmp_path)
    write_image(tmp_path / "preview.png", noise(3, 3))
    assert 'format="folder"' in load(tmp_path).about.notes[-1]
    assert (len(load(tmp_path)), len(load(tmp_path, format="folder"))) == (17, 1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"format": "coco"}, "No format 'coco'.*cifar"),
        ({"format": "svhn"}, "no SVHN files"),
        ({"format": "cifar"}, "no CIFAR batches"),
        ({"format": "folder"}, "no images"),
        ({"labels": "filename"}, "no option 'labels'.*variant"),
        ({"splits": "val"}, "No split 'val'"),
        ({"splits": []}, "at least one"),
    ],
)
def test_bad_option_is_named(tmp_path, options, cause):
    with pytest.raises(DatasetError, match=cause):
        load(write_idx(tmp_path).path, **options)


def test_catalog_names_are_found_as_people_type_them():
    found = [find_entry(name).name for name in ("CIFAR-10", "fashion_mnist", "EMNIST-Letters")]
    assert found == ["cifar10", "fashion-mnist", "emnist-letters"]


@pytest.mark.parametrize("entry", list(catalog().values()), ids=list(catalog()))
def test_catalog_entry_is_credited_and_verifiable(entry):
    assert all(vars(entry.credit).values())
    assert bool(entry.files) == bool(entry.mirrors) == (entry.name != "captcha")
    assert all(mirror.endswith("/") for mirror in entry.mirrors)
    assert all(len(bytes.fromhex(file.sha256)) == 32 for file in entry.files)
