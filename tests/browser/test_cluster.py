"""The audit on a real Dask scheduler with two workers."""

import shutil
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest
from distributed import Client

import dataloupe as dl
from dataloupe import scanning
from dataloupe.cli import main
from dataloupe_loaders.lazy_images import FileImages
from dataloupe_loaders.progress import listening
from tests import servers
from tests.scenes import write_faulty

QUIET = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def cluster():
    with ExitStack() as stack:

        def start(words, announcement):
            return stack.enter_context(
                servers.process(["-m", "dask", *words, *QUIET], announcement)
            )

        address = start(["scheduler", "--port", "0"], r"Scheduler at:\s+(\S+)")[1][1]
        words = ["worker", address, "--nthreads", "1", "--no-nanny"]
        yield address, [start(words, "Registered to")[0] for _ in range(2)]


def test_command_equals_a_local_run_and_reads_only_what_workers_could_not(
    cluster, tmp_path, home, monkeypatch
):
    folder = write_faulty(tmp_path / "set")
    local = dl.audit(folder).table
    shutil.rmtree(home / "cache")
    read, load = [], FileImages._load
    monkeypatch.setattr(FileImages, "_load", lambda self, row: read.append(row) or load(self, row))
    assert (
        main(["audit", str(folder), "--scheduler", cluster[0], "--out", f"{tmp_path}/a.parquet"])
        == 0
    )
    assert local["id"][read].tolist() == ["train/b/empty.png"]
    scores = local.select_dtypes("number").columns
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "a.parquet")[scores], local[scores])


def test_workers_that_cannot_read_are_an_error_and_not_a_finding(cluster, tmp_path, monkeypatch):
    dataset = dl.load(write_faulty(tmp_path / "set"))
    monkeypatch.chdir(tmp_path)
    dataset.image_source._source.root = "set"  # which is nowhere for the workers
    with pytest.raises(dl.DatasetError, match="same path"):
        dl.audit(dataset, scheduler=cluster[0])
    with pytest.raises(dl.DatasetError, match="in memory"):
        dl.audit(np.zeros((3, 8, 8), np.uint8), scheduler=cluster[0])


def test_cluster_without_workers_is_an_error_and_is_let_go(monkeypatch):
    monkeypatch.setattr("dataloupe.scanning.cluster._FIRST_WORKER_S", 0.2)
    clients, wait = [], Client.wait_for_workers
    monkeypatch.setattr(
        Client, "wait_for_workers", lambda self, *rest: clients.append(self) or wait(self, *rest)
    )
    words = ["-m", "dask", "scheduler", "--port", "0", *QUIET]
    with servers.process(words, r"Scheduler at:\s+(\S+)") as (_, announced, _):
        with pytest.raises(dl.DatasetError, match="No worker joined"):
            dl.audit("captcha", count=3, scheduler=announced[1])
        assert [client.status for client in clients] == ["closed"]


def test_killed_worker_changes_nothing(cluster, home, monkeypatch):
    (address, workers), dataset = cluster, dl.load("captcha", count=400)
    monkeypatch.setattr(scanning, "_DECODED_ROWS", 8)

    def kill_midway(progress):
        if "cluster" in progress.task and progress.done > 100:
            workers[0].kill()

    with Client(address, set_as_default=False) as client:
        with listening(kill_midway):
            table = dl.audit(dataset, scheduler=client).table
        assert len(client.nthreads()) == 1
    shutil.rmtree(home / "cache")
    pd.testing.assert_frame_equal(table, dl.audit(dataset).table, check_exact=True)
