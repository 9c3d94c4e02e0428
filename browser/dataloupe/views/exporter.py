"""The Export button. The file goes to the visitor's browser; the server writes nothing."""

import re
import shutil
import tempfile
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dataloupe.auditing.features import spread
from dataloupe.exporting import DEFAULT_MAX_MB, SHEET_COUNT, render
from dataloupe.exporting.saving import save
from dataloupe.inspection import as_file
from dataloupe.jobs import Job
from dataloupe.query import Query
from dataloupe.views.part import StatePart, job_status
from dataloupe.views.state import BrowserState
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError

_LARGE_MB = 250
_LONGEST_STEM = 60


class _Kind(NamedTuple):
    title: str
    detail: str
    suffix: str
    max_mb: float | None = None


_KINDS = {
    "gallery": _Kind(
        "Gallery", f"One HTML file under {DEFAULT_MAX_MB} MB, sampled evenly if need be.", ".html"
    ),
    "large": _Kind("Large gallery", f"The same, up to {_LARGE_MB} MB.", ".html", _LARGE_MB),
    "sheet": _Kind("Contact sheet", f"A PNG of up to {SHEET_COUNT} captioned pictures.", ".png"),
    "csv": _Kind("CSV", "A row for each sample, without pictures.", ".csv"),
    "parquet": _Kind("Parquet", "The same rows, with their types.", ".parquet"),
}
_DATASETS = {
    "folder": _Kind("Class folders", "The readable images, as reviewed, in a zip file.", ".zip"),
    "jsonl": _Kind("Images and a manifest", "The same, with their labels in JSON Lines.", ".zip"),
    "huggingface": _Kind("Hugging Face Parquet", "The same, in Parquet files.", ".zip"),
    "npz": _Kind("NPZ", "Arrays, for images of one size.", ".npz"),
}
_KINDS |= _DATASETS
_LARGEST_DOWNLOAD_BYTES = 2**31


class Exporter(StatePart):
    _module = "exporter"

    def __init__(self, state: BrowserState, **params: Any) -> None:
        super().__init__(state, **params)
        self._work: tuple[str, Job[tuple[bytes, int]]] | None = None

    def _do_choose(self) -> None:
        self.send(
            "choices",
            matching=len(self.state.result.rows),
            selected=len(self.state.selection),
            total=int(self.index.standing.is_kept.sum()),
            isFiltered=self.state.query != self.state.query.unfiltered(),
            formats=[[name, kind.title, kind.detail] for name, kind in _KINDS.items()],
        )
        self._do_poll()

    def _do_export(self, scope: str, kind: str) -> None:
        if self._work is None:
            state, chosen = self.state, _KINDS[kind]
            query = state.query.unfiltered() if scope == "all" else state.query
            result = state.result if query == state.query else self.index.select(query)
            rows = state.selection if scope == "selected" else result.rows
            if kind in _DATASETS:
                kept = np.sort(rows[self.index.standing.is_kept[rows]])
                job = Job(partial(_packed, self.index.clean[kept], kind))
            else:
                dataset = self.index.dataset[rows]
                job = Job(partial(render, dataset, chosen.suffix, max_mb=chosen.max_mb))
            narrowing = ["selection"] if scope == "selected" else _narrowing(query)
            words = [self.index.dataset.about.credit.title, *narrowing]
            stem = re.sub(r"\W+", "-", " ".join(words).lower()).strip("-")[:_LONGEST_STEM]
            self._work = f"{stem or 'dataset'}{'-clean' * (kind in _DATASETS)}{chosen.suffix}", job
            job.start()
        self._do_poll()

    def _do_poll(self) -> None:
        if self._work is None:
            return
        name, job = self._work
        status = job_status(job)
        self.send("working", job=status)
        if not status["isRunning"]:
            self._work = None
            if job.result is not None:
                self.send_file(name, job.result[0])


def _narrowing(query: Query) -> list[str]:
    return [*(value for _, values in query.filters for value in values), query.search]


def _packed(dataset: Dataset, kind: Any) -> tuple[bytes, int]:
    probes = dataset[spread(np.arange(len(dataset)), 20)].readable()
    probed_bytes = sum(len(as_file(probes, row)[1]) for row in range(len(probes)))
    if probed_bytes * len(dataset) > _LARGEST_DOWNLOAD_BYTES * len(probes):
        raise DatasetError("That is over 2 GB, too much for a download. Use `dataloupe clean`.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "clean.npz" if kind == "npz" else "clean")
        save(dataset.readable(), path, format="parquet" if kind == "huggingface" else kind)
        packed = Path(shutil.make_archive(str(path), "zip", path)) if path.is_dir() else path
        return packed.read_bytes(), len(dataset)
