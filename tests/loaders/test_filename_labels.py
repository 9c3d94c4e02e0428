import random

import pytest

from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.loading import load
from tests.datasets import CAPTCHA_TEXTS, noise, write_captchas, write_image


def drawn(alphabet, length, count=30):
    choices = random.Random(0).choices
    return sorted({"".join(choices(alphabet, k=length)) for _ in range(count)})


TEXTS = {
    "letters and digits": drawn("2345678bcdefgmnpwxy", 5),
    "digits": drawn("0123456789", 4),
    "digits of two lengths": drawn("0123456789", 3) + drawn("0123456789", 4),
    "capitals": drawn("ABCDEFGHJKLMN", 6),
    "a few digits": ["0042", "1780", "3391"],
}
NAMES = {
    "counter": [f"{number:04}" for number in range(90, 120)],
    "counter in steps": [f"{number:04}" for number in range(0, 9000, 300)],
    "sample of a counter": [f"{n:05}" for n in random.Random(0).sample(range(3000), 30)],
    "word and counter": [f"img{number}" for number in range(12)],
    "words and counters": [f"{word}{number}" for word in ("cat", "dog") for number in range(6)],
    "counters and a stray number": [*(f"img{number}" for number in range(12)), "000"],
    "short hashes": drawn("0123456789abcdef", 8),
    "long ids": drawn("0123456789", 8),
    "long names": drawn("abcdefghijklmnop", 12),
    "punctuated": ["ab_cd", "ef_gh", "ij_kl"],
    "too few": ["2b8x", "m4n"],
}


def assert_unlabelled_with_a_hint(dataset):
    assert dataset.table["label"].isna().all()
    assert 'labels="filename"' in repr(dataset)


@pytest.mark.parametrize("kind", TEXTS)
def test_text_on_strips_is_taken_for_labels(tmp_path, kind):
    truth = write_captchas(tmp_path, TEXTS[kind])
    dataset = load(tmp_path)
    assert dataset.table["label"].tolist() == truth.labels
    assert 'labels="none"' in repr(dataset)
    assert load(tmp_path, labels="none").table["label"].isna().all()


@pytest.mark.parametrize("kind", NAMES)
def test_mere_names_are_labels_only_when_asked(tmp_path, kind):
    truth = write_captchas(tmp_path, NAMES[kind])
    assert_unlabelled_with_a_hint(load(tmp_path))
    assert load(tmp_path, labels="filename").table["label"].tolist() == truth.labels


@pytest.mark.parametrize("size", [(20, 20), (32, 18), (600, 300)])
def test_names_of_images_that_are_not_strips_are_not_labels(tmp_path, size):
    write_captchas(tmp_path, size=size)
    assert_unlabelled_with_a_hint(load(tmp_path))


def test_names_of_strips_of_varying_size_are_not_labels(tmp_path):
    write_captchas(tmp_path)
    write_image(tmp_path / "q7r.png", noise(20, 90))
    assert_unlabelled_with_a_hint(load(tmp_path))


def test_one_broken_file_does_not_cost_the_labels(tmp_path):
    write_captchas(tmp_path)
    (tmp_path / "m4n.png").write_bytes(b"")
    assert tuple(load(tmp_path).table["label"]) == CAPTCHA_TEXTS


def test_class_folders_win_over_names(tmp_path):
    write_captchas(tmp_path / "easy")
    write_captchas(tmp_path / "hard")
    assert load(tmp_path).classes == ("easy", "hard")


def test_splits_share_one_alphabet_and_length(tmp_path):
    write_captchas(tmp_path / "train", ["xyzzy", "yzx"])
    write_captchas(tmp_path / "test", ["zzk"])
    test = load(tmp_path, splits="test")
    assert (test.alphabet, test.arrays(only="labels").tolist()) == ("kxyz", [[4, 4, 1, 0, 0]])


def test_given_alphabet_sets_the_codes_and_must_cover_the_labels(tmp_path):
    write_captchas(tmp_path, ["aé", "字"])
    dataset = load(tmp_path, labels="filename", alphabet="字éba")
    assert dataset.arrays(only="labels").tolist() == [[4, 2], [1, 0]]
    with pytest.raises(DatasetError, match="Labels use '字'"):
        load(tmp_path, labels="filename", alphabet="aé")
