"""What an export says of where its samples are from. It is for other people to see."""

import os
import re
from dataclasses import replace
from pathlib import Path, PurePosixPath

import pandas as pd

from dataloupe_loaders.about import Recipe
from dataloupe_loaders.catalog import find_entry
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.loading import CATALOG_PREFIX

# An archive made from an absolute path has its maker's home folder in every member's name.
_HOME = re.compile(r"(?:.*/)?(?:home|Users)/[^/]+/")


def public_title(dataset: Dataset) -> str:
    title = dataset.about.credit.title
    return "Dataset" if title == Path.home().name else title


def public_ids(dataset: Dataset) -> "pd.Series[str]":
    ids = dataset.table["id"]
    shared = os.path.commonprefix([ids.min(), ids.max()]).rpartition("/")[0]  # noqa: RUF071
    is_private = _HOME.match(f"{shared}/")
    return ids.str.removeprefix(is_private[0]) if is_private else ids


def public_recipe(dataset: Dataset) -> Recipe | None:
    """Return the load call with only the last part of its path."""
    if (recipe := dataset.about.recipe) is None:
        return None
    if entry := find_entry(recipe.source.removeprefix(CATALOG_PREFIX)):
        return replace(recipe, source=entry.name)
    location = dataset.about.location or PurePosixPath("dataset")
    name = "dataset" if location.name == Path.home().name else location.name
    options = {key: value for key, value in recipe.options.items() if _is_public(key, value)}
    return Recipe(f"./{name}", options)


def _is_public(option: str, value: object) -> bool:
    """Two options may be paths of this machine as well."""
    is_bare_name = isinstance(value, str) and not re.search(r"[/\\]", value)
    return option not in ("root", "manifest") or is_bare_name


def share_of(count: int, dataset: Dataset) -> str:
    total = len(dataset)
    return f"{count:,} of {total:,}" if count < total else f"{total:,}"


def is_subset(dataset: Dataset) -> bool:
    return len(dataset) < len(dataset.image_source)
