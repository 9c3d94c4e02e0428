"""A gallery's pictures, packed in blocks that the page unpacks as they scroll into view."""

import base64
import json
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from dataloupe.thumbnails import Picture, Thumbnails
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.images import WORKERS, Rows
from dataloupe_loaders.progress import reporting

BLOCK_ROWS = 64
_PHOTO_SIZES_PX = (1024, 640, 400, 256)
_JPEG_QUALITY = 75
_PROBES, _INSTANT_PROBES = 24, 1024


def packed(data: bytes) -> str:
    """Encode bytes for the page. Base64 has no character that could end a script element."""
    return base64.b64encode(zlib.compress(data, 5)).decode()


class Pictures:
    """Makes photos as large as lets all of them fit, but never too small to judge."""

    def __init__(self, dataset: Dataset, order: Rows, room_bytes: int | None) -> None:
        self.thumbnails = Thumbnails(dataset)
        probes = order[: _INSTANT_PROBES if self.thumbnails.is_instant else _PROBES]
        for self.size_px in _PHOTO_SIZES_PX:
            self._made: dict[int, Picture] = {}
            self.bytes_each = sum(map(len, self.blocks(probes))) / len(probes)
            if room_bytes is None or self.bytes_each * len(order) <= room_bytes:
                break

    def blocks(self, rows: Rows) -> Iterator[str]:
        """Yield blocks of `BLOCK_ROWS`: a line of JSON headers, then the pictures end to end."""
        wave = BLOCK_ROWS * WORKERS
        with (
            ThreadPoolExecutor(WORKERS) as pool,
            reporting("Packing pictures", len(rows), " images") as report,
        ):
            for start in range(0, len(rows), wave):
                some = rows[start : start + wave].tolist()
                parts = [some[at : at + BLOCK_ROWS] for at in range(0, len(some), BLOCK_ROWS)]
                yield from pool.map(self._block, parts)
                report(start + len(some))

    def _block(self, rows: list[int]) -> str:
        if self.thumbnails.is_instant:
            made = self.thumbnails.ready(rows, self.size_px)
        else:
            made = self._made  # kept, since a gallery that comes out too large is packed again
            for row in set(rows).difference(made):
                made[row] = self.thumbnails.make(row, self.size_px, quality=_JPEG_QUALITY)
        # A decoder's message might name a path on this machine.
        shown = [Picture(error="it was unreadable") if made[r].error else made[r] for r in rows]
        headers = json.dumps([each.header() for each in shown]).encode()
        return packed(b"".join([headers, b"\n", *(each.data for each in shown)]))
