"""The options of data in memory."""

import os

from dataloupe_loaders.named_arrays import ArrayOptions


class MemoryOptions(ArrayOptions, total=False):
    limit: int | None
    """The most samples to take from a function or an iterable."""
    root: str | os.PathLike[str] | None
    """The folder that relative paths start from."""
