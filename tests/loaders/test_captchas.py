import importlib
import random
import secrets
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from dataloupe_loaders.captchas import RenderedImages
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.loading import load
from tests.datasets import Strips


def test_default_is_three_or_four_digits_with_leading_zeros():
    labels = load("captcha").table["label"]
    assert labels.str.fullmatch(r"\d{3,4}").all()
    assert set(labels.str.len()) == {3, 4}
    assert labels.str.startswith("00").any()


def test_sample_does_not_depend_on_order_threads_or_count():
    expected = load("captcha", count=8).arrays()
    longer = load("captcha", count=500)
    with ThreadPoolExecutor(4) as pool:
        backwards = list(pool.map(longer.image, range(7, -1, -1)))
    np.testing.assert_array_equal(backwards[::-1], expected[0])
    np.testing.assert_array_equal(longer[:8].arrays(only="labels"), expected[1])


def test_seed_changes_texts_and_drawing():
    assert not load("captcha", count=9).table.equals(load("captcha", count=9, seed=1).table)
    first, second = (load("captcha", alphabet="7", length=3, count=2, seed=s) for s in (0, 1))
    assert not np.array_equal(first.image(0), second.image(0))
    assert not np.array_equal(first.image(0), first.image(1))
    assert first.image_source.fingerprint() != second.image_source.fingerprint()


def test_real_captcha_package_and_global_random_state_are_left_alone():
    dataset, package = load("captcha", count=1), importlib.import_module("captcha.image")
    state, drawings = random.getstate(), set()
    for _ in range(2):
        dataset.image(0)
        drawings.add(package.ImageCaptcha().generate_image("1234").tobytes())
    assert len(drawings) == 2
    assert package.secrets is secrets
    assert random.getstate() == state


def test_nothing_is_drawn_until_an_image_is_asked_for(monkeypatch):
    monkeypatch.setattr(RenderedImages, "read", None)
    dataset = load("captcha", count=50)[10:]
    assert dataset.arrays(only="labels").shape == (40, 4)
    assert "160×60 RGB" in repr(dataset)


def test_options_set_length_alphabet_and_size():
    dataset = load("captcha", count=20, length=6, alphabet="zyx", size=(120, 40))
    assert dataset.table["label"].str.fullmatch("[xyz]{6}").all()
    assert (dataset.alphabet, dataset.image(0).shape) == ("zyx", (40, 120, 3))


@pytest.mark.parametrize("length", [np.int64(4), (np.int64(4), np.int64(4))])
def test_numpy_integers_do_as_options(length):
    dataset = load("captcha", count=np.int64(3), length=length, seed=np.int64(5))
    assert dataset.table.equals(load("captcha", count=3, length=4, seed=5).table)


def test_subset_of_short_labels_keeps_the_alphabet_and_the_padding():
    dataset = load("captcha", count=40)
    short = dataset[dataset.table["label"].str.len() == 3][:1]
    assert short.alphabet == "0123456789"
    assert short.arrays(only="labels").tolist() == [[*(int(c) + 1 for c in short[0][1]), 0]]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"count": 0}, "count must be"),
        ({"count": "5"}, "count must be"),
        ({"seed": -1}, "seed must be"),
        ({"length": (4, 3)}, "longest length"),
        ({"size": 100}, "size must be a pair"),
        ({"size": (10, 60)}, "width"),
        ({"alphabet": ""}, "at least one"),
        ({"alphabet": "aba"}, "distinct"),
        ({"alphabet": "a 字"}, "cannot draw ' 字'"),
        ({"colour": "red"}, "no option 'colour'.*count"),
    ],
)
def test_bad_option_is_named(options, cause):
    with pytest.raises(DatasetError, match=cause):
        load("captcha", **options)


def test_generator_is_drawn_count_times_and_never_again():
    generator = Strips()
    load(generator, count=5).arrays()
    assert len(generator.truth.ids) == 5


def test_generator_with_one_channel_gives_grey_images():
    assert load(Strips(shape=(8, 20, 1)), count=2).image(0).shape == (8, 20)


def test_generator_whose_get_has_optional_parameters_is_accepted():
    generator = Strips()
    generator.get = lambda noise=0.1: (np.full((8, 20, 3), 0.5), "half")
    assert (load(generator, count=2).arrays(only="images") == 128).all()


@pytest.mark.parametrize(
    ("sample", "cause"),
    [
        ((np.zeros((20, 8, 3)), "a"), r"shape \(20, 8, 3\) on call 1"),
        ((np.zeros((8, 20, 7)), "a"), r"shape \(8, 20, 7\) on call 1"),
        ((np.zeros((8, 20, 3)), 42), "label as text, not 42"),
        (np.zeros((8, 20, 3)), r"must return \(image, text\)"),
    ],
)
def test_generator_that_breaks_its_word_is_named(sample, cause):
    generator = Strips()
    generator.get = lambda: sample
    with pytest.raises(DatasetError, match=rf"Strips\.get\(\).*{cause}"):
        load(generator, count=2)
