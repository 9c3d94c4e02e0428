"""Downloads, from a server on loopback."""

import hashlib
import shutil
import socket
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from dataloupe_loaders.catalog import catalog
from dataloupe_loaders.errors import DatasetError, DownloadError
from dataloupe_loaders.home import downloads_folder
from dataloupe_loaders.loading import load
from dataloupe_loaders.progress import listening
from tests import datasets


class Mirror(BaseHTTPRequestHandler):
    """Serves /<behaviour>/<name> from the server's folder."""

    def do_GET(self):
        self.server.asked.append(self.path)
        _, behaviour, name = self.path.split("/")
        if behaviour == "missing":
            self.send_error(404)
            return
        data = (self.server.folder / name).read_bytes()
        body = {"wrong": data[::-1], "html": b"<html>Sign in</html>"}.get(behaviour, data)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if behaviour == "cut" else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.folder, server.asked = tmp_path / "served", []
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.folder.mkdir()
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        yield server
        server.shutdown()


@pytest.fixture
def dead_mirror():
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unanswered.getsockname()[1]}/"


@pytest.fixture
def publish(server, monkeypatch):
    """Point a catalog entry at the served files."""

    def as_served(file):
        data = (server.folder / file.name).read_bytes()
        return replace(file, size=len(data), sha256=hashlib.sha256(data).hexdigest())

    def publish(name, *mirrors):
        urls = [each if "/" in each else f"{server.url}/{each}/" for each in mirrors or ["good"]]
        files = [as_served(file) for file in catalog()[name].files]
        monkeypatch.setitem(catalog(), name, replace(catalog()[name], files=files, mirrors=urls))
        return catalog()[name]

    return publish


@pytest.fixture
def cifar(server, tmp_path):
    truth = datasets.write_cifar10(tmp_path / "cifar-10-batches-py")
    truth.path = datasets.pack(truth.path, server.folder / "cifar-10-python.tar.gz")
    return truth


def downloaded():
    files = downloads_folder().rglob("*")
    return sorted(file.name for file in files if file.is_file() and file.suffix != ".lock")


def test_dataset_is_downloaded_once(server, publish, cifar):
    entry = publish("cifar10")
    assert not entry.is_local
    for _ in range(2):
        dataset = load("CIFAR-10")
        np.testing.assert_array_equal(dataset.arrays(only="images"), cifar.images)
    assert (entry.is_local, dataset.about.credit) == (True, entry.credit)
    assert server.asked == ["/good/cifar-10-python.tar.gz"]


def test_next_mirror_is_tried_after_any_failure(server, publish, cifar, dead_mirror):
    publish("cifar10", dead_mirror, "missing", "wrong", "cut", "html", "good", "unused")
    assert load("cifar10").table["label"].tolist() == cifar.labels
    tried = [path.split("/")[1] for path in server.asked]
    assert tried == ["missing", "wrong", "cut", "html", "good"]


@pytest.mark.parametrize(
    ("mirror", "cause"),
    [("missing", "HTTP 404"), ("wrong", "checksum"), ("cut", "cut short"), ("html", "web page")],
)
def test_failed_download_says_why_and_keeps_nothing(publish, cifar, mirror, cause):
    publish("cifar10", mirror)
    with pytest.raises(DownloadError, match=rf"/{mirror}/cifar-10-python\.tar\.gz: .*{cause}"):
        load("cifar10")
    assert downloaded() == []


def test_offline_error_says_where_every_file_goes_and_that_works(server, publish, dead_mirror):
    truth = datasets.write_idx(server.folder)
    entry = publish("kmnist", dead_mirror)
    with pytest.raises(DownloadError, match="no connection") as raised:
        load("kmnist")
    assert str(entry.path(entry.files[0])) in str(raised.value)
    for file in entry.files:
        assert file.name in str(raised.value)
        shutil.copy(server.folder / file.name, entry.path(file))
    dataset = load("kmnist")
    np.testing.assert_array_equal(dataset.arrays(only="images"), truth.images)
    assert (dataset.classes[1], dataset.about.notes) == ("ki", ())


def test_wrong_file_placed_by_hand_is_refused_then_replaced(publish, cifar):
    entry = publish("cifar10", "missing")
    datasets.write_file(entry.path(entry.files[0]), b"something else")
    with pytest.raises(DownloadError, match="the copy already there has the wrong checksum"):
        load("cifar10")
    publish("cifar10")
    assert load("cifar10").table["label"].tolist() == cifar.labels


def test_local_kmnist_is_recognised_by_its_published_checksums(server, publish):
    datasets.write_idx(server.folder)
    publish("kmnist")
    assert load(server.folder).about.credit.title == "KMNIST"


def test_svhn_extra_is_downloaded_only_on_request(server, publish):
    datasets.write_svhn(server.folder, extra=2)
    publish("svhn")
    assert load("svhn").splits == ("train", "test")
    assert downloaded() == ["test_32x32.mat", "train_32x32.mat"]
    assert load("svhn", splits="train,extra").splits == ("train", "extra")
    assert load("svhn").splits == ("train", "test")


def test_only_the_files_of_the_named_splits_are_downloaded(server, publish):
    datasets.write_idx(server.folder)
    publish("mnist")
    with pytest.raises(DatasetError, match="No split 'val'"):
        load("mnist", splits="val")
    assert len(load("mnist", splits="test")) == 5
    assert downloaded() == ["t10k-images-idx3-ubyte.gz", "t10k-labels-idx1-ubyte.gz"]


def test_flowers_by_name_are_one_train_split_in_the_tensorflow_order(server, publish, tmp_path):
    order = ("dandelion", "daisy", "tulips", "sunflowers", "roses")
    truth = datasets.write_class_folders(tmp_path / "flower_photos", classes=order)
    datasets.pack(truth.path, server.folder / "flower_photos.tgz")
    publish("flowers")
    dataset = load("flowers")
    assert (dataset.splits, dataset.classes) == (("train",), order)
    assert [order[label] for _, label in dataset] == truth.labels


def test_emnist_variants_share_one_download(server, publish, tmp_path):
    for variant in ("letters", "mnist"):
        datasets.write_emnist(tmp_path / "gzip", variant, [1, 9])
    datasets.pack(tmp_path / "gzip", server.folder / "gzip.zip")
    for name, labels in [("emnist-letters", "aiai"), ("emnist-mnist", "1919")]:
        publish(name)
        assert "".join(load(name).table["label"]) == labels
    assert server.asked == ["/good/gzip.zip"]


def test_own_mirror_replaces_the_published_ones(server, publish, cifar, monkeypatch):
    publish("cifar10", "missing")
    monkeypatch.setenv("DATALOUPE_MIRROR", server.url)
    load("cifar10")
    assert server.asked == ["/cifar/cifar-10-python.tar.gz"]


@pytest.mark.parametrize("by_url", [False, True])
def test_progress_rises_to_the_size_of_the_file(server, publish, by_url):
    datasets.write_svhn(server.folder, test=100, extra=1)
    size, seen = publish("svhn").files[1].size, []
    with listening(seen.append):
        load(f"{server.url}/good/test_32x32.mat" if by_url else "svhn", splits="test")
    steps = [step for step in seen if step.task == "Downloading test_32x32.mat"]
    done = [step.done for step in steps]
    assert done == sorted(done)
    assert len(set(done)) > 2
    assert (steps[-1].done, steps[-1].total) == (size, size)


def test_url_is_downloaded_once_and_checked_if_a_checksum_is_given(server, cifar):
    url = f"{server.url}/good/{cifar.path.name}"
    with pytest.raises(DownloadError, match="checksum is wrong"):
        load(url, sha256="0" * 64)
    load(url, sha256=hashlib.sha256(cifar.path.read_bytes()).hexdigest().upper())
    assert load(url).table["label"].tolist() == cifar.labels
    assert len(server.asked) == 2


def test_url_is_saved_under_a_name_that_windows_takes(server, cifar):
    shutil.copy(cifar.path, server.folder / "C%3Aset%2A.tar.gz")
    dataset = load(f"{server.url}/good/C%3Aset%2A.tar.gz")
    assert dataset.about.location.name == "C_set_.tar.gz"


@pytest.mark.parametrize(("mirror", "cause"), [("cut", "cut short"), ("html", "web page")])
def test_bad_body_is_not_kept_even_without_a_checksum(server, cifar, mirror, cause):
    with pytest.raises(DownloadError, match=cause):
        load(f"{server.url}/{mirror}/{cifar.path.name}")
    assert downloaded() == []
