import pytest

from dataloupe.inspection import python_line
from dataloupe.library import Library
from dataloupe_loaders.about import Recipe
from tests import datasets


def test_closed_library_offers_only_what_was_named(digits, tmp_path):
    library = Library([digits, Recipe("captcha")], can_open=False)
    assert [shelf.key for shelf in library.listed()] == ["digits", "captcha"]
    assert library.visit("mnist") is None
    with pytest.raises(KeyError):
        library.open("mnist")
    with pytest.raises(PermissionError):
        library.open_path(str(tmp_path))


def test_link_does_not_start_a_download(digits):
    job = Library([digits], can_open=True).visit("cifar10").job
    assert (job.is_running, job.error, job.result) == (False, None, None)


def test_typed_path_opens_but_is_neither_listed_nor_in_its_key(digits, tmp_path):
    library = Library([digits], can_open=True)
    shelf = library.open_path(f' "{datasets.write_svhn(tmp_path / "houses").path}" ')
    assert len(shelf.job.wait().table) == 15
    assert "/" not in shelf.key
    assert library.visit(shelf.key) is shelf
    assert shelf not in library.listed()


def test_failed_source_can_be_tried_again(tmp_path):
    library = Library([Recipe(str(tmp_path / "late"))], can_open=False)
    job = library.visit("late").job
    assert job.wait() is None
    assert "late" in job.error
    datasets.write_idx(tmp_path / "late")
    assert len(library.open("late").job.wait().table) == 17


def test_python_line_leaves_out_the_secrets_of_a_url():
    recipe = Recipe("https://me:pw@host/a.zip?sig=1")
    assert python_line(recipe, "x") == 'dl.load("https://host/a.zip").image("x")'
