import json
import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest

from dataloupe_loaders.errors import DatasetError, ImageError
from dataloupe_loaders.formats import parquet_images
from dataloupe_loaders.loading import load
from tests import packed
from tests.datasets import cut_short, encoded, noise, placed, write_file, write_tree

X, Y = noise(4, 8, 8), np.array([2, 0, 1, 0])


def check(dataset, images=X, labels=Y):
    np.testing.assert_array_equal(dataset.arrays(only="images"), images)
    np.testing.assert_array_equal(dataset.arrays(only="labels"), labels)


@pytest.mark.parametrize(
    "arrays",
    [
        {"arr_0": X, "arr_1": Y},
        {"imgs": X[:, None], "image_labels": Y[:, None], "masks": X},
        {"data": X.reshape(4, 64), "target": Y.astype(">f4")},
        {"X": np.asfortranarray(X), "Y": Y[None], "extras": np.array([{}])},
    ],
    ids=" ".join,
)
def test_arrays_under_their_usual_names(tmp_path, arrays):
    np.savez(tmp_path / "set.npz", **arrays)
    check(load(tmp_path / "set.npz"))


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"x": X, "y": Y[:3]}, "y has 3 labels, but x has 4"),
        ({"a": X, "b": X}, "several arrays of images.*images="),
        ({"x": X, "y": Y.astype(object)}, "pickled"),
        ({"y": Y}, "no images found"),
        ({"x": noise(4, 7, 8, 9)}, "no axis of 1, 3 or 4 channels"),
        ({"x": noise(4, 3, 3, 3)}, 'channels="first"'),
        ({"x": noise(4, 50)}, r"shape=\(height, width\)"),
    ],
)
def test_doubtful_arrays_are_refused_with_the_cause(tmp_path, arrays, cause):
    np.savez(tmp_path / "set.npz", **arrays)
    with pytest.raises(DatasetError, match=cause):
        load(tmp_path / "set.npz")


def test_other_arrays_become_fields_or_can_be_chosen(tmp_path):
    np.savez(tmp_path / "set.npz", a=X, b=X[::-1], labels=Y[::-1], age=Y)
    assert load(tmp_path / "set.npz", images="a").table["age"].tolist() == Y.tolist()
    check(load(tmp_path / "set.npz", images="b", labels="age"), X[::-1])
    check(load(tmp_path / "set.npz", images="a", labels=Y))


def test_names_for_each_sample_are_not_a_list_of_classes(tmp_path):
    np.savez(tmp_path / "set.npz", images=X, labels=Y, label_names=[*"caba"])
    assert load(tmp_path / "set.npz").table["label"].tolist() == [*"caba"]


def test_an_array_for_each_class_or_for_each_image(tmp_path):
    for name, images in (("cat", X[:3]), ("train", X[3:])):
        write_file(tmp_path / f"each/{name}/.keep", b"")
        np.save(tmp_path / f"each/{name}.npy", images.reshape(-1, 64))
    for number, image in enumerate(X):
        np.save(write_file(tmp_path / f"single/{number // 3}/{number}.npy", b""), image)
    for folder in ("each", "single"):
        check(load(tmp_path / folder), X, [0, 0, 0, 1])


def test_labels_in_a_csv_beside_the_array(tmp_path):
    np.save(tmp_path / "images.npy", X)
    pd.DataFrame({"Label": Y}).to_csv(tmp_path / "Labels.csv", index=False)
    check(load(tmp_path))


def test_partitioned_parquet_with_pixels_in_lists(tmp_path):
    pd.DataFrame({"image": X.tolist(), "label": Y}).to_parquet(tmp_path, partition_cols=["label"])
    check(load(tmp_path), X[np.argsort(Y, kind="stable")], sorted(Y))


def test_missing_shard_is_a_problem(tmp_path):
    (packed.write_parquet(tmp_path).path / "test-00001-of-00002.parquet").unlink()
    assert [each.path for each in load(tmp_path).problems] == ["test-00001-of-00002.parquet"]


def test_arrays_beside_image_files_are_not_the_dataset(tmp_path):
    np.save(write_tree(tmp_path, "a/1.png", "b/1.png") / "mean.npy", X)
    assert load(tmp_path).classes == ("a", "b")


def test_huge_array_is_not_read_to_be_opened(tmp_path):
    np.lib.format.open_memmap(tmp_path / "x.npy", "w+", np.uint8, (200_000, 256, 256)).flush()
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file.create_dataset("x", (200_000, 512, 512), "f4", chunks=(1, 512, 512))
    for name in ("x.npy", "x.h5"):
        assert not load(tmp_path / name).image(-1).any()


@pytest.mark.parametrize(
    "build", [packed.write_npz, packed.write_npy, packed.write_hdf5, packed.write_parquet]
)
def test_cut_short_file_is_named(tmp_path, build):
    cut_short(file := min(build(tmp_path).path.iterdir()))
    with pytest.raises(DatasetError, match=f"{file.name}.*cut short"):
        load(tmp_path)


def test_array_that_expands_unlike_images_is_refused_unread(tmp_path):
    with zipfile.ZipFile(tmp_path / "set.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.npy", b"")
        archive.getinfo("x.npy").file_size = 2**40
    with pytest.raises(DatasetError, match="expands more than 200 times"):
        load(tmp_path / "set.npz")


def test_shards_that_order_their_classes_differently_agree_by_name(tmp_path):
    packed.write_shard(tmp_path / "train.parquet", X[:2], [0, 1], ["dog", "cat"])
    packed.write_shard(tmp_path / "test.parquet", X[2:], [0, -1], ["cat", "emu"])
    dataset = load(tmp_path)
    assert list(placed(dataset).values()) == ["train:dog", "train:cat", "test:cat", "test:"]
    assert dataset.classes == ("dog", "cat", "emu")


def test_two_versions_of_a_dataset_are_not_mixed(tmp_path):
    for version in ("small", "large"):
        packed.write_shard(tmp_path / version / "train-00000-of-00001.parquet", X, Y, [*"abc"])
    with pytest.raises(DatasetError, match="several datasets, in large, small"):
        load(tmp_path)


@pytest.mark.parametrize("largest_kept", [0, 2**20])
def test_plain_bytes_with_a_bad_cell_in_row_groups_of_any_size(tmp_path, monkeypatch, largest_kept):
    monkeypatch.setattr(parquet_images, "_LARGEST_KEPT_BYTES", largest_kept)
    cells = [*map(encoded, X[:3]), None]
    pd.DataFrame({"md5": [b"x"] * 4, "jpg": cells, "class": Y}).to_parquet(tmp_path / "a.parquet")
    dataset = load(tmp_path / "a.parquet")
    check(dataset[:3], X[:3], Y[:3])
    with pytest.raises(ImageError, match="all_000003: the row has no image"):
        dataset.image(3)


def test_webdataset_with_json_and_a_sample_without_a_label(tmp_path):
    members = {"a.v1.jpg": encoded(X[0]), "b.v1.jpg": encoded(X[1]), "c.v1.jpg": encoded(X[2])}
    members |= {f"{k}.v1.json": json.dumps({"label": k, "age": 3}).encode() for k in "ac"}
    dataset = load(packed.write_tar(tmp_path / "val-000.tar", members))
    assert list(placed(dataset).values()) == ["val:a", "val:", "val:c"]
    assert dataset.table["age"].sum() == 6


def rows_of(first, header=None, separator=",", last=()):
    rows = [[*first[i : i + 1], *X[i].ravel(), *last[i : i + 1]] for i in range(4)]
    return [separator.join(map(str, row)) for row in ([header] if header else []) + rows]


PIXELS = [f"pixel{number}" for number in range(64)]


@pytest.mark.parametrize(
    "lines",
    [
        rows_of(Y),
        rows_of([], last=Y),
        rows_of(Y, range(65)),
        rows_of([], [*(f"{r}x{c}" for r in range(8) for c in range(8)), "Class"], "\t", Y),
        ["Digits, March", "", *rows_of(Y, ["label", *PIXELS], ";"), ";" * 64, ""],
        [
            "emotion,pixels",
            *(f"{y},{' '.join(map(str, x.ravel()))}" for x, y in zip(X, Y, strict=True)),
        ],
    ],
    ids=["no header", "label last", "numbered", "tabs", "title", "one cell"],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_rows_of_pixels(tmp_path, lines, encoding):
    check(load(write_file(tmp_path / "digits.csv", "\r\n".join(lines).encode(encoding))))


@pytest.mark.parametrize("axes", [(0, 1, 2, 3), (0, 3, 1, 2)])
def test_rows_of_colour_planes_or_pixels(tmp_path, axes):
    images = (np.indices((4, 8, 8, 3)).T @ [9, 3, 5, 60]).T.astype(np.uint8)
    np.savetxt(tmp_path / "a.csv", images.transpose(axes).reshape(4, -1) / 255, delimiter=",")
    np.testing.assert_array_equal(load(tmp_path / "a.csv").arrays(only="images"), images)


@pytest.mark.parametrize("last", ["1,2,3", "1" + ",2" * 63 + ",", "1" + ",x" * 64])
def test_odd_row_of_pixels_is_refused(tmp_path, last):
    write_file(tmp_path / "a.csv", "\n".join([*rows_of(Y, ["label", *PIXELS]), last]).encode())
    with pytest.raises(DatasetError, match=r"a\.csv: (a row|image 5)"):
        load(tmp_path / "a.csv")
