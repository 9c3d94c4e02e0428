"""A saved dataset loads back the same, here and in Hugging Face's library."""

import datasets as huggingface
import numpy as np
import pandas as pd
import pytest

import dataloupe as dl
from dataloupe.cli import main
from dataloupe_loaders.progress import listening
from tests.datasets import cut_short, encoded, noise, write_file, write_tree
from tests.scenes import write_faulty

FORMS = ["folder", "jsonl", "parquet", "npz"]
CLASSES = ["T-shirt/top", "CON", "..", "train", "007", "None", "cat", "Cat ?", "é"]


def classes(tmp_path):
    labels = np.array([*range(8), -1, 0, 3])
    parts = {
        "train": (noise(8, 6, 7, 3), labels[:8]),
        "test": (noise(3, 6, 7, 3, seed=1), labels[8:]),
    }
    fields = {"age": np.arange(11), "ratio": np.linspace(0, 1, 11), "is_old": np.arange(11) > 4}
    return dl.load(parts, classes=CLASSES).with_columns(fields)[::-1]


def equal_names(tmp_path):
    for seed, name in enumerate(["a/x/1.jpg", "a/y/1.jpg", "a/z/1.JPG", "b/1.jpg"]):
        write_file(tmp_path / "source" / name, encoded(noise(8, 8, 3, seed=seed), "JPEG"))
    return dl.load(tmp_path / "source")


def texts(tmp_path):
    return dl.load(noise(4, 6, 7), labels=["007", "a b", "1e3", "NA"], label_kind="text")


def sets(tmp_path):
    return dl.load(noise(3, 6, 7), labels=[["a", "b, c"], ["d"], ["a"]])


def unlabelled(tmp_path):
    return dl.load(noise(3, 6, 7)).with_columns({"category": [1, 2, 1], "y": [4, 5, 6]})


def reviewed(tmp_path):
    review = dl.review(equal_names(tmp_path))
    review.relabel(0, "c")
    review.tag([0, 1], "dark")
    review.exclude(3)
    return review.apply()


def compared(tmp_path):
    parts = {"train": (noise(2, 6, 7), [0, 1]), "test": (noise(2, 6, 7, seed=1), [1, 2])}
    fields = {"code": ["1", "2.50", "3", "4"], "labels": [*"pqrs"], "original_labels": [*"wxyz"]}
    return dl.attach(dl.load(parts).with_columns(fields), np.eye(3)[:2], split="test")


def split_words(tmp_path):
    names = ["cat/a.png", "cat/test_1.png", "bullet train/b.png", "dog/c.png"]
    return dl.load(write_tree(tmp_path / "source", *names))


def saved(dataset, tmp_path, form):
    return dl.save(dataset, tmp_path / ("out.npz" if form == "npz" else "out"), format=form)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "make", [classes, equal_names, texts, sets, unlabelled, reviewed, compared]
)
def test_round_trip(make, form, tmp_path):
    dataset = make(tmp_path)
    if (make, form) == (compared, "npz"):  # which has no truth values with gaps
        dataset = dataset.without_columns(["is_correct"])
    back = dl.load(saved(dataset, tmp_path, form))
    assert (back.classes, back.alphabet, back.problems) == (dataset.classes, dataset.alphabet, [])
    pd.testing.assert_frame_equal(
        back.table.astype("str"), dataset.table.astype("str"), check_like=True
    )
    assert np.array_equal(back.arrays(only="images"), dataset.arrays(only="images"))
    if form != "npz" and (original := dataset.image_source.original(dataset.source_row(0))):
        assert back.image_source.original(back.source_row(0)) == original


@pytest.mark.parametrize("form", ["folder", "parquet"])
@pytest.mark.parametrize("make", [classes, reviewed, texts, compared, split_words])
def test_hugging_face_reads_every_image_with_its_label(make, form, tmp_path):
    dataset = make(tmp_path)
    splits = huggingface.load_dataset(
        str(saved(dataset, tmp_path, form)), cache_dir=tmp_path / "hf"
    )
    assert sum(map(len, splits.values())) == len(dataset)
    for split in splits.values():
        for row in split:
            label = row.get("label", row.get("text"))
            if isinstance(label, int):
                label = [*split.features["label"].names, None][label]
            own = dataset.table["label"][dataset.position(row["dataloupe_id"])]
            assert label == (None if pd.isna(own) else own)
            assert np.array_equal(row["image"], dataset.image(row["dataloupe_id"]))


def test_names_stay_apart_on_macos_and_whole_on_windows(tmp_path):
    ids = ["a/caf\u00e9.png", "b/cafe\u0301.png"]
    dataset = dl.load(write_tree(tmp_path / "source", *ids))
    dataset = dataset.with_labels(pd.Categorical(["x" * 179 + " and more"] * 2))
    files = sorted(dl.save(dataset, tmp_path / "out").rglob("*.png"))
    assert [each.name for each in files] == ["cafe\u0301~2.png", "caf\u00e9.png"]
    assert files[0].parent.name == "x" * 179


@pytest.mark.parametrize("form", FORMS)
def test_progress_rises_to_the_total(form, tmp_path):
    dataset, done = classes(tmp_path), []
    with listening(lambda progress: done.append(progress.done)):
        saved(dataset, tmp_path, form)
    assert (done, done[-1]) == (sorted(done), len(dataset))


def test_never_into_the_source_or_over_other_data(tmp_path):
    dataset, own = equal_names(tmp_path), write_tree(tmp_path / "own", "photo.png")
    for target in (tmp_path / "source/clean", tmp_path / "source", tmp_path, own):
        with pytest.raises(dl.DatasetError, match=r"never writes|not saved by"):
            dl.save(dataset, target, overwrite=True)
    dl.save(dataset, tmp_path / "out")
    with pytest.raises(dl.DatasetError, match="exists"):
        dl.save(dataset[:2], tmp_path / "out")
    assert len(dl.load(dl.save(dataset[:2], tmp_path / "out", overwrite=True))) == 2
    (tmp_path / "out/.git").mkdir()
    with pytest.raises(dl.DatasetError, match="git in it was not saved"):
        dl.save(dataset, tmp_path / "out", overwrite=True)


@pytest.mark.parametrize("form", FORMS)
def test_failure_leaves_the_earlier_result_and_no_litter(form, tmp_path):
    dataset = equal_names(tmp_path)
    path = saved(dataset, tmp_path, form)
    (tmp_path / "source/b/1.jpg").unlink()
    with pytest.raises(dl.DatasetError, match=r"b/1\.jpg"):
        dl.save(dataset, path, format=form, overwrite=True)
    assert (len(dl.load(path)), len([*tmp_path.iterdir()])) == (4, 2)


def test_floats_go_into_npz_alone(tmp_path):
    dataset = dl.load(noise(3, 6, 7, 3) / np.float32(100) - 1)
    with pytest.raises(dl.DatasetError, match="npz"):
        dl.save(dataset, tmp_path / "out")
    assert np.array_equal(dl.load(saved(dataset, tmp_path, "npz")).image(2), dataset.image(2))


def test_clean_leaves_out_unreadable_images_and_says_so(tmp_path, capsys):
    source = write_faulty(tmp_path / "set")
    cut_short(source / "test/a/leak.jpg")
    assert main(["clean", str(source), str(tmp_path / "out")]) == 0
    assert "Left out 2 that cannot be read" in capsys.readouterr().out
    saved = dl.load(tmp_path / "out")
    assert (len(saved), saved.check()) == (41, [])
