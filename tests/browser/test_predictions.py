"""Attaching a model's outputs, and the figures that follow."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import dataloupe as dl
from dataloupe.cli import main
from dataloupe.index import Index
from dataloupe.predicting import scoring
from dataloupe.views.model import Model
from dataloupe.views.state import BrowserState
from tests.datasets import noise, write_tree
from tests.scenes import write_faulty

IDS = ["train/cat/1.png", "train/dog/2.png", "train/emu/3.png", "test/cat/4.png", "test/dog/1.png"]
ORDER, NAMES = ["emu", "cat", "dog"], ["cat", "cat", "dog", "emu", "emu"]
CHANCES = np.eye(3)[[1, 1, 2, 0, 0]] * 0.7 + 0.1


@pytest.fixture
def animals(tmp_path):
    return dl.load(write_tree(tmp_path / "set", *IDS))[IDS]


def predicted(dataset):
    return dataset.table["prediction"].astype("str").fillna("").tolist()


@pytest.mark.parametrize(
    "text",
    [
        "id,prediction\ntest/dog/1.png,cat\ntest/cat/4.png,emu\n",
        "Path;Predicted "
        "Label\r\n/data/set/test/dog/1.png;Cat\r\n\r\n/data/set/test/cat/4.png;EMU\r\n",
        "Run 7\n\nfile\tpred\ntest\\dog\\1.png\tcat\n4.png\temu\n",
        "image,emu,dog,cat\ntest/dog/1.png,0.1,0.2,0.7\ntest/cat/4.png,0.8,0.1,0.1\n",
        "id;p_emu;p_dog;p_cat\ntest/dog/1.png;0,1;0,2;0,7\ntest/cat/4.png;0,8;0,1;0,1\n",
        "id,logit_dog,logit_cat,logit_emu\ntest/dog/1.png,-3,5,0\ntest/cat/4.png,1,2,3\n",
    ],
)
def test_file_joins_by_id_or_path_and_columns_by_name(animals, tmp_path, text):
    (tmp_path / "out.csv").write_bytes(text.encode())
    assert predicted(dl.attach(animals, tmp_path / "out.csv")) == ["", "", "", "emu", "cat"]


FRAMES = {
    "names": lambda: pd.DataFrame({"prediction": [*NAMES]}),
    "series": lambda: pd.Series([1, 1, 2, 0, 0]),
    "columns by name": lambda: pd.DataFrame(CHANCES, columns=ORDER)[ORDER[::-1]],
    "numbered columns": lambda: pd.DataFrame(CHANCES),
    "percentages": lambda: pd.DataFrame(CHANCES * 100),
    "ids in the index": lambda: pd.DataFrame(CHANCES, IDS, ORDER)[::-1],
    "ids by any name": lambda: pd.DataFrame({"relpath": IDS, "pred": NAMES})[::-1],
    "lists": lambda: pd.DataFrame({"probs": CHANCES.tolist()}),
    "submission": lambda: pd.DataFrame({"id": IDS, "label": NAMES, "confidence": 0.8}),
}
WRITERS = {
    "memory": lambda frame, folder: frame,
    "csv": lambda frame, folder: frame.to_csv(folder / "p.csv") or folder / "p.csv",
    "bare csv": lambda frame, folder: (
        frame.to_csv(folder / "p.csv", index=frame.index.dtype == "str") or folder / "p.csv"
    ),
    "xlsx": lambda frame, folder: frame.to_excel(folder / "p.xlsx") or folder / "p.xlsx",
    "parquet": lambda frame, folder: (
        pd.DataFrame(frame).rename(columns=str).to_parquet(folder / "p.parquet")
        or folder / "p.parquet"
    ),
}


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize("frame", FRAMES)
def test_tables_as_pandas_writes_them(animals, tmp_path, frame, write):
    attached = dl.attach(animals, WRITERS[write](FRAMES[frame](), tmp_path), classes=ORDER)
    assert predicted(attached) == NAMES
    assert list(attached.table.get("confidence", [0.8] * 5)) == pytest.approx([0.8] * 5)


@pytest.mark.parametrize(
    ("values", "form"), [(CHANCES, "%.3e"), (CHANCES.argmax(1), "%d"), (NAMES, "%s")]
)
def test_text_as_numpy_writes_it(animals, tmp_path, values, form):
    np.savetxt(tmp_path / "p.txt", values, form)
    assert predicted(dl.attach(animals, tmp_path / "p.txt", classes=ORDER)) == NAMES


def test_other_shapes_in_memory(animals):
    by_index = dict(enumerate(ORDER))
    for data, classes in (
        (CHANCES, {name: index for index, name in reversed(by_index.items())}),
        (dict(zip(IDS, CHANCES, strict=True)), by_index),
        ([{"id": i, "pred": name} for i, name in zip(IDS, NAMES, strict=True)], None),
    ):
        assert predicted(dl.attach(animals, data, classes=classes)) == NAMES
    with pytest.raises(dl.DatasetError, match="rankings"):
        dl.attach(animals, CHANCES.argsort(), classes=ORDER)


def test_classes_that_are_numbers_and_scores_for_one_of_two():
    numbered = dl.load(noise(3, 5, 5), labels=["1", "2", "3"])
    scores = pd.DataFrame(np.eye(3), columns=["p_0", "p_1", "p_2"])
    for data, classes in (
        (scores, "123"),
        ([1, 2, 3], "123"),
        (scores.set_axis([1, 2, 3], axis=1), "321"),
    ):
        assert dl.attach(numbered, data, classes=[*classes]).table["is_correct"].all()
    with pytest.raises(dl.DatasetError, match="names or indices"):
        dl.attach(numbered, [1, 2, 2], classes=[1, 2, 3])
    two = dl.load(noise(3, 5, 5), labels=["a", "b", "b"])
    for data in ([0.1, 0.8, 0.6], [-2.5, 3, 0.2], [False, True, True], {"p_a": [0.9, 0.2, 0.4]}):
        assert dl.attach(two, data, classes=["a", "b"]).table["is_correct"].all()


def test_files_for_each_split_fill_the_same_columns_and_stray_rows_change_nothing(animals):
    table = pd.DataFrame({"id": IDS, "pred": NAMES, "confidence": 0.5, "fold": range(5)})
    both = dl.attach(dl.attach(animals, table[:2]), table[2:]).table
    assert both[["confidence", "fold"]].to_numpy().tolist() == [[0.5, n] for n in range(5)]
    with_total = pd.DataFrame([*CHANCES, CHANCES.sum(axis=0)], [*IDS, "Total"], ORDER)
    assert dl.attach(animals, with_total).table["confidence"].tolist() == [0.8] * 5


def test_readings_keep_their_zeros_and_spaces(tmp_path):
    texts = ["0012", "0 450", "1e3"]
    (tmp_path / "p.csv").write_text("\n".join(texts))
    dataset = dl.load(noise(3, 5, 5), labels=texts, label_kind="text")
    assert predicted(dl.attach(dataset, tmp_path / "p.csv")) == texts


def test_rows_that_match_nothing_or_repeat_are_reported(animals):
    names = ["nobody.png", "1.png", IDS[1], IDS[1], IDS[2]]
    attached = dl.attach(animals, pd.DataFrame({"path": names, "prediction": "cat"}))
    assert predicted(attached) == ["", "", "cat", "", ""]
    assert {each.path for each in attached.problems} == {"nobody.png", "1.png", IDS[1]}


def test_position_needs_the_length_of_the_dataset_or_of_a_named_split(animals):
    with pytest.raises(dl.DatasetError, match='split="test"'):
        dl.attach(animals, ["dog", "cat"])
    with pytest.raises(dl.DatasetError, match="reordered"):
        dl.attach(animals, pd.Series(["cat"] * 5)[::-1])
    both = dl.attach(dl.attach(animals, ["dog", "cat"], split="test"), ["emu"] * 3, split="train")
    assert predicted(both) == ["emu", "emu", "emu", "dog", "cat"]


@pytest.mark.parametrize("data", [[0, 1, 2, 0, 0], np.eye(3)[[0, 1, 2, 0, 0]]])
def test_indices_need_classes_where_folders_define_none(animals, data):
    with pytest.raises(dl.DatasetError, match="classes="):
        dl.attach(animals, data)
    attached = dl.attach(animals, data, classes=["emu", "cat", "dog"])
    assert predicted(attached) == ["emu", "cat", "dog", "emu", "emu"]


def test_numbered_folders_past_ten_are_ambiguous_and_idx_is_not(tmp_path, digits):
    numbered = dl.load(write_tree(tmp_path / "set", *(f"{n}/a.png" for n in range(12))))
    with pytest.raises(dl.DatasetError, match="classes="):
        dl.attach(numbered, np.eye(12))
    assert dl.attach(digits, digits.arrays(only="labels")).table["is_correct"].all()


def test_other_columns_become_fields_and_replace_nothing(animals):
    table = dl.attach(
        animals, {"id": IDS[::-1], "label": list("vwxyz"), "age": [1, 2, 3, 4, 5]}
    ).table
    assert table["age"].tolist() == [5, 4, 3, 2, 1]
    assert table["label"].tolist() == animals.table["label"].tolist()
    assert "prediction" not in table


def test_figures_follow_the_filter_and_agree_with_scikit_learn(talk_to):
    random = np.random.default_rng(0)
    truth, logits = random.integers(0, 5, 300), random.normal(0, 2, (300, 5))
    logits[:, 4] = -20  # a class that is never predicted
    dataset = dl.attach(dl.load(noise(300, 5, 5), labels=truth), logits)
    chances = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    assert dataset.table["loss"].mean() == pytest.approx(metrics.log_loss(truth, chances), 1e-4)
    assert dataset.table["confidence"].tolist() == pytest.approx(chances.max(axis=1), abs=1e-5)
    state = BrowserState(Index(dataset.with_columns({"odd": np.arange(300) % 2 == 1})), tab="model")
    page = talk_to(Model(state))
    state.query = dl.Query().where(odd=True)
    shown, pair = page.last("model"), (truth[1::2], logits.argmax(axis=1)[1::2])
    assert shown["accuracies"] == [
        ["All", 150, metrics.accuracy_score(*pair)],
        ["Unfiltered", 300, metrics.accuracy_score(truth, logits.argmax(axis=1))],
    ]
    expected = metrics.confusion_matrix(*pair)
    assert shown["cells"] == [[*cell, expected[*cell]] for cell in np.argwhere(expected).tolist()]
    precision, recall, _, count = metrics.precision_recall_fscore_support(
        *pair, zero_division=np.nan
    )
    figures = np.array([row[1:] for row in shown["perClass"]], float)
    np.testing.assert_allclose(figures, np.column_stack([count, precision, recall]))


def test_accuracy_is_shown_with_and_without_leaks(talk_to, tmp_path):
    audited = dl.audit(write_faulty(tmp_path))
    state = BrowserState(Index(audited), tab="model", query=dl.Query().where(split="test"))
    state.index.attach(["a"] * 11, split="test")
    state.poll()
    assert talk_to(Model(state)).last("model")["accuracies"] == [
        ["All", 11, 6 / 11],
        ["Without leaks", 10, 0.5],
        ["Leaks alone", 1, 1],
        ["Unfiltered", 11, 6 / 11],
    ]


def test_text_gets_an_error_rate_and_confusions():
    dataset = dl.load(noise(4, 5, 5), labels=["0171", "abc", "abcd", "1x"], label_kind="text")
    table, rows = dl.attach(dataset, ["0777", "abc", "acd", "7xz"]).table, np.arange(4)
    assert scoring.accuracy(table, rows) == (4, 0.25)
    assert scoring.character_error_rate(table, rows) == 5 / 13
    assert dict(scoring.character_confusions(table, rows)) == {"1 → 7": 2, "b → ∅": 1, "∅ → z": 1}


def test_mistakes_follow_a_new_label(animals):
    review = dl.review(dl.attach(animals, np.eye(3)[[1, 1, 2, 0, 1]], classes=animals.classes))
    review.relabel(0, "dog")
    assert review.apply().table[["is_correct", "loss"]].to_numpy().tolist() == [[True, 0]] * 5


def test_probabilities_find_a_wrong_label_that_pixels_cannot():
    truth = np.arange(200) % 4
    dataset = dl.load(noise(200, 8, 8), labels=np.where(np.arange(200) == 5, 3, truth))
    assert not dl.audit(dataset).table["is_label_suspect"].any()
    table = dl.audit(dl.attach(dataset, np.eye(4)[truth] * 9)).table
    assert table.query("is_label_suspect")["suggested_label"].to_dict() == {5: "1"}


def test_command_names_its_own_flags(animals, tmp_path, capsys):
    np.save(tmp_path / "p.npy", np.eye(3)[:2])
    words = ["audit", str(tmp_path / "set"), "--predictions", str(tmp_path / "p.npy")]
    assert main(words) == 1
    assert "--attach-split test" in capsys.readouterr().err
    assert main([*words, "--attach-split", "test", "--attach-classes", "cat,dog,emu"]) == 0
