"""A few samples as small pictures, outside the grid."""

from collections.abc import Iterable
from typing import Any

from dataloupe.index import Index
from dataloupe.ranges import as_text
from dataloupe.thumbnails import Picture

_SIZE_PX = 128


async def samples_message(index: Index, rows: Iterable[int]) -> tuple[bytes, list[dict[str, Any]]]:
    """Return the pictures end to end, and a description of each distinct row."""
    wanted, pictures = list(dict.fromkeys(rows)), dict[int, Picture]()
    while missing := [row for row in wanted if row not in pictures]:
        pictures |= await index.thumbnails.some(missing, _SIZE_PX)
    table = index.table
    samples = [
        {"row": row, "header": pictures[row].header()}
        | {name: as_text(table[name].iat[row]) for name in ("id", "split", "label")}
        for row in wanted
    ]
    return b"".join(pictures[row].data for row in wanted), samples
