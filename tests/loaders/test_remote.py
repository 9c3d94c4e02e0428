"""Sources in a real S3 store."""

import pickle
import secrets

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import dataloupe as dl
from tests import datasets, packed, stores
from tests.datasets import encoded, noise

PHOTOS = [encoded(noise(200, 200, 3, seed=seed)) for seed in range(100)]


@pytest.fixture(scope="module")
def port():
    with stores.seaweed() as port:
        yield port


@pytest.fixture
def proxy(port):
    with stores.relay(port) as proxy:
        yield proxy


@pytest.fixture
def uploaded(port, proxy):
    """Upload a file or a folder, and return a function that loads it."""

    def upload(path):
        key = f"data/{secrets.token_hex(4)}/{path.name}"
        stores.client(port).put(str(path), key, recursive=path.is_dir())
        given = stores.options(proxy.server_port)
        load = lambda below="": dl.load(f"s3://{key}{below}", storage_options=given)  # noqa: E731
        load.key = key
        return load

    return upload


def as_parquet(folder):
    table = pa.table({"image": [{"bytes": each} for each in PHOTOS], "label": [*"ab"] * 50})
    pq.write_table(table, folder / "train.parquet", row_group_size=5)
    return folder / "train.parquet"


def as_shard(folder):
    members = {}
    for number, photo in enumerate(PHOTOS):
        members |= {f"{number:03}.png": photo, f"{number:03}.cls": b"%d" % (number % 2)}
    packed.write_tar(folder / "train-0000.tar", members)
    return folder


def as_zip(folder):
    for number, photo in enumerate(PHOTOS):
        datasets.write_file(folder / f"set/a/{number:03}.png", photo)
    return datasets.pack(folder / "set", folder / "set.zip")


@pytest.mark.parametrize(
    "write",
    [
        datasets.write_idx,
        datasets.write_cifar10,
        datasets.write_class_folders,
        packed.write_npz,
        packed.write_parquet,
        packed.write_webdataset,
        packed.write_manifest,
    ],
)
def test_same_as_on_disk(write, uploaded, tmp_path):
    (tmp_path / "set").mkdir()
    path = write(tmp_path / "set").path
    local = dl.load(path)
    remote = uploaded(tmp_path / "set")(str(path).removeprefix(str(tmp_path / "set")))
    pd.testing.assert_frame_equal(remote.table, local.table)
    remote = pickle.loads(pickle.dumps(remote))
    assert all(np.array_equal(remote.image(row), local.image(row)) for row in range(len(local)))
    assert stores.KEYS["secret"] not in remote.about.recipe.as_python()


def test_listing_goes_past_one_page_and_shows_later_files(uploaded, port, tmp_path):
    load = uploaded(datasets.write_tree(tmp_path / "set", "a/0.png", "b/0.png"))
    assert len(load()) == 2
    stores.client(port).pipe({f"{load.key}/c/{n}.png": encoded(noise(4, 4)) for n in range(1100)})
    assert load().table["label"].value_counts().to_dict() == {"a": 1, "b": 1, "c": 1100}
    assert dl.audit(load()[:120]).table["is_duplicate"].all()


@pytest.mark.parametrize("write", [as_parquet, as_shard, as_zip])
def test_only_parts_are_read_and_a_broken_read_is_repeated(write, uploaded, proxy, tmp_path):
    dataset = uploaded(write(tmp_path))()
    proxy.cuts = 1
    assert np.array_equal(dataset.image(77), noise(200, 200, 3, seed=77))
    assert (len(dataset), proxy.cuts, dataset.problems) == (100, 0, [])
    assert proxy.sent < sum(map(len, PHOTOS)) / 5


def test_replaced_shard_never_gives_another_samples_image(uploaded, port, tmp_path):
    load = uploaded(as_shard(tmp_path))
    dataset, key = load(), f"{load.key}/train-0000.tar"
    dataset.image(0)
    stores.client(port).pipe(key, stores.client(port).cat(key).replace(PHOTOS[1], PHOTOS[1][::-1]))
    with pytest.raises(dl.DatasetError, match="changed"):
        dataset.image(2)


def test_errors_name_their_cause(port):
    given = stores.options(port)
    with pytest.raises(dl.DatasetError, match="nothing at this URL"):
        dl.load("s3://data/absent", storage_options=given)
    with pytest.raises(dl.DatasetError, match="Permission denied"):
        dl.load("s3://data/absent", storage_options=given | {"secret": "wrong"})
    with pytest.raises(dl.DatasetError, match="not known"):
        dl.load("nonesuch://data")
