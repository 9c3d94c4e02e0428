"""A dataset written out whole, in a form that loads back the same here and in other tools."""

import os
import secrets
import shutil
from pathlib import Path
from typing import Literal

from dataloupe.exporting import writers
from dataloupe.files import check_target
from dataloupe_loaders.errors import DatasetError, ImageError, check_choice
from dataloupe_loaders.loading import Loadable, load
from dataloupe_loaders.saved import DESCRIPTION_FILE

Form = Literal["folder", "jsonl", "parquet", "npz"]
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
    """Write a dataset with its images, whole or not at all, and return the path.

    Image files keep their bytes. Ids, order, splits, classes and fields all load back.

    Parameters
    ----------
    format
        ``folder`` for split and class folders, ``jsonl`` for images beside a manifest,
        ``parquet`` for Hugging Face's shards, or ``npz``. By default it is ``npz`` for a path
        that ends so, and otherwise ``folder``. All but ``npz`` make a folder.
    overwrite
        Replace an earlier result of this function.

    Examples
    --------
    >>> import dataloupe as dl
    >>> ds, folder = dl.load("captcha", count=5), getfixture("tmp_path")
    >>> path = dl.save(ds, folder / "clean", format="parquet")
    >>> len(dl.load(path))
    5
    """
    check_choice("format", format, tuple(_WRITERS))
    dataset, target = load(source), Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100
    is_npz = target.suffix.lower() == ".npz"
    if is_npz != ((format := format or ("npz" if is_npz else "folder")) == "npz"):
        raise DatasetError(f"{target}: a name ends in .npz for the format npz, and for no other.")
    if not len(dataset):
        raise DatasetError("There are no samples to save.")
    check_target(target, [dataset])
    _check_free(target, dataset.about.location, overwrite)
    staged, old = (target.with_name(f".{secrets.token_hex(6)}.{end}") for end in ("partial", "old"))
    try:
        _WRITERS[format](dataset, staged)
        if target.is_dir():
            target.rename(old)
        staged.replace(target)
        shutil.rmtree(old, ignore_errors=True)
    except ImageError as error:
        raise DatasetError(f"Cannot save {error}. Exclude that sample first.") from error
    except OSError as error:
        raise DatasetError(f"Cannot write {target}: {error.strerror or error}.") from error
    finally:
        if staged.is_file():
            staged.unlink()
        shutil.rmtree(staged, ignore_errors=True)
    return target


def _check_free(target: Path, source: Path | None, overwrite: bool) -> None:
    if source and source.resolve().is_relative_to(target.resolve()):
        raise DatasetError(f"{target} holds the dataset itself, which dataloupe never writes to.")
    if not target.exists() or (target.is_dir() and not any(target.iterdir())):
        return
    if not overwrite:
        raise DatasetError(f"{target} exists. Choose another place, or ask to overwrite it.")
    is_ours = (
        (target / DESCRIPTION_FILE).is_file()
        if target.is_dir()
        else target.suffix.lower() == ".npz"
    )
    if not is_ours:
        raise DatasetError(f"{target} was not saved by dataloupe, so it is not replaced.")
