"""The pass decodes each image once, and only again when it has changed."""

import subprocess
import sys

import numpy as np
import pytest

import dataloupe as dl
from dataloupe import scanning
from dataloupe.jobs import Job
from dataloupe.scanning.survey import Survey
from dataloupe.stats.pixels import pixel_stats
from tests.scenes import scene, write_faulty


def all_records(dataset):
    return Survey(dataset).whole(np.arange(len(dataset)))


@pytest.fixture
def measured(monkeypatch):
    rows, measure = [], scanning.measure
    monkeypatch.setattr(
        scanning, "measure", lambda images, some: rows.extend(some) or measure(images, some)
    )
    return rows


def test_statistics_and_audit_share_the_pass_and_only_changes_are_redone(tmp_path, measured):
    (write_faulty(tmp_path) / "train/b/empty.png").unlink()
    pixel_stats(dl.load(tmp_path))
    dl.audit(tmp_path)
    assert len(measured) == 42
    scene(1).save(tmp_path / "train/a/4.png")
    scene(99).save(tmp_path / "test/a/0.png")
    (tmp_path / "train/a/6.png").unlink()
    audited = dl.audit(tmp_path)
    assert (len(measured), audited.unchecked) == (44, 0)
    assert audited[["train/a/4.png"]].table["duplicate_score"][0] == 1


def test_killed_pass_resumes(tmp_path, measured):
    code = """if True:
        import os, sys, dataloupe
        from dataloupe.scanning import store
        from dataloupe_loaders.progress import listening
        store._SAVE_EVERY_S = 0
        with listening(lambda progress: progress.done and os._exit(9)):
            dataloupe.audit("captcha", count=300)
    """
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 9
    resumed = all_records(dl.load("captcha", count=300))
    assert 0 < len(measured) < 300
    assert (
        resumed.tobytes()
        == scanning.measure(dl.load("captcha", count=300).image_source, np.arange(300)).tobytes()
    )


def test_damaged_records_are_measured_again(tmp_path, home):
    first = all_records(dl.load(write_faulty(tmp_path)))
    for segment in home.rglob("*.npy"):
        segment.write_bytes(segment.read_bytes()[:999])
    assert all_records(dl.load(tmp_path)).tobytes() == first.tobytes()


def test_worker_processes_give_the_same_records_and_report_problems(tmp_path, monkeypatch):
    dataset = dl.load(write_faulty(tmp_path))
    monkeypatch.setattr(scanning, "_WORTH_PROCESSES_S", -1)
    records = all_records(dataset)
    assert [problem.path for problem in dataset.problems] == ["train/b/empty.png"]
    assert (
        records.tobytes()
        == scanning.measure(dataset.image_source, np.arange(len(dataset))).tobytes()
    )


def test_cancelled_job_stops_and_can_be_resumed(measured, monkeypatch):
    job = Job(lambda: all_records(dl.load("captcha", count=900)))
    with monkeypatch.context() as patch:
        measure = scanning.measure
        patch.setattr(scanning, "measure", lambda *arguments: job.cancel() or measure(*arguments))
        assert (job.wait(), job.error) == (None, None)
    assert len(measured) < len(job.wait()) == 900
