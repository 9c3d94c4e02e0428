"""The one pass over the pixels, from which the statistics, hashes and features all come."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from dataloupe.jobs import in_order
from dataloupe.scanning.records import RECORD, Records, are_readable, is_light, measure
from dataloupe.scanning.store import Store, Take
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.images import WORKERS, ImageSource, Rows
from dataloupe_loaders.progress import reporting

_PROBED_ROWS = 5
_STACKED_ROWS = 1024
_DECODED_ROWS = 128
_LARGE_ROWS = 16
_SLOW_IMAGE_S = 0.001
_WORTH_PROCESSES_S = 4
_IDLE_WORKER_S = 10
_MOST_MENDED = 3

_turns: "WeakKeyDictionary[ImageSource, threading.Lock]" = WeakKeyDictionary()
_in_worker: list[ImageSource] = []


def scan(dataset: Dataset, take: Take, scheduler: Any = None) -> None:
    """Hand take the records of all samples, some positions at a time and in any order."""
    images, rows = dataset.image_source, dataset.source_rows(np.arange(len(dataset)))
    is_readable = np.zeros(len(dataset), bool)

    def note(positions: Rows, records: Records) -> None:
        is_readable[positions] = are_readable(records)
        take(positions, records)

    measured = _measured if scheduler is None else partial(_measured_by_cluster, scheduler)
    # Small stacked images are measured about as fast as their records would be read back.
    kept = None if is_light(images) else images
    # A second pass that is asked for meanwhile waits, and then finds the first one's records.
    with _turns.setdefault(images, threading.Lock()), Store(kept, rows, "scan", RECORD) as store:
        for positions, records in measured(images, rows, store.recall(note)):
            note(positions, records)
            readable = are_readable(records)  # the others are tried again next time
            store.add(positions[readable], records[readable])
    if not images.is_stacked:
        images.vouch_for(rows[is_readable])


def _measured_by_cluster(
    scheduler: Any, images: ImageSource, rows: Rows, positions: Rows
) -> Iterator[tuple[Rows, Records]]:
    from dataloupe.scanning.cluster import on_cluster

    if images.fingerprint() is None:
        raise DatasetError(
            "A cluster cannot read data in memory. Save it with dl.save, and audit that."
        )
    chunks = _divided(positions, _STACKED_ROWS if is_light(images) else _DECODED_ROWS)
    done = len(rows) - len(positions)
    with reporting("Measuring pixels on the cluster", len(rows), " images") as report:
        for number, records in on_cluster(scheduler, images, [rows[each] for each in chunks]):
            if _mend(images, rows[chunks[number]], records) > _MOST_MENDED:
                raise DatasetError(
                    "The cluster's workers cannot read images that this machine can. They need "
                    "the source at the same path or URL."
                )
            yield chunks[number], records
            report(done := done + len(records))


def _mend(images: ImageSource, rows: Rows, records: Records) -> int:
    """Try failed images again here, which gives the reasons, and return how many now work."""
    if len(failed := np.flatnonzero(~are_readable(records))):
        records[failed] = measure(images, rows[failed])
    return int(np.count_nonzero(are_readable(records)[failed]))


def _divided(positions: Rows, size: int) -> list[Rows]:
    return [positions[start : start + size] for start in range(0, len(positions), size)]


def _measured(images: ImageSource, rows: Rows, positions: Rows) -> Iterator[tuple[Rows, Records]]:
    if not len(positions):
        return
    with reporting("Measuring pixels", len(rows), " images") as report:
        probes, rest = positions[1:_PROBED_ROWS], positions[_PROBED_ROWS:]
        yield positions[:1], measure(images, rows[positions[:1]])  # which pays for the imports
        if not len(probes):
            return
        start = time.thread_time()
        records = measure(images, rows[probes])
        image_s = (time.thread_time() - start) / len(probes)
        yield probes, records
        is_quick = image_s < _SLOW_IMAGE_S or records["width"].max() < 256
        chunks = _divided(rest, _chunk_rows(images, is_quick=is_quick))
        # Small images take more Python than decoding, and Python's threads take turns.
        is_worth = is_quick and image_s * len(rest) > _WORTH_PROCESSES_S and not images.is_stacked
        pool, work = _pool(images, in_processes=is_worth and images.fingerprint() is not None)
        done = len(rows) - len(rest)
        results = in_order(pool, work, [rows[each] for each in chunks], images.readers or WORKERS)
        for chunk, records in zip(chunks, results, strict=True):
            _mend(images, rows[chunk], records)
            yield chunk, records
            report(done := done + len(chunk))


def _chunk_rows(images: ImageSource, *, is_quick: bool) -> int:
    if images.readers:
        return _LARGE_ROWS
    if is_light(images):
        return _STACKED_ROWS
    return _DECODED_ROWS if is_quick else _LARGE_ROWS


def _pool(images: ImageSource, *, in_processes: bool) -> tuple[Executor, Callable[[Rows], Records]]:
    if not in_processes or WORKERS == 1 or images.readers:
        return ThreadPoolExecutor(images.readers or WORKERS), partial(measure, images)

    from loky import ProcessPoolExecutor  # whose workers need no `if __name__` guard

    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    pool = ProcessPoolExecutor(
        WORKERS, timeout=_IDLE_WORKER_S, initializer=_adopt, initargs=(images,), env=one_thread
    )
    return pool, _measure_adopted


def _adopt(images: ImageSource) -> None:
    _in_worker.append(images)
    if hasattr(os, "nice"):
        os.nice(5)  # so that the page stays quick


def _measure_adopted(rows: Rows) -> Records:
    return measure(_in_worker[0], rows)
