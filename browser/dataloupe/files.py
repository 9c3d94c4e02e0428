"""Writing an export: whole or not at all, and never into a dataset."""

import os
import secrets
from collections.abc import Sequence
from pathlib import Path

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
    partial = target.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        with partial.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise DatasetError(f"Cannot write {target}: {error.strerror}.") from error
    finally:
        partial.unlink(missing_ok=True)
