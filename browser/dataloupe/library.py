"""The datasets that one server offers, and what its visitors may add to them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath
from typing import Any

from dataloupe.auditing.analysis import Settings
from dataloupe.index import Index
from dataloupe.jobs import Job
from dataloupe_loaders import cache
from dataloupe_loaders.about import Recipe
from dataloupe_loaders.catalog import Entry, catalog, find_entry
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.loading import CATALOG_PREFIX, load


@dataclass(frozen=True)
class Shelf:
    """One dataset on offer. URLs carry its key, which never names a file."""

    key: str
    source: Recipe | Dataset
    job: Job[Index]
    entry: Entry | None
    is_listed: bool

    @property
    def title(self) -> str:
        if index := self.job.result:
            return index.dataset.about.credit.title
        return self.entry.credit.title if self.entry else self.source_name

    @property
    def source_name(self) -> str:
        return _short_name(self.source)


class Library:
    """Holds the sources named at start. With can_open, visitors may add the catalog's and paths."""

    def __init__(
        self,
        sources: Sequence[Recipe | Dataset],
        *,
        can_open: bool,
        auditing: Mapping[str, Any] | None = None,
    ) -> None:
        self._settings = Settings(**auditing or {})
        self._sources = sources
        self.can_open = can_open
        self._shelves: dict[str, Shelf] = {}
        for source in sources:
            key = _slug(source)
            self._shelve(f"{key}-{len(self._shelves) + 1}" if key in self._shelves else key, source)
        self._named = set(self._shelves)
        self.default_key = next(iter(self._shelves))
        for name in catalog() if can_open else ():
            if name not in self._shelves:
                self._shelve(name, Recipe(CATALOG_PREFIX + name))

    def listed(self) -> list[Shelf]:
        return [shelf for shelf in self._shelves.copy().values() if shelf.is_listed]

    def datasets(self) -> list[Dataset]:
        loaded = (shelf.job.result for shelf in self._shelves.copy().values())
        return [index.dataset for index in loaded if index]

    def visit(self, key: str) -> Shelf | None:
        """Return the shelf that a URL asks for. A mere link never starts a download."""
        shelf = self._shelves.get(key)
        if shelf and (key in self._named or not shelf.entry or shelf.entry.is_local):
            shelf.job.start()
        return shelf

    def open(self, key: str) -> Shelf:
        """Start loading a shelf that a visitor chose, again if it failed before."""
        shelf = self._shelves[key]
        if shelf.job.error:
            shelf = self._shelve(key, shelf.source, is_listed=shelf.is_listed)
        shelf.job.start()
        return shelf

    def open_path(self, text: str) -> Shelf:
        """Start loading what a visitor typed. Other visitors' pickers do not list it."""
        if not self.can_open:
            raise PermissionError("This server offers only the sources named when it started.")
        recipe = Recipe(text.strip().strip("\"'"))
        key = f"{_slug(recipe)}-{cache.digest(ascii(recipe))[:8]}"
        return self.open(self._shelve(key, recipe, is_listed=False).key)

    def _shelve(self, key: str, source: Recipe | Dataset, *, is_listed: bool = True) -> Shelf:
        # Embeddings and split names belong to the sources that they were given with.
        is_named = any(source is each for each in self._sources)
        job = Job(
            partial(_index, source, self._settings if is_named else Settings(self._settings.model))
        )
        self._shelves[key] = Shelf(key, source, job, _entry(source), is_listed)
        return self._shelves[key]


def _index(source: Recipe | Dataset, settings: Settings) -> Index:
    dataset = source if isinstance(source, Dataset) else load(source.source, **source.options)
    return Index(dataset, settings)


def _entry(source: Recipe | Dataset) -> Entry | None:
    recipe = source if isinstance(source, Recipe) else source.about.recipe
    return find_entry(recipe.source.removeprefix(CATALOG_PREFIX)) if recipe else None


def _short_name(source: Recipe | Dataset) -> str:
    if isinstance(source, Dataset):
        return _short_name(source.about.recipe) if source.about.recipe else "dataset"
    return PurePath(source.source.partition("?")[0]).name or "dataset"


def _slug(source: Recipe | Dataset) -> str:
    if entry := _entry(source):
        return entry.name
    slug = re.sub(r"[^a-z0-9]+", "-", _short_name(source).lower()).strip("-") or "dataset"
    return f"local-{slug}" if slug in catalog() else slug
