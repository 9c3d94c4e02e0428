"""Builders of tiny datasets in the packed formats. Each returns what it wrote, as a `Truth`."""

import io
import json
import tarfile

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tests.datasets import Truth, encoded, noise, write_file, write_image

CLASSES = ("0", "1", "2")


def splits_of(folder, shape=(6, 9, 3), classes=CLASSES):
    """Return a Truth, and each split's images and class indices."""
    folder.mkdir(parents=True, exist_ok=True)
    truth, splits = Truth(folder, classes), {}
    for split, count in (("train", 7), ("test", 4)):
        splits[split] = noise(count, *shape, seed=count), np.arange(count)[::-1] % 3
        truth.add_rows(split, [classes[code] for code in splits[split][1]], splits[split][0])
    return truth, splits


def write_npz(folder, save=np.savez):
    truth, splits = splits_of(folder)
    save(
        folder / "set.npz",
        **{f"{n}_{s}": a for s, pair in splits.items() for n, a in zip("xy", pair, strict=True)},
    )
    return truth


def write_npy(folder):
    truth, splits = splits_of(folder)
    for split, (images, labels) in splits.items():
        np.save(folder / f"{split}_images.npy", images.transpose(0, 3, 1, 2).copy())
        np.save(folder / f"{split}_labels.npy", np.eye(3)[labels])
    return truth


def write_hdf5(folder, **storage):
    truth, splits = splits_of(folder, classes=("zebra", "ant", "bee"))
    with h5py.File(folder / "set.h5", "w") as file:
        file["class_names"] = list(truth.classes)
        for split, (images, labels) in splits.items():
            file.create_dataset(f"{split}/images", data=images, **storage)
            file[f"{split}/labels"] = labels
    return truth


def write_pixel_csv(folder):
    truth, splits = splits_of(folder, (8, 8))
    for split, (images, labels) in splits.items():
        rows = [
            ["label", *(f"pixel{i}" for i in range(64))],
            *np.column_stack([labels, images.reshape(-1, 64)]),
        ]
        write_file(
            folder / f"{split}.csv", "\n".join(",".join(map(str, row)) for row in rows).encode()
        )
    return truth


def write_shard(path, images, labels, names, **options):
    features = {"image": {"_type": "Image"}, "label": {"_type": "ClassLabel", "names": names}}
    cells = [{"bytes": encoded(image), "path": "x.png"} for image in images]
    table = pa.table({"image": cells, "label": labels})
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table.replace_schema_metadata(metadata), path, **options)
    return path


def write_parquet(folder):
    truth, splits = splits_of(folder, classes=("zebra", "ant", "bee"))
    for split, (images, labels) in splits.items():
        for number, rows in enumerate((slice(3), slice(3, None))):
            path = folder / f"{split}-0000{number}-of-00002.parquet"
            write_shard(path, images[rows], labels[rows], truth.classes, row_group_size=2)
    return truth


def write_tar(path, members):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w") as archive:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return path


def write_webdataset(folder):
    truth = Truth(folder, CLASSES)
    for shard in ("test-000.tar", "train-000.tar", "train-001.tar"):
        members = {}
        for number, label in enumerate("201"):
            image = noise(6, 9, 3, seed=len(truth.ids))
            members |= {f"s{number}.png": encoded(image), f"s{number}.cls": label.encode()}
            truth.add(f"{shard}/s{number}.png", shard[:-8], label, image)
        write_tar(folder / shard, members)
    return truth


def write_manifest(folder):
    truth, lines = Truth(folder, ("ant", "bee")), []
    for number in range(5):
        split, label = ("train", "test")[number > 2], truth.classes[number % 2]
        truth.add(f"img/{number}.png", split, label, noise(6, 9, 3, seed=number))
        write_image(folder / truth.ids[-1], truth.images[-1])
        lines.insert(0, f"{truth.ids[-1]},{label},{split}")
    write_file(folder / "labels.csv", "\n".join(["file,label,split", *lines]).encode())
    return truth
