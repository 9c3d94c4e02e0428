import multiprocessing
import os
import shutil
import tracemalloc
from functools import partial

import numpy as np
import pytest

from dataloupe_loaders import cache
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.home import cache_folder
from dataloupe_loaders.loading import load
from tests import datasets

converted_formats = pytest.mark.parametrize(
    "build", [datasets.write_idx, datasets.write_cifar10, datasets.write_svhn]
)


def snapshot(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.suffix != ".lock")
    return {file: cache.file_stamp(file) for file in files}


def assert_loads(truth):
    dataset = load(truth.path)
    assert dataset.table["label"].tolist() == truth.labels
    np.testing.assert_array_equal(dataset.arrays(only="images"), truth.images)


def write_data(folder):
    (folder / "data").write_text("whole")


@converted_formats
def test_conversion_happens_once_and_leaves_the_source_alone(tmp_path, build):
    truth = build(tmp_path)
    source = snapshot(tmp_path)
    assert_loads(truth)
    converted = snapshot(cache_folder())
    assert_loads(truth)
    assert converted
    assert (snapshot(cache_folder()), snapshot(tmp_path)) == (converted, source)


@converted_formats
def test_changed_source_replaces_its_entry_even_with_the_old_date(tmp_path, build):
    before = load(build(tmp_path).path)
    dates = {file: file.stat().st_mtime_ns for file in tmp_path.iterdir()}
    cached_files = len(snapshot(cache_folder()))
    truth = build(tmp_path, seed=1)
    for file, date in dates.items():
        os.utime(file, ns=(date, date))
    assert_loads(truth)
    assert len(snapshot(cache_folder())) == cached_files
    assert load(tmp_path).image_source.fingerprint() != before.image_source.fingerprint()


def test_changed_archive_is_read_again(tmp_path):
    for seed in (0, 1):
        truth = datasets.write_cifar10(tmp_path / "set", seed=seed)
        truth.path = datasets.pack(truth.path, tmp_path / "set.tar.gz")
        assert_loads(truth)


@converted_formats
@pytest.mark.parametrize("damage", [datasets.cut_short, os.remove])
@pytest.mark.parametrize("hits_manifest", [False, True])
def test_damaged_entry_is_rebuilt(tmp_path, build, damage, hits_manifest):
    truth = build(tmp_path)
    load(tmp_path)
    for file in snapshot(cache_folder()):
        if (file.name == "entry.json") == hits_manifest:
            damage(file)
    assert_loads(truth)


def test_cache_can_be_deleted(tmp_path):
    truth = datasets.write_svhn(tmp_path)
    load(tmp_path)
    shutil.rmtree(cache_folder())
    assert_loads(truth)


def test_reopening_does_not_load_pixels_into_memory(tmp_path):
    images = np.resize(datasets.noise(1, 32, 32, 3), (3000, 32, 32, 3))
    load(datasets.write_mat(tmp_path / "extra_32x32.mat", images, np.ones(3000)))
    tracemalloc.start()
    try:
        last = load(tmp_path / "extra_32x32.mat").image(-1)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    np.testing.assert_array_equal(last, images[-1])
    assert peak_bytes < images.nbytes / 10


def test_interrupted_build_leaves_nothing():
    def interrupted(folder):
        (folder / "data").write_text("ha")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.entry("test", "subject", "1", interrupted)
    assert snapshot(cache_folder()) == {}
    assert (cache.entry("test", "subject", "1", write_data) / "data").read_text() == "whole"


def test_leftovers_of_a_killed_process_do_not_enter_the_entry():
    first = cache.entry("test", "subject", "1", write_data)
    datasets.write_file(first.parent / ".partial/leftover", b"ha")
    second = cache.entry("test", "subject", "2", write_data)
    assert {file.name for file in second.iterdir()} == {"data", "entry.json"}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="the processes inherit local functions")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_two_processes_at_once_build_one_entry(tmp_path):
    context = multiprocessing.get_context("fork")
    both_started = context.Barrier(2)

    def build(folder):
        (tmp_path / f"built-{os.getpid()}").touch()
        for number in range(200):
            (folder / str(number)).write_text("whole")

    def work():
        both_started.wait(60)
        assert len(list(cache.entry("test", "subject", "1", build).iterdir())) == 201

    processes = [context.Process(target=work) for _ in range(2)]
    for process in processes:
        process.start()
    for process in processes:
        process.join(60)
    assert [process.exitcode for process in processes] == [0, 0]
    assert len(list(tmp_path.iterdir())) == 1


def test_unwritable_home_says_what_to_set(tmp_path, monkeypatch):
    truth = datasets.write_idx(tmp_path / "set")
    monkeypatch.setenv("DATALOUPE_HOME", str(datasets.write_file(tmp_path / "file", b"") / "home"))
    with pytest.raises(DatasetError, match=r"Cannot write to .*DATALOUPE_HOME"):
        load(truth.path)


def test_unreadable_source_is_not_blamed_on_the_cache(tmp_path):
    build = partial(shutil.copy, tmp_path / "gone")
    with pytest.raises(FileNotFoundError, match="gone"):
        cache.entry("test", "subject", "1", build)
