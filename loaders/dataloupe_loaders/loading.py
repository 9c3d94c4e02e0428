"""`load`: from a name, path, URL or generator to a Dataset."""

import difflib
import inspect
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from dataloupe_loaders import captchas, formats
from dataloupe_loaders.about import Recipe
from dataloupe_loaders.archives import ARCHIVE_SUFFIXES, open_source
from dataloupe_loaders.catalog import Entry, catalog, find_entry
from dataloupe_loaders.compression import damage_reported
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.sources import Folder, Source

CATALOG_PREFIX = "catalog:"
Loadable = str | os.PathLike[str] | captchas.Generator | Dataset


def load(
    source: Loadable,
    *,
    format: str | None = None,
    splits: str | Sequence[str] | None = None,
    **options: Any,
) -> Dataset:
    """Open a dataset. Pixels stay where they are until they are asked for.

    Parameters
    ----------
    source
        A catalog name, a file, folder or archive, an http(s) URL, or an object with
        ``.shape`` and ``.get() -> (image, text)``.
    format
        The format's name, where detection cannot tell.
    splits
        The splits to keep. By catalog name only their files are downloaded, which is also
        how to ask for SVHN's ``extra``.
    **options
        Options of the format, such as ``labels="filename"`` or the captchas' ``count``.

    Raises
    ------
    DatasetError
        With the file and the cause, if the source cannot be read as it is.

    Examples
    --------
    >>> import dataloupe as dl
    >>> dl.load("captcha", count=500, length=5, alphabet="abc")
    Captchas: 500 samples
      splits   all 500
      labels   text of up to 5 characters from abc
      images   160×60 RGB
    """
    wanted = None if splits is None else _split_names(splits)
    if isinstance(source, str | os.PathLike):
        try:
            dataset = _load_named(source, format, wanted, dict(options))
        except OSError as error:
            raise DatasetError(f"{error.filename or source}: {error.strerror or error}.") from error
        given = {"format": format, "splits": wanted}
        arguments = {name: value for name, value in given.items() if value} | options
        dataset.about = replace(dataset.about, recipe=Recipe(_as_text(source), arguments))
    elif isinstance(source, Dataset):
        dataset = _call(lambda: source, "A Dataset", options)
    elif isinstance(source, captchas.Generator) and _needs_no_arguments(source.get):
        dataset = _call(captchas.draw, "A generator", options, source)
    else:
        raise DatasetError(
            f"Cannot load a {type(source).__name__}. Give a catalog name, a path, a URL, "
            "or an object with .shape and .get() -> (image, text)."
        )
    return dataset.split(*wanted) if wanted else dataset


def _as_text(source: str | os.PathLike[str]) -> str:
    """Spell a source so that it loads the same again: Path("mnist") is not the catalog's."""
    text = os.fspath(source)
    return f"./{text}" if not isinstance(source, str) and find_entry(text) else text


def _needs_no_arguments(function: Callable[..., object]) -> bool:
    try:
        inspect.signature(function).bind()
    except TypeError:
        return False
    return True


def _load_named(
    source: str | os.PathLike[str],
    format: str | None,
    splits: list[str] | None,
    options: dict[str, Any],
) -> Dataset:
    if isinstance(source, str) and source.lower().startswith(("http://", "https://")):
        from dataloupe_loaders.download import fetch_url

        return _read(open_source(fetch_url(source, options.pop("sha256", None))), format, options)
    if isinstance(source, str) and (entry := _catalog_entry(source)):
        if format not in (None, entry.format):
            raise DatasetError(f"{entry.name} has the format {entry.format}, not {format}.")
        return _load_entry(entry, splits, options)
    path = Path(source).expanduser()
    if not os.fspath(source) or not path.exists():
        raise _not_found(os.fspath(source))
    return _read(open_source(Path(os.path.abspath(path))), format, options)  # noqa: PTH100


def _catalog_entry(source: str) -> Entry | None:
    entry = find_entry(source.removeprefix(CATALOG_PREFIX))
    if entry and not source.startswith(CATALOG_PREFIX) and Path(source).exists():
        raise DatasetError(
            f"{source!r} is both a catalog name and a path here. Write ./{source} for the path, "
            f"or {CATALOG_PREFIX}{entry.name} for the catalog's."
        )
    return entry


def _load_entry(entry: Entry, splits: list[str] | None, options: dict[str, Any]) -> Dataset:
    if not entry.files:
        dataset = _call(captchas.generate, entry.name, options)
        dataset.about = replace(dataset.about, format=entry.format)
        return dataset
    dataset = _read(_entry_source(entry, splits), entry.format, {**entry.options, **options})
    dataset.about = replace(dataset.about, credit=entry.credit)
    return dataset


def _entry_source(entry: Entry, splits: list[str] | None) -> Source:
    if folder := entry.own_copy:
        if not folder.exists():
            raise DatasetError(f"MNIST_DIR names {folder}, which does not exist.")
        return open_source(folder)

    from dataloupe_loaders.download import fetch_files

    paths = fetch_files(entry, entry.files_for(splits))
    if len(paths) == 1:
        return open_source(paths[0])
    return Folder(paths[0].parent, [path.name for path in paths])


def _read(source: Source, format: str | None, options: dict[str, Any]) -> Dataset:
    location = source.path
    archives = [name for name in source.other_names if name.lower().endswith(ARCHIVE_SUFFIXES)]
    if len(archives) == 1 and source.path.is_dir() and not formats.detect(source):
        source = open_source(source.path / archives[0])
    name = format or formats.choose(source)
    with damage_reported(str(source.path)):
        dataset = _call(formats.find(name).read, f"The {name} format", options, source)
    notes = dataset.about.notes
    if name != formats.FALLBACK and source.image_names:
        notes += (
            f"Read as {name}, which leaves out the image files beside it "
            f'({len(source.image_names):,}). Pass format="{formats.FALLBACK}" to see those.',
        )
    problems = (*source.problems, *dataset.about.problems)
    dataset.about = replace(
        dataset.about, format=name, location=location, notes=notes, problems=problems
    )
    return dataset


def _call(
    reader: Callable[..., Dataset], subject: str, options: dict[str, Any], *arguments: object
) -> Dataset:
    parameters = inspect.signature(reader).parameters.values()
    known = [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]
    if unknown := [name for name in options if name not in known]:
        offer = ", ".join(["splits", *known])
        raise DatasetError(f"{subject} has no option {unknown[0]!r}. Its options are: {offer}.")
    return reader(*arguments, **options)


def _split_names(splits: str | Sequence[str]) -> list[str]:
    names = splits.split(",") if isinstance(splits, str) else splits
    if not names:
        raise DatasetError("splits must name at least one split.")
    return [str(name).strip().lower() for name in names]


def _not_found(source: str) -> DatasetError:
    name = source.removeprefix(CATALOG_PREFIX).lower()
    close = [known for known in catalog() if known.startswith(f"{name}-")]
    close = close or difflib.get_close_matches(name, catalog(), n=2)
    hint = f"Did you mean {' or '.join(close)}?" if close else "`dataloupe list` shows the catalog."
    return DatasetError(f"{source!r} is neither a file, a folder nor a catalog name. {hint}")
