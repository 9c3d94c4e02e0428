"""Writing an export: whole or not at all, and never into a dataset."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from dataloupe_loaders import cache
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError


def check_target(target: Path, datasets: Sequence[Dataset]) -> None:
    place = target.parent.resolve() / target.name
    for location in filter(None, (dataset.about.location for dataset in datasets)):
        if place.is_relative_to(location.resolve()) or place == location:
            raise DatasetError(
                f"{target} is inside the dataset, which dataloupe never writes to. "
                f"Choose a place outside {location}."
            )
    if not target.parent.is_dir():
        raise DatasetError(f"Cannot write {target}: there is no folder {target.parent}.")


def write_atomically(target: Path, data: bytes, *, outside: Sequence[Dataset]) -> None:
    check_target(target, outside)
    with replacing(target) as staged, staged.open("xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a free path for a file or a folder, which then takes the target's place.

    What a killed process left there is cleared up first.
    """
    name = cache.digest(str(target.parent.resolve() / target.name))
    staged, old = (target.with_name(f".dataloupe-{name}.{end}") for end in ("partial", "old"))
    try:
        with cache.locked(f"export-{name}"):
            try:
                _remove(staged)
                yield staged
                if staged.is_dir() and target.is_dir():  # no system replaces a folder in one step
                    _remove(old)
                    target.rename(old)
                staged.replace(target)
            finally:
                _remove(staged)
                if old.exists() and not target.exists():
                    old.rename(target)
                _remove(old)
    except OSError as error:
        raise DatasetError(f"Cannot write {target}: {error.strerror or error}.") from error


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
