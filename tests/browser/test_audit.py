import json
import pickle

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageEnhance, ImageFilter

import dataloupe as dl
from dataloupe.auditing import neighbours
from dataloupe.cli import main
from dataloupe.index import Index
from tests.datasets import noise
from tests.scenes import ALTERATIONS, scene, stripes, write_faulty


def flagged(audited, kind):
    return np.flatnonzero(audited.report.flagged[kind]).tolist()


@pytest.mark.parametrize("most_exact_pairs", [0, 10**9], ids=["by cluster", "exact"])
def test_altered_copies_are_leaks_of_their_originals_and_nothing_else_is(
    monkeypatch, most_exact_pairs
):
    monkeypatch.setattr(neighbours, "_MOST_EXACT_PAIRS", most_exact_pairs)
    copies = [alter(scene(number)) for number, alter in enumerate(ALTERATIONS.values())]
    splits = {"train": [*map(scene, range(600))], "val": [*copies, *map(scene, range(600, 620))]}
    table = dl.audit(splits).table
    assert table["leak_of"][table["is_leak"]].tolist() == table["id"][: len(copies)].tolist()
    assert table["duplicate_group"].value_counts().tolist() == [2] * len(copies)
    assert table["leak_score"][:600].isna().all()


def test_two_images_are_enough_to_be_duplicates_or_not():
    assert flagged(dl.audit([scene(0), ALTERATIONS["resized"](scene(0))]), "duplicate") == [0, 1]
    assert flagged(dl.audit([scene(0), scene(1)]), "duplicate") == []


def test_every_exact_copy_shares_its_near_twins():
    near = ALTERATIONS["cropped"](scene(0))
    table = dl.audit(
        {"test": [near, scene(0), near], "train": [scene(1), scene(0), scene(0)]}
    ).table
    assert table["leak_of"][:3].tolist() == ["train_000001"] * 3
    assert (table["leak_score"][:3] == 1).tolist() == [False, True, False]
    assert table["duplicate_group"].tolist() == [1, 1, 1, pd.NA, 1, 1]


def test_training_splits_can_be_named():
    splits = {"old": [scene(0), scene(1)], "new": [scene(0), scene(2)]}
    assert "no training split" in dl.audit(splits).not_checked["leak"]
    assert flagged(dl.audit(splits, train_splits="old"), "leak") == [2]


def test_flipped_labels_rank_first_with_their_true_class_and_rarity_is_no_fault():
    truth = np.repeat(range(4), [300, 300, 300, 12])
    given = truth.copy()
    given[[5, 305, 605]] = [1, 2, 0]
    table = dl.audit(stripes(truth), labels=given).table
    assert sorted(table["label_score"].nlargest(3).index) == [5, 305, 605]
    assert table["suggested_label"][table["is_label_suspect"]].tolist() == ["0", "1", "2"]


def test_no_label_is_flagged_where_features_cannot_separate_the_classes():
    audited = dl.audit(noise(400, 16, 16), labels=np.arange(400) % 4)
    assert flagged(audited, "suspect label") == []
    assert "cannot separate the classes" in repr(audited)


def test_own_embeddings_judge_the_labels():
    labels = np.arange(400) % 4
    embeddings = np.eye(8)[labels] + np.random.default_rng(0).normal(0, 0.1, (400, 8))
    labels[7] = 0
    assert flagged(
        dl.audit(noise(400, 16, 16), labels=labels, embeddings=embeddings), "suspect label"
    ) == [7]
    with pytest.raises(dl.DatasetError, match="for each of the 400 samples"):
        dl.audit(noise(400, 16, 16), embeddings=embeddings[1:])


def test_pretrained_model_by_name_and_from_a_folder(tmp_path):
    transformers = pytest.importorskip("transformers", reason="the vision extra is not installed")
    truth = np.arange(40) % 2 * 2
    dataset = dl.load(stripes(truth), labels=np.where(np.arange(40) == 3, 0, truth))
    by_name = dl.audit(dataset, model="facebook/dinov2-small").table
    assert by_name["label_score"].idxmax() == 3
    transformers.AutoModel.from_pretrained("facebook/dinov2-small").save_pretrained(tmp_path)
    assert dl.audit(dataset[:20], model=tmp_path).table["label_score"].idxmax() == 3
    with pytest.raises(dl.DatasetError, match="Cannot load the model"):
        dl.audit(dataset, model=tmp_path / "config.json")


ODD = {
    "blank": lambda image: Image.new("RGB", image.size, "grey"),
    "dark": lambda image: ImageEnhance.Brightness(image).enhance(0.15),
    "blown out": lambda image: ImageEnhance.Brightness(image).enhance(4),
    "blurry": lambda image: image.filter(ImageFilter.GaussianBlur(2)),
    "odd size": lambda image: image.resize((24, 18)),
    "odd shape": lambda image: image.resize((300, 36)),
    "odd colour mode": lambda image: image.convert("L"),
}


@pytest.mark.parametrize("kind", ODD)
def test_odd_is_judged_against_the_dataset(kind):
    images = [*map(scene, range(30))]
    assert flagged(dl.audit([*images, ODD[kind](scene(99))]), kind) == [30]
    assert flagged(dl.audit([*map(ODD[kind], images)]), kind) == []


def test_picture_of_another_kind_is_an_outlier():
    images = [*stripes(np.arange(100) % 4), np.asarray(scene(0, (20, 20)).convert("L"))]
    assert flagged(dl.audit(images), "outlier") == [100]


def test_split_shift_is_found_only_where_there_is_one():
    even, skewed = np.arange(400) % 4, np.arange(400) % 8 % 5 % 4 // 2 * 2
    splits = {
        "train": (stripes(even), even),
        "val": (stripes(even, 1), even),
        "test": (stripes(skewed, 2) // 2, skewed),
    }
    shifts = {(each.split, each.measure) for each in dl.audit(splits).report.shifts}
    assert {("test", "label"), ("test", "brightness")} <= shifts
    assert {split for split, _ in shifts} == {"test"}


def test_checks_that_do_not_apply_are_named():
    skipped = dl.audit("captcha", count=40).not_checked
    assert skipped == {
        "leak": "there is one split",
        "suspect label": "the labels are text",
        "shift": "there is one split",
    }


def test_nothing_readable_is_still_an_audit(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.png").touch()
    assert flagged(dl.audit(tmp_path), "unreadable") == [0, 1]


def test_result_is_a_dataset_and_the_same_on_every_run(tmp_path):
    first, again = (dl.audit(write_faulty(tmp_path)) for _ in range(2))
    assert first.table.equals(again.table)
    assert first.table.equals(dl.audit(first).table)
    subset = pickle.loads(pickle.dumps(first))[first.table["is_label_conflict"]]
    assert subset.table["id"].tolist() == ["train/a/2.png", "train/b/conflict.png"]
    np.testing.assert_array_equal(subset.image(0), scene(2))


def test_every_count_is_that_of_its_query(tmp_path):
    index = Index(dl.load(write_faulty(tmp_path)))
    found = dl.audit(tmp_path).findings
    assert [each.kind for each in found] == ["leak", "duplicate", "label conflict", "unreadable"]
    assert [len(index.select_now(each.query).rows) for each in found] == [
        each.count for each in found
    ]
    assert index.select_now(dl.Query().where(is_leak=True)).rows.tolist() == [5]


def test_likeness_orders_the_grid_and_the_map_keeps_classes_together():
    labels = np.arange(400) % 4
    index = Index(dl.load(stripes(labels), labels=labels))
    rows = index.select_now(dl.Query(like="all_000006")).rows
    assert (rows[0], np.mean(labels[rows[:50]] == 2) > 0.8) == (6, True)
    places = index.analysis.places()
    nearest = np.linalg.norm(places[:, None] - places, axis=2).argsort(axis=1)[:, 1]
    assert (labels[nearest] == labels).mean() > 0.98
    left = index.select_now(dl.Query().where(lasso="0.0-500.0-500.1000-0.1000")).rows
    assert left.tolist() == np.flatnonzero(places[:, 0] <= 0.50025).tolist()


def test_command_prints_writes_and_fails(tmp_path, capsys):
    folder = str(write_faulty(tmp_path / "set"))
    outs = [
        word for suffix in ("json", "csv", "html") for word in ("--out", f"{tmp_path}/a.{suffix}")
    ]
    assert main(["audit", folder, "--fail-on", "leaks,unreadable", *outs]) == 3
    assert "1 test sample has a twin in train: 9.1% of the split." in capsys.readouterr().out
    assert json.loads((tmp_path / "a.json").read_text())["ids"]["unreadable"] == [
        "train/b/empty.png"
    ]
    assert pd.read_csv(tmp_path / "a.csv")["is_leak"].sum() == 1
    assert main(["audit", folder, "--fail-on", "dark"]) == 0
    assert main(["audit", folder, "--out", f"{folder}/a.json"]) == 1


def test_real_flowers_and_mnist(real_data):
    flowers = dl.audit(real_data / "flower_photos.tgz").table
    assert ((flowers["duplicate_score"] == 1).sum(), flowers["is_label_conflict"].sum()) == (6, 2)
    digits = dl.audit(real_data / "mnist", splits="test")
    errors = pd.read_csv(real_data / "truth/mnist-label-errors.csv")["test_index"]
    assert errors.isin(digits.table["label_score"].nlargest(100).index).sum() >= 10
    assert {each.kind for each in digits.findings} <= {"duplicate", "suspect label", "outlier"}
