"""Detection and segmentation sets give their images and splits, and no folder becomes a class."""

import json

import pytest

from dataloupe_loaders.loading import load
from tests.datasets import pack, placed, write_file, write_tree

BOX, XML = "0 0.5 0.5 0.2 0.2\n", "<annotation></annotation>"


def coco(*names):
    return json.dumps({"info": {}, "images": [{"id": 1, "file_name": name} for name in names]})


CASES = {
    "YOLO": ("images/train/a.jpg images/val/b.jpg", {"labels/train/a.txt": BOX, "data.yaml": ""}),
    "YOLO by split": ("train/images/a.jpg val/images/b.jpg", {"train/labels/a.txt": BOX}),
    "YOLO with lists": (
        "obj/a.jpg obj/b.jpg",
        {"obj/a.txt": BOX, "train.txt": "data/obj/a.jpg", "val.txt": "data/obj/b.jpg"},
    ),
    "COCO": (
        "train2017/a.jpg val2017/b.jpg",
        {"annotations/instances_val2017.json": coco("b.jpg")},
    ),
    "COCO in one folder": (
        "images/a.jpg images/b.jpg",
        {"train.json": coco("a.jpg"), "val.json": coco("b.jpg")},
    ),
    "VOC": (
        "VOC2012/JPEGImages/a.jpg VOC2012/JPEGImages/b.jpg VOC2012/SegmentationClass/a.png",
        {
            "VOC2012/Annotations/a.xml": XML,
            "VOC2012/ImageSets/Main/train.txt": "a",
            "VOC2012/ImageSets/Main/val.txt": "b",
            "VOC2012/ImageSets/Main/trainval.txt": "a\nb",
            "VOC2012/ImageSets/Main/cat_train.txt": "a -1",
            "VOC2012/ImageSets/Segmentation/val.txt": "a",
        },
    ),
    "masks by split": ("train/a.jpg train_labels/a.png val/b.jpg val_labels/b.png", {}),
    "masks": ("train/images/a.jpg train/masks/a.png val/images/b.jpg val/masks/b.png", {}),
}


@pytest.mark.parametrize("case", CASES)
def test_images_and_splits_without_classes(tmp_path, case):
    names, others = CASES[case]
    folder = write_tree(tmp_path / "set", *names.split())
    for name, text in others.items():
        write_file(folder / name, text.encode())
    for source in (folder, pack(folder, tmp_path / "set.tar")):
        dataset = load(source)
        assert (list(placed(dataset).values()), dataset.problems) == (["train:", "val:"], [])
        assert "were not read" in " ".join(dataset.about.notes)
        assert dataset.about.account.seen == len(names.split()) + len(others)


def test_captions_beside_images_do_not_cost_the_classes(tmp_path):
    folder = write_tree(tmp_path / "set", "cat/a.jpg", "dog/b.jpg")
    for name in ("cat/a.txt", "dog/b.txt"):
        write_file(folder / name, b"a pet")
    assert (
        load(folder).classes == load(pack(folder, tmp_path / "set.tar")).classes == ("cat", "dog")
    )
