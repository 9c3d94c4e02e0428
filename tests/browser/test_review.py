"""Decisions: what they do, and that they are never lost or misplaced."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import dataloupe as dl
from dataloupe.cli import main
from dataloupe.index import Index
from dataloupe.reviewing.store import FORMAT_VERSION
from tests.datasets import noise, write_image

STORED = Path(__file__).with_name("stored")
IDS = ["test/ant/0.png", "train/ant/1.png", "train/bee/2.png", "train/bee/3.png"]


@pytest.fixture
def folder(tmp_path):
    for seed, name in enumerate(IDS):
        write_image(tmp_path / "set" / name, noise(4, 4, seed=seed))
    return tmp_path / "set"


def labels(dataset):
    return dict(zip(dataset.table["id"], dataset.table["label"], strict=True))


def python(code, *arguments):
    head = "import os, signal, sys, dataloupe as dl; review = dl.review(sys.argv[1])\n"
    command = [sys.executable, "-c", head + code, *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True)


def test_only_apply_changes_anything_and_the_original_label_stays(folder):
    review = dl.review(folder)
    review.relabel(IDS[1], "BEE")
    review.relabel(IDS[2], "aardvark")
    review.exclude([IDS[0]])
    review.tag(dl.load(folder).split("train"), "seen")
    applied = dl.review(folder).apply()
    assert labels(applied) == {IDS[1]: "bee", IDS[2]: "aardvark", IDS[3]: "bee"}
    assert applied.classes == ("ant", "bee", "aardvark")
    assert applied.table["original_label"].tolist() == ["ant", "bee", "bee"]
    assert applied.table["tags"].tolist() == [("seen",)] * 3
    assert np.array_equal(applied.image(0), noise(4, 4, seed=1))
    assert labels(dl.load(folder)) == {name: name.split("/")[1] for name in IDS}


def test_text_and_sets_of_classes_are_relabelled_and_own_fields_survive():
    review = dl.review("captcha", count=3)
    review.relabel(1, "x0")
    assert review.apply()[1][1] == "x0"
    assert review.apply().arrays(only="labels")[1, 0] == len(review.dataset.alphabet) + 1
    several = dl.load(noise(2, 5, 5), labels=[["a", "b"], ["b"]])
    review = dl.review(several.with_columns({"tags": ["p", "q"], "original_label": [1, 2]}))
    review.relabel(1, ["c", "A"])
    review.tag(0, "t")
    table = review.apply().table
    assert table["label"].tolist() == [("a", "b"), ("a", "c")]
    assert (table["tags"].tolist(), table["source_original_label"].tolist()) == (["p", "q"], [1, 2])


@pytest.mark.parametrize(
    ("samples", "label", "cause"),
    [
        ([0, 1], ["ant", "bee"], "one class"),
        ("nobody", "ant", "No sample"),
        (9, "ant", "9"),
        (0, 1, "by its name"),
        (0, " ", "1 to 200"),
    ],
)
def test_bad_decision_is_refused(folder, samples, label, cause):
    review = dl.review(folder)
    with pytest.raises(dl.DatasetError, match=cause):
        review.relabel(samples, label)
    assert repr(review) == "Review: no decisions"


ACTIONS = st.tuples(
    st.sampled_from(
        ["exclude", "include", "reset", "confirm", "tag", "untag", "relabel", "undo", "redo"]
    ),
    st.lists(st.integers(0, 3), min_size=1, max_size=3),
    st.sampled_from("ab"),
)


@settings(derandomize=True, max_examples=25, deadline=None, suppress_health_check=list(HealthCheck))
@given(actions=st.lists(ACTIONS, max_size=10), name=st.uuids())
def test_live_reopened_and_imported_reviews_agree(actions, name):
    dataset, name = dl.load(noise(4, 5, 5), labels=list("abab")), f"{name}{actions}"
    live = dl.review(dataset, name=name)
    for kind, rows, text in actions:
        given = {"undo": [], "redo": [], **dict.fromkeys(["tag", "untag", "relabel"], (rows, text))}
        getattr(live, kind)(*given.get(kind, [rows]))
        live.standing()
    imported = dl.review(dataset, name=f"copy of {name}")
    imported.loads("file", live.dumps())
    for other in (dl.review(dataset, name=name), imported):
        assert other.table.equals(live.table)
        assert other.dumps() == live.dumps()


def test_undo_takes_back_only_ones_own_action(folder):
    mine, theirs = dl.review(folder), dl.review(folder)
    mine.exclude(IDS[0])
    theirs.exclude(IDS[1])
    assert (mine.undo(), mine.undo()) == (f"Excluded {IDS[0]}", None)
    assert theirs.table["id"].tolist() == [IDS[1]]
    mine.redo()
    assert len(theirs.apply()) == 2


def test_decision_survives_a_kill(folder):
    assert python("review.exclude(0); os.kill(os.getpid(), signal.SIGKILL)", folder).wait() == -9
    assert len(dl.review(folder).apply()) == 3


def test_two_processes_lose_nothing(folder):
    code = "for n in range(40): review.tag(n % 4, sys.argv[2] + str(n))"
    assert [each.wait() for each in [python(code, folder, name) for name in "ab"]] == [0, 0]
    assert len(dl.review(folder).standing().tags) == 80


def test_full_disk_is_reported_and_earlier_decisions_stay(folder):
    dl.review(folder).exclude(0)
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (512, 512))\n"
    assert "cannot be read or saved" in python(full + "review.exclude(1)", folder).stderr.read()
    assert repr(dl.review(folder)) == "Review: 1 excluded"


def test_decisions_stay_with_their_images_as_files_come_and_go(folder):
    review = dl.review(folder)
    review.exclude(IDS[2:])
    first = (folder / IDS[2]).read_bytes()
    write_image(folder / IDS[2], noise(4, 4, seed=9))
    write_image(folder / "train/ant/0.png", noise(4, 4, seed=8))
    (folder / IDS[1]).unlink()
    later = dl.review(folder)
    assert (later.table["id"].tolist(), later.unmatched) == ([IDS[3]], [IDS[2]])
    assert IDS[2].encode() in later.dumps()
    (folder / IDS[2]).write_bytes(first)
    assert dl.review(folder).table["id"].tolist() == IDS[2:]


def test_a_move_keeps_the_review_and_a_copy_or_a_stranger_starts_clean(folder, tmp_path):
    dl.review(folder).exclude(IDS[:2])
    assert len(dl.review(shutil.copytree(folder, tmp_path / "copy")).apply()) == 4
    moved = folder.rename(tmp_path / "moved")
    for name in IDS:
        write_image(tmp_path / "stranger" / name, noise(4, 4, seed=7))
    assert len(dl.review(tmp_path / "stranger").apply()) == 4
    assert len(dl.review(moved).apply()) == 2
    assert len(dl.review(tmp_path / "copy").apply()) == 4


def test_review_follows_moves_there_and_back_and_a_copy_cannot_steal_it(folder, tmp_path):
    dl.review(folder).exclude(IDS[:2])
    copy = shutil.copytree(folder, tmp_path / "copy")
    renamed = folder.rename(tmp_path / "renamed")
    dl.review(copy).reset(IDS)
    dl.review(renamed).exclude(IDS[2])
    shutil.copytree(renamed, folder)  # as a move to another disk does
    shutil.rmtree(renamed)
    shutil.rmtree(copy)
    assert dl.review(folder).table["id"].tolist() == IDS[:3]


@pytest.mark.parametrize("copy", [Path.rename, shutil.copytree], ids=["same disk", "other disk"])
def test_review_follows_a_move_that_leaves_a_link_behind(folder, tmp_path, copy):
    dl.review(folder).exclude(IDS[:2])
    moved = copy(folder, tmp_path / "moved")
    shutil.rmtree(folder, ignore_errors=True)
    folder.symlink_to(moved, target_is_directory=True)
    assert [dl.review(each).table["id"].tolist() for each in (folder, moved)] == [IDS[:2]] * 2


def test_edited_file_takes_an_exclusion_back_and_never_replaces_another_file(folder, tmp_path):
    review = dl.review(folder)
    review.exclude(0)
    review.loads("file", review.dumps().replace(b"true", b'false, "label": "BEE"'))
    assert (len(review.apply()), review.apply().classes) == (4, ("ant", "bee"))
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(dl.DatasetError, match="not replaced"):
        review.export_decisions(tmp_path / "notes.txt")


def test_commands_carry_decisions_and_views_to_a_copy(folder, tmp_path, capsys):
    review, query = dl.review(folder), dl.Query(sort="-id").where(label="ant")
    review.relabel(IDS[0], "bee")
    review.save_view("ants", query)
    copy, file = str(shutil.copytree(folder, tmp_path / "copy")), str(tmp_path / "review.jsonl")
    assert main(["review", str(folder), "--export", file]) == 0
    assert main(["review", copy, "--import", file]) == 0
    assert main(["cache", "--clear"]) == 0
    assert main(["clean", copy, str(tmp_path / "clean")]) == 0
    assert "Review: 1 relabelled\nWrote 4 of 4" in capsys.readouterr().out
    assert (tmp_path / "clean/test/bee/0.png").read_bytes() == (folder / IDS[0]).read_bytes()
    assert dl.review(copy).views == {"ants": query}
    assert main(["review", copy, "--export", f"{copy}/review.jsonl"]) == 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("<<<<<<< HEAD", "line 2: a merge conflict"),
        ('{"id": "a", "content": "0", "exclude": true}', "unknown key exclude"),
        ('{"id": "a", "content": "0", "label": 3}', "must be text"),
        ('{"id": "a", "content": "0", "excluded": "yes"}', "true or false"),
        ('{"id": "a", "content": "0", "excluded": true}', "none of its samples"),
    ],
)
def test_bad_file_imports_nothing(folder, line, cause):
    review = dl.review(folder)
    with pytest.raises(dl.DatasetError, match=cause):
        review.loads("file", b'{"dataloupe_review": 1}\n' + line.encode())
    assert review.revision == 0


def test_counts_follow_decisions_and_the_excluded_show_only_when_asked_for(folder):
    index = Index(dl.load(folder))
    dl.review(folder).relabel(IDS[1], "bee")
    dl.review(folder).exclude(IDS[0])
    index.sync()
    assert index.select(dl.Query()).counts(index.facets["label"]).tolist() == [0, 3]
    assert (
        index.table["id"][index.select(dl.Query().where(review="excluded")).rows].tolist()
        == IDS[:1]
    )
    mean = np.mean([noise(4, 4, seed=seed) for seed in (1, 2, 3)]) / 255
    assert index.kept_stats.wait().mean_and_std(0)[0] == pytest.approx([mean], abs=1e-3)


def stored_dataset():
    return dl.load(np.arange(6 * 16, dtype=np.uint8).reshape(6, 4, 4), labels=list("aabbcc"))


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_store_and_file_of_every_release_open_whole(version, home):
    (home / "reviews").mkdir()
    shutil.copy(STORED / f"reviews-{version}.sqlite", home / "reviews/reviews.sqlite")
    imported = dl.review(stored_dataset(), name="imported")
    imported.import_decisions(STORED / f"review-{version}.jsonl")
    for review in (dl.review(stored_dataset()), imported):
        assert repr(review) == "Review: 2 relabelled, 1 confirmed, 1 excluded, 2 tagged"
        assert review.apply().table["label"].astype("str").fillna("").tolist() == ["né", "", *"bcc"]
        assert review.standing().tags == ["blurry"]
        assert review.views == {"bees": dl.Query(sort="-id").where(label="b")}
    files = dl.review(STORED / "files", name="files")
    assert files.table["id"].tolist() == ["a/1.pgm"]


def test_store_of_a_later_release_is_left_alone(folder, home):
    dl.review(folder).exclude(0)
    with closing(sqlite3.connect(home / "reviews/reviews.sqlite")) as database:
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    with pytest.raises(dl.DatasetError, match="newer dataloupe"):
        dl.review(folder)
