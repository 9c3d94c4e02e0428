"""A dataset written out whole, in a form that loads back the same here and in other tools."""

import json
import os
from pathlib import Path
from typing import Literal

from dataloupe.exporting import writers
from dataloupe.files import check_target, replacing
from dataloupe_loaders.errors import DatasetError, ImageError, check_choice
from dataloupe_loaders.loading import Loadable, load
from dataloupe_loaders.saved import DESCRIPTION_FILE
from dataloupe_loaders.wording import abridged

Form = Literal["folder", "jsonl", "parquet", "npz"]
_FORMS_BY_SUFFIX: dict[str, Form] = {".npz": "npz", ".parquet": "parquet"}
_FILE_SUFFIXES = (".zip", ".tar", ".gz", ".tgz", ".csv", ".json", ".jsonl")
_WRITERS = {
    "folder": writers.write_folder,
    "jsonl": writers.write_manifest,
    "parquet": writers.write_parquet,
    "npz": writers.write_npz,
}


def save(
    source: Loadable,
    path: str | os.PathLike[str],
    *,
    format: Form | None = None,
    overwrite: bool = False,
) -> Path:
    """Write a dataset with its images, whole or not at all.

    Image files keep their bytes. Ids, order, splits, classes and fields all load back.

    Parameters
    ----------
    source
        A dataset, or anything that `load` takes.
    path
        A folder outside the dataset, or for ``npz`` a file.
    format
        ``folder`` for split and class folders, ``jsonl`` for images beside a manifest,
        ``parquet`` for Hugging Face's shards, or ``npz``. By default it is the one of those
        two that the path ends in, and otherwise ``folder``. All but ``npz`` make a folder.
    overwrite
        Replace an earlier result of this function.

    Returns
    -------
    Path
        What was written, which `load` takes.

    Examples
    --------
    >>> import tempfile, dataloupe as dl
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = dl.save(dl.load("captcha", count=5), f"{folder}/clean")
    ...     len(dl.load(path))
    5
    """
    check_choice("format", format, tuple(_WRITERS))
    dataset, target = load(source), Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100
    suffix = target.suffix.lower()
    format = format or _FORMS_BY_SUFFIX.get(suffix, "folder")
    if (suffix == ".npz") != (format == "npz") or suffix in _FILE_SUFFIXES:
        raise DatasetError(
            f"{target}: name a folder, or for the format npz a file that ends in .npz."
        )
    if not len(dataset):
        raise DatasetError("There are no samples to save.")
    check_target(target, [dataset])
    _check_free(target, dataset.about.location, overwrite)
    try:
        with replacing(target) as staged:
            _WRITERS[format](dataset, staged)
    except ImageError as error:
        raise DatasetError(f"Cannot save {error}. Exclude that sample first.") from error
    return target


def _check_free(target: Path, source: Path | None, overwrite: bool) -> None:
    if source and source.resolve().is_relative_to(target.resolve()):
        raise DatasetError(f"{target} holds the dataset itself, which dataloupe never writes to.")
    if not target.exists() or (target.is_dir() and not any(target.iterdir())):
        return
    if not overwrite:
        raise DatasetError(f"{target} exists. Choose another place, or ask to overwrite it.")
    if not target.is_dir():
        if target.suffix.lower() != ".npz":
            raise DatasetError(f"{target} was not saved by dataloupe, so it is not replaced.")
    elif strangers := {each.name for each in target.iterdir()} - _entries(target):
        cause = f"{abridged(sorted(strangers), 3)} in it was not saved by dataloupe"
        raise DatasetError(f"{target} is not replaced, as {cause}.")


def _entries(folder: Path) -> set[str]:
    try:
        return set(json.loads((folder / DESCRIPTION_FILE).read_bytes())["entries"])
    except (LookupError, OSError, TypeError, ValueError):
        return set()
