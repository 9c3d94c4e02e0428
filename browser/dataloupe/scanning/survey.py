"""The records of a whole dataset. The tiny grey copies, most of their size, may go to disk."""

import tempfile
import threading
import weakref
from typing import Any

import numpy as np
from numpy.lib.recfunctions import repack_fields
from numpy.typing import NDArray

from dataloupe.scanning import scan
from dataloupe.scanning.records import GREY_PX, RECORD, Records
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.images import Rows

_FIELDS = [name for name in RECORD.names or () if name != "grey"]
_MOST_IN_MEMORY_BYTES = 2**28
_GREY_BYTES = GREY_PX**2


class Survey:
    def __init__(self, dataset: Dataset, scheduler: Any = None) -> None:
        self.records: Records = np.zeros(len(dataset), repack_fields(RECORD[_FIELDS]))
        """Without the grey copies."""
        self._greys = tempfile.SpooledTemporaryFile(_MOST_IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._greys.close)
        self._offsets, self._lock = np.zeros(len(dataset), np.int64), threading.Lock()
        scan(dataset, self._take, scheduler)

    def grey(self, positions: Rows) -> NDArray[np.uint8]:
        offsets, parts = self._offsets[positions], []
        # Copies that lie end to end are read in one go.
        starts = np.flatnonzero(np.diff(offsets, prepend=-1) != _GREY_BYTES)
        counts = np.diff(starts, append=len(offsets))
        with self._lock:
            for offset, count in zip(offsets[starts].tolist(), counts.tolist(), strict=True):
                self._greys.seek(offset)
                parts.append(self._greys.read(count * _GREY_BYTES))
        return np.frombuffer(b"".join(parts), np.uint8).reshape(-1, GREY_PX, GREY_PX)

    def whole(self, positions: Rows) -> Records:
        records = np.zeros(len(positions), RECORD)
        records[_FIELDS], records["grey"] = self.records[positions], self.grey(positions)
        return records

    def _take(self, positions: Rows, records: Records) -> None:
        self.records[positions] = records[_FIELDS]
        self._offsets[positions] = self._greys.tell() + np.arange(len(positions)) * _GREY_BYTES
        try:
            self._greys.write(records["grey"].tobytes())
        except OSError as error:
            folder = tempfile.gettempdir()
            raise DatasetError(f"Cannot write to {folder}: {error.strerror}.") from error
