"""Writing a dataset as one file: a gallery, a contact sheet or a table."""

import os
from pathlib import Path
from typing import Any

from dataloupe.exporting import tables
from dataloupe.exporting.gallery import gallery
from dataloupe.exporting.sheet import contact_sheet
from dataloupe.files import check_target, write_atomically
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.loading import Loadable, load

DEFAULT_MAX_MB = 25
SHEET_COUNT = 100
_SUFFIXES = (".html", ".png", ".csv", ".parquet")


def export(
    source: Loadable,
    path: str | os.PathLike[str],
    *,
    everything: bool = False,
    max_mb: float | None = None,
    count: int | None = None,
    font: str | os.PathLike[str] | None = None,
) -> Path:
    """Write a dataset to one file, of the kind that its extension names.

    ``.html`` is a gallery that opens with no Python and no network, ``.png`` a contact sheet,
    and ``.csv`` or ``.parquet`` the rows. Where not all samples fit, they are sampled evenly
    across splits and labels, the same way every time. A table always has every row.

    Parameters
    ----------
    source
        A dataset, or anything that `load` takes.
    path
        A file outside the dataset. One that exists is replaced.
    everything
        Never sample.
    max_mb
        The size that a gallery stays under, 25 by default.
    count
        The most samples to include. A contact sheet takes 100 by default.
    font
        A TrueType font for a contact sheet's captions, in scripts that the built-in one lacks.

    Returns
    -------
    Path
        The file that was written.

    Examples
    --------
    >>> import tempfile, dataloupe as dl
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     dl.export(dl.load("captcha", count=12), f"{folder}/captchas.png").name
    'captchas.png'
    """
    target = Path(path).expanduser()
    write(load(source), target, everything=everything, max_mb=max_mb, count=count, font=font)
    return target


def write(dataset: Dataset, target: Path, **options: Any) -> int:
    """Export, and return how many samples the file holds."""
    if target.suffix.lower() not in _SUFFIXES:
        raise DatasetError(f"{target}: the name must end in one of {', '.join(_SUFFIXES)}.")
    check_target(target, [dataset])  # before the work, rather than after it
    data, count = render(dataset, target.suffix.lower(), **options)
    write_atomically(target, data, outside=[dataset])
    return count


def render(
    dataset: Dataset,
    suffix: str,
    *,
    everything: bool = False,
    max_mb: float | None = None,
    count: int | None = None,
    font: str | os.PathLike[str] | None = None,
) -> tuple[bytes, int]:
    """Return the file that `export` would write, and how many samples it holds."""
    if not len(dataset):
        raise DatasetError("There are no samples to export.")
    for name, limit in (("max_mb", max_mb), ("count", count)):
        if limit is not None and (everything or not limit > 0):
            raise DatasetError(f"{name} must be above 0, and cannot be combined with everything.")
    if suffix == ".html":
        max_bytes = None if everything else int((max_mb or DEFAULT_MAX_MB) * 1e6)
        return gallery(dataset, count or len(dataset), max_bytes)
    if suffix == ".png":
        count = len(dataset) if everything else min(count or SHEET_COUNT, len(dataset))
        return contact_sheet(dataset, count, font), count
    if max_mb or (count or len(dataset)) < len(dataset):
        raise DatasetError("A table has every row. Export a subset to get fewer.")
    return (tables.as_csv if suffix == ".csv" else tables.as_parquet)(dataset), len(dataset)
