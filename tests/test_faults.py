"""Kills, full disks and damage. Nothing is lost, and the next run recovers by itself."""

import shutil
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import numpy as np
import pytest

import dataloupe as dl
from dataloupe.stats.pixels import pixel_stats
from tests import datasets
from tests.scenes import write_faulty

KILLED_IN = """
import os, sys, dataloupe as dl
from dataloupe_loaders.progress import listening
with listening(lambda progress: {task!r} in progress.task and progress.done and os._exit(9)):
    {work}
"""
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))\n"


def python(code, *arguments):
    return subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)],
        capture_output=True,
        text=True,
        check=False,
    )


def kill_in(task, work, *arguments):
    assert python(KILLED_IN.format(task=task, work=work), *arguments).returncode == 9


def is_whole(source, truth):
    return np.array_equal(dl.load(source).arrays(only="images"), truth.images)


def test_kill_during_a_download(tmp_path, home, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    truth = datasets.write_cifar10(tmp_path / "set")
    datasets.pack(truth.path, tmp_path / "set.zip")
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}/set.zip"
        try:
            kill_in("Downloading", "dl.load(sys.argv[1])", url)
            assert is_whole(url, truth)
        finally:
            server.shutdown()
    assert [each.name for each in home.glob("downloads/*/*")] == ["set.zip"]


@pytest.mark.parametrize(
    ("write", "task"), [(datasets.write_idx, "Unpacking"), (datasets.write_svhn, "Converting")]
)
def test_kill_during_a_conversion(write, task, tmp_path, home):
    truth = write(tmp_path / "set")
    kill_in(task, "dl.load(sys.argv[1])", truth.path)
    assert is_whole(truth.path, truth)
    assert not list(home.rglob(".partial"))


def test_kill_during_an_audit(tmp_path, home):
    kill_in("Comparing", "dl.audit(sys.argv[1])", write_faulty(tmp_path))
    resumed = dl.audit(tmp_path).table
    shutil.rmtree(home / "cache")
    assert resumed.equals(dl.audit(tmp_path).table)


@pytest.mark.parametrize("name", ["clean", "clean.npz"])
def test_kill_during_an_export(name, tmp_path):
    dataset = dl.load("captcha", count=6)
    dl.save(dataset[:2], tmp_path / name)
    kill_in(
        "Saving",
        "dl.save(dl.load('captcha', count=6), sys.argv[1], overwrite=True)",
        tmp_path / name,
    )
    assert len(dl.load(tmp_path / name)) == 2
    assert len(dl.load(dl.save(dataset, tmp_path / name, overwrite=True))) == 6
    assert [each.name for each in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("words", [["info"], ["export", "out.html"], ["clean", "out"]], ids=str)
def test_full_disk_gives_one_message_and_leaves_nothing(words, tmp_path, monkeypatch):
    truth = datasets.write_cifar10(tmp_path / "set")
    monkeypatch.chdir(tmp_path)
    if words[1:]:
        dl.export(truth.path, "warm.html").unlink()
    code = "import sys; from dataloupe.cli import main; sys.exit(main())"
    result = python(FULL_DISK + code, words[0], truth.path, *words[1:])
    assert (result.returncode, result.stderr.count("dataloupe: Cannot write")) == (1, 1)
    assert "Traceback" not in result.stderr
    assert [each.name for each in tmp_path.iterdir()] == ["set"]
    assert is_whole(truth.path, truth)


def test_files_need_no_writable_home_but_for_decisions(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("DATALOUPE_HOME", str(tmp_path / "file/home"))  # which stops even root
    audited = dl.audit(write_faulty(tmp_path / "set"))
    assert len(dl.load(dl.save(audited[audited.table["is_leak"]], tmp_path / "out"))) == 1
    with pytest.raises(dl.DatasetError, match="cannot be read or saved"):
        dl.review(audited).exclude(0)


def test_damage_anywhere_in_the_cache_changes_no_result(tmp_path, home):
    truth = datasets.write_idx(tmp_path / "digits")
    archive = datasets.pack(write_faulty(tmp_path / "set"), tmp_path / "set.tar.gz")

    def results():
        return pixel_stats(dl.load(truth.path)).moments.tolist(), dl.audit(archive).table.to_json()

    expected = results()
    for path in (each for each in home.rglob("*") if each.is_file() and each.name != "entry.json"):
        with path.open("r+b") as file:  # in place, at the same size
            file.seek(path.stat().st_size // 2)
            file.write(b"\x7f" * (path.stat().st_size // 4))
    assert results() == expected
    assert is_whole(truth.path, truth)


def test_unguarded_script_can_use_worker_processes(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import multiprocessing, sys, dataloupe as dl, dataloupe.scanning as scanning\n"
        "multiprocessing.set_start_method('spawn')\n"
        "scanning._WORTH_PROCESSES_S = -1\n"
        "print('leaks', dl.audit(sys.argv[1]).table['is_leak'].sum())"
    )
    command = [sys.executable, script, write_faulty(tmp_path / "set")]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "leaks 1\n"
