"""Rows find their files by path, and what does not join is listed."""

import json
import unicodedata

import pytest

from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.loading import load
from tests.datasets import pack, placed, write_file, write_tree


@pytest.fixture
def build(tmp_path):
    def build(names, **manifests):
        for name, text in manifests.items():
            stem, _, suffix = name.replace("__", "/").rpartition("_")
            write_file(tmp_path / f"set/{stem}.{suffix}", text.replace(" / ", "\n").encode())
        return write_tree(tmp_path / "set", *names.split())

    return build


CASES = {
    "Kaggle": (
        "train/007.jpg train/8.jpg test/7.jpg",
        {"train_csv": "id,label / 8,dog / 007,cat", "sample_submission_csv": "id,label / 7,cat"},
        "test: train:cat train:dog",
    ),
    "ids without their zeros": (
        "007.jpg 010.jpg",
        {"labels_csv": "image_id,breed / 10,dog / 7,cat"},
        "all:cat all:dog",
    ),
    "ids that differ in zeros": (
        "01.jpg 1.jpg",
        {"labels_csv": "id,label / 1,dog / 01,cat"},
        "all:cat all:dog",
    ),
    "numbered classes and files": (
        "0.png 1.png 2.png",
        {"labels_csv": "label,id / 2,0 / 0,1 / 1,2"},
        "all:2 all:0 all:1",
    ),
    "an index that is no id": (
        "0.png 1.png",
        {"labels_csv": ",image,label / 0,1,dog / 1,0,cat"},
        "all:cat all:dog",
    ),
    "Hugging Face": (
        "train/1.png test/1.png",
        {
            "train__metadata_csv": "file_name,label / 1.png,cat",
            "test__metadata_csv": "file_name,label / 1.png,dog",
        },
        "test:dog train:cat",
    ),
    "a list for each split": (
        "i/a.png i/b.png",
        {"train_txt": "i/a.png 0", "val_txt": "i/b.png 1"},
        "train:0 val:1",
    ),
    "val carved from train": (
        "train/a.png train/b.png",
        {"train_csv": "file,label / a.png,x", "val_csv": "file,label / b.png,y"},
        "train:x val:y",
    ),
    "lists of paths alone": (
        "images/pie/1.jpg images/soup/2.jpg",
        {"meta__train_txt": "pie/1", "meta__test_txt": "soup/2"},
        "train:pie test:soup",
    ),
    "Tiny ImageNet": (
        "train/n1/images/a.jpg train/n2/images/b.jpg val/images/v.jpg",
        {
            "train__n1__n1_boxes_txt": "a.jpg\t0\t1\t9\t9",
            "val__val_annotations_txt": "v.jpg\tn2\t0\t5\t9\t9",
        },
        "train:n1 train:n2 val:n2",
    ),
    "another machine's paths": (
        "cat/1.png dog/1.png",
        {"labels_csv": r"path,label / C:\data\dog\1.png,y / /home/x/cat/1.png,x"},
        "all:x all:y",
    ),
    "a renamed folder": (
        "new/a.png new/b.png",
        {"labels_csv": "path,label / old/b.jpg,y / old/a.jpg,x"},
        "all:x all:y",
    ),
    "namesakes and a split column": (
        "test/1.png train/1.png",
        {"labels_csv": "file,label,split / 1.png,x,train / 1.png,y,Test"},
        "test:y train:x",
    ),
    "no header": ("a.png b.png", {"labels_csv": "b.png,y / a.png,x"}, "all:x all:y"),
    "label first": ("a.png b.png", {"labels_txt": "7 b.png / 3 a.png"}, "all:3 all:7"),
    "a mapping": (
        "a.png b.png",
        {"labels_json": json.dumps({"b.png": 1, "a.png": 0})},
        "all:0 all:1",
    ),
    "fields beside class folders": (
        "cat/a.png dog/b.png",
        {"meta_csv": "file,camera / a.png,x / b.png,y"},
        "all:cat all:dog",
    ),
    "checksums beside class folders": (
        "cat/a.png dog/b.png",
        {"files_txt": "9f cat/a.png / 3e dog/b.png"},
        "all:cat all:dog",
    ),
    "class names beside numbered files": (
        "0.png 1.png",
        {"classes_csv": "id,name / 0,cat / 1,dog"},
        "all: all:",
    ),
    "one-hot with one class each": (
        "a.png b.png",
        {"labels_csv": "image,cat,dog / a,1.0,0.0 / b,0.0,1.0"},
        "all:cat all:dog",
    ),
    "letter case": (
        "a.png b.png c.png",
        {"labels_csv": "file,label / a.png,cat / b.png,Cat / c.png,cat"},
        "all:cat all:cat all:cat",
    ),
    "a counter beside the ids": (
        "0.png 1.png",
        {"labels_csv": "No.,Image No,label / 0,1,y / 1,0,x"},
        "all:x all:y",
    ),
    "R": (
        "a.png b.png",
        {"labels_txt": '"label" "file" / "1" "x" "a.png" / "2" "y" "b.png"'},
        "all:x all:y",
    ),
    "CelebA": (
        "1.jpg 2.jpg",
        {"attr_txt": "2 / Bald Male Young / 1.jpg -1 1 1 / 2.jpg 1 -1 -1"},
        "all:Male,_Young all:Bald",
    ),
    "one-hot cells": (
        "a.png b.png",
        {"labels_csv": 'file,label / a.png,"[0, 0, 1]" / b.png,"[1, 0, 0]"'},
        "all:2 all:0",
    ),
    "a class called text": (
        "a.png b.png",
        {"labels_csv": "file,logo,text / a.png,1,0 / b.png,0,1"},
        "all:logo all:text",
    ),
    "storage folders": (
        "batch1/a.png batch2/b.png",
        {"labels_csv": "file,animal / a.png,x / b.png,y"},
        "all:x all:y",
    ),
    "class list beside class folders": (
        "cat/0.png cat/1.png dog/2.png",
        {"labels_txt": "0 cat / 1 dog"},
        "all:cat all:cat all:dog",
    ),
    "a list of splits": (
        "a.png b.png",
        {"labels_csv": "file,label / a.png,x / b.png,y", "split_txt": "a.png train / b.png test"},
        "train:x test:y",
    ),
    "a header in one part": (
        "a.png b.png",
        {"train_csv": "file,animal / a.png,x", "test_csv": "b.png,y"},
        "train:x test:y",
    ),
    "identities": (
        "a.png b.png",
        {"train_csv": "Image,Id / a.png,w_1 / b.png,w_2"},
        "train:w_1 train:w_2",
    ),
    "lined-up tabs": (
        "a.png b.png",
        {"labels_txt": "file\t\tlabel / a.png\t\tx / b.png\ty"},
        "all:x all:y",
    ),
    "dashes and colons": ("a.png b.png", {"labels_txt": "a.png - x / b.png: y"}, "all:x all:y"),
    "quotes in a TSV": ("a.png b.png", {"labels_tsv": 'a.png\t"x / b.png\ty"'}, 'all:"x all:y"'),
    "fastai": (
        "a.png b.png",
        {"labels_csv": "fname,label,is_valid / a.png,x,True / b.png,y,False"},
        "valid:x train:y",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_conventions(build, tmp_path, case):
    names, manifests, expected = CASES[case]
    folder = build(names, **manifests)
    for source in (folder, pack(folder, tmp_path / "set.zip")):
        dataset = load(source)
        found = [place.replace(" ", "_") for place in placed(dataset).values()]
        assert (found, dataset.problems) == (expected.split(), [])


def test_accents_match_however_they_are_composed(build):
    folder = build(unicodedata.normalize("NFD", "é.png b.png"), labels_csv="file,label / é.png,x")
    assert sorted(placed(load(folder)).values()) == ["all:", "all:x"]


def test_rows_with_no_file_and_files_with_no_row_are_both_listed(build):
    folder = build("a.png c.png d.png", labels_csv="file,label / a.png,x / b.png,y / d.png,z")
    assert placed(load(folder)) == {"a.png": "all:x", "c.png": "all:", "d.png": "all:z"}
    assert placed(load(folder / "labels.csv")) == {"a.png": "all:x", "d.png": "all:z"}
    for source in (folder, folder / "labels.csv"):
        assert [problem.path for problem in load(source).problems] == ["b.png", "c.png"]
        assert load(source).about.account.seen == 4


@pytest.mark.parametrize(
    ("names", "manifests"),
    [
        ("cat/1.png dog/2.png", {"labels_csv": "file,label / cat/1.png,cat / cat/2.png,cat"}),
        ("train/1.png test/2.png", {"train_csv": "id,label / 1,cat / 2,cat"}),
        (
            "train/1.png test/2.png",
            {"train__metadata_csv": "file_name,label / 1.png,cat / 2.png,cat"},
        ),
    ],
)
def test_missing_file_is_not_replaced_by_its_namesake(build, names, manifests):
    dataset = load(build(names, **manifests))
    assert placed(dataset)[names.split()[1]].endswith(":")
    assert "no such file" in dataset.problems[0].reason


def test_contradicting_rows_leave_the_image_unlabelled_or_give_it_both(build):
    folder = build("a.png b.png", labels_csv="file,label / a.png,x / b.png,y / a.png,z")
    dataset = load(folder)
    assert placed(dataset) == {"a.png": "all:", "b.png": "all:y"}
    assert "x (labels.csv, line 2) and z (labels.csv, line 4)" in dataset.problems[0].reason
    assert load(folder, label_kind="multi").table["label"].tolist() == [("x", "z"), ("y",)]


def test_image_in_two_splits_is_a_problem(build):
    dataset = load(build("a.png b.png", train_txt="a.png 0 / b.png 1", test_txt="b.png 1"))
    assert [(p.path, "two splits" in p.reason) for p in dataset.problems] == [("b.png", True)]


def test_manifest_that_contradicts_a_folder_wins_and_says_so(build):
    folder = build(
        "cat/a.png cat/b.png dog/c.png", labels_csv="file,label / a.png,cat / b.png,dog / c.png,dog"
    )
    dataset = load(folder)
    assert dataset.table[["label", "folder"]].iloc[1].tolist() == ["dog", "cat"]
    assert [problem.path for problem in dataset.problems] == ["cat/b.png"]
    assert placed(load(folder, labels="folder"))["cat/b.png"] == "all:cat"


@pytest.mark.parametrize(
    ("names", "manifests", "options", "expected"),
    [
        (
            "a.png",
            {"labels_csv": "file,label / a.png,x", "labels_v2_csv": "file,label / a.png,y"},
            {"manifest": "labels_v2.csv"},
            "all:y",
        ),
        ("p/1.png q/1.png", {"labels_csv": "id,label / 1,x"}, {"root": "q"}, "all: all:x"),
    ],
)
def test_ambiguity_is_refused_with_the_option_that_settles_it(
    build, names, manifests, options, expected
):
    folder = build(names, **manifests)
    with pytest.raises(DatasetError, match=f"{next(iter(options))}="):
        load(folder)
    assert list(placed(load(folder, **options)).values()) == expected.split()


def test_unclear_label_column_is_not_guessed(build):
    folder = build("a.png b.png", meta_csv="file,colour,shape / a.png,red,round / b.png,blue,flat")
    assert (load(folder).classes, 'labels="colour"' in load(folder).about.notes[0]) == ((), True)
    assert load(folder, labels="Shape").classes == ("flat", "round")
    with pytest.raises(DatasetError, match=r"names no column\. There are colour, shape"):
        load(folder, labels="size")


def test_only_a_manifest_that_was_opened_may_lead_outside_its_folder(build, tmp_path):
    write_tree(tmp_path / "private", "p.png")
    folder = build("a.png", labels_csv=f"file,label / ../private/p.png,x / {tmp_path}/set/a.png,y")
    assert placed(load(folder)) == {"a.png": "all:y"}
    assert placed(load(folder / "labels.csv")) == {"private/p.png": "all:x", "set/a.png": "all:y"}


def test_manifest_far_from_its_images_names_root(build, tmp_path):
    manifest = write_file(tmp_path / "elsewhere/x.csv", b"file,label\na.png,x")
    with pytest.raises(DatasetError, match="root="):
        load(manifest)
    folder = build("a.png")
    assert load(manifest, root=folder).classes == load(folder, manifest=manifest).classes == ("x",)


@pytest.mark.parametrize(
    "rows",
    [
        "file,label / a.png,dog|cat / b.png,cat / c.png,",
        'file,label / a.png,"cat, dog" / b.png,cat / c.png,',
        "file,label / a.png,\"['cat', 'dog']\" / b.png,['cat'] / c.png,[]",
        "file,tags / a.png,cat dog / b.png,cat / c.png,",
        "file,cat,dog / a.png,1,1 / b.png,1,0 / c.png,0,0",
        "file,cat,dog / a.png,TRUE,TRUE / b.png,TRUE,FALSE / c.png,FALSE,FALSE",
    ],
)
def test_several_classes_a_sample(build, rows):
    dataset = load(build("a.png b.png c.png", labels_csv=rows))
    assert (dataset.classes, dataset.is_multilabel) == (("cat", "dog"), True)
    assert dataset.table["label"][0] == ("cat", "dog")
    assert dataset.arrays(only="labels").tolist() == [[1, 1], [1, 0], [0, 0]]
    assert dataset[1:].without_empty_classes()[0][1].tolist() == [1]


@pytest.mark.parametrize(
    "labels",
    [("tench, Tinca tinca", "goldfish, Carassius"), ("golden retriever", "labrador retriever")],
)
def test_commas_and_spaces_in_class_names_do_not_make_lists(build, labels):
    folder = build(
        "a.png b.png", labels_csv='file,labels / a.png,"{}" / b.png,"{}"'.format(*labels)
    )
    assert set(load(folder).classes) == set(labels)


def test_text_labels(build):
    names = [f"{number}.png" for number in range(30)]
    folder = build(
        " ".join(names), labels_txt=" / ".join(f"{name} {int(name[:-4]):05}" for name in names)
    )
    assert (load(folder).alphabet, load(folder)["7.png"][1]) == ("0123456789", "00007")
    assert len(load(folder, label_kind="classes").classes) == 30
