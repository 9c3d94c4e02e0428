"""`load`: from a name, path, URL or generator to a Dataset."""

import copy
import difflib
import inspect
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from dataloupe_loaders import captchas, formats
from dataloupe_loaders.about import Recipe
from dataloupe_loaders.account import Ledger
from dataloupe_loaders.archives import ARCHIVE_SUFFIXES, open_archive, open_source
from dataloupe_loaders.catalog import Entry, catalog, find_entry
from dataloupe_loaders.compression import damage_reported
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.display_range import checked_range
from dataloupe_loaders.errors import DatasetError, Problem
from dataloupe_loaders.manifests.sheets import SUFFIXES
from dataloupe_loaders.mounts import Mounted
from dataloupe_loaders.remote import open_remote, protocol_of
from dataloupe_loaders.saved import as_saved, saved_options
from dataloupe_loaders.sources import Folder, Source
from dataloupe_loaders.tensors import is_array
from dataloupe_loaders.wording import as_unicode

CATALOG_PREFIX = "catalog:"
Loadable = Any
"""Whatever `load` takes, which includes objects of frameworks that are not imported."""


def load(
    source: Loadable,
    *,
    format: str | None = None,
    splits: str | Sequence[str] | None = None,
    value_range: tuple[float, float] | None = None,
    **options: Any,
) -> Dataset:
    """Open a dataset. Pixels stay where they are until they are asked for.

    Parameters
    ----------
    source
        A catalog name, a file, folder or archive, a URL such as s3://bucket/photos, or data
        in memory: arrays, lists of images or paths, a DataFrame, a PyTorch or Hugging Face
        dataset, or a function or iterable that yields ``(image, label)``.
    format
        The format's name, where detection cannot tell.
    splits
        The splits to keep. By catalog name only their files are downloaded, which is also
        how to ask for SVHN's ``extra``.
    value_range
        The values to show as black and white, in images that are not uint8.
    **options
        Options of the format, such as ``labels``, ``classes`` or ``encoding``, and
        fsspec's ``storage_options``.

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
    >>> import numpy as np
    >>> dl.load(np.zeros((3, 8, 8), np.uint8), labels=["cat", "dog", "cat"]).classes
    ('cat', 'dog')
    """
    wanted = None if splits is None else _split_names(splits)
    if isinstance(source, str | os.PathLike):
        try:
            dataset = _load_named(source, format, wanted, dict(options))
        except OSError as error:
            raise DatasetError(f"{error.filename or source}: {error.strerror or error}.") from error
        given = {"format": format, "splits": wanted, "value_range": value_range}
        arguments = {name: value for name, value in given.items() if value} | options
        arguments.pop("storage_options", None)  # which may hold keys, and recipes are shown
        dataset.about = replace(dataset.about, recipe=Recipe(_as_text(source), arguments))
    elif isinstance(source, Dataset):
        dataset = _call(lambda: source, "A Dataset", options)
    else:
        dataset = _load_object(source, options)
    if value_range is not None:
        dataset = copy.copy(dataset)
        dataset.image_source = copy.copy(dataset.image_source)
        dataset.image_source.display_range = checked_range(value_range)
        notes = tuple(note for note in dataset.about.notes if "value_range=" not in note)
        dataset.about = replace(dataset.about, notes=notes)
    dataset = dataset.split(*wanted) if wanted else dataset
    return dataset if isinstance(source, Dataset) else dataset.renumbered()


def _load_object(source: Any, options: dict[str, Any]) -> Dataset:
    from dataloupe_loaders import memory

    ledger = Ledger()
    is_generator = isinstance(source, captchas.Generator) and not is_array(source)
    if is_generator and memory.needs_no_arguments(source.get):
        dataset = _call(captchas.draw, "A generator", options, source, ledger)
        return _with_account(dataset, "generator", ledger)
    dataset = _call(memory.read, "Data in memory", options, source, ledger)
    return _with_account(dataset, "memory", ledger)


def _as_text(source: str | os.PathLike[str]) -> str:
    """Spell a source so that it loads the same again: Path("mnist") is not the catalog's."""
    text = os.fspath(source)
    return f"./{text}" if not isinstance(source, str) and find_entry(text) else text


def _load_named(
    source: str | os.PathLike[str],
    format: str | None,
    splits: list[str] | None,
    options: dict[str, Any],
) -> Dataset:
    if isinstance(source, str) and source.lower().startswith(("http://", "https://")):
        from dataloupe_loaders.download import fetch_url

        return _read(open_source(fetch_url(source, options.pop("sha256", None))), format, options)
    if isinstance(source, str) and protocol_of(source) == "file":
        from urllib.request import url2pathname

        source = Path(url2pathname(source[len("file://") :]))
    if isinstance(source, str) and protocol_of(source):
        return _load_remote(source, format, options)
    if isinstance(source, str) and (entry := _catalog_entry(source)):
        if format not in (None, entry.format):
            raise DatasetError(f"{entry.name} has the format {entry.format}, not {format}.")
        return _load_entry(entry, splits, options)
    path = Path(source).expanduser()
    if not os.fspath(source) or not path.exists():
        raise _not_found(os.fspath(source))
    return _read(open_source(Path(os.path.abspath(path))), format, options)  # noqa: PTH100


def _load_remote(url: str, format: str | None, options: dict[str, Any]) -> Dataset:
    remote = open_remote(url, options.pop("storage_options", None))
    if not (remote.is_single and remote.names):
        return _read(remote, format, options)
    [name] = remote.names
    is_table = name.lower().endswith(SUFFIXES)
    if is_table and not (format := format or next(iter(formats.detect(remote)), None)):
        return _read(remote.surroundings(depth=None), "folder", {"manifest": name} | options)
    return _read(open_archive(remote.remote_file(name)) or remote, format, options)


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
    with damage_reported(str(source.path)):
        source = _with_archives(source)
        name = format or formats.choose(source)
        ledger = Ledger(listing=source.listing)
        options = saved_options(source, ledger) | options
        dataset = _call(formats.find(name).read, f"The {name} format", options, source, ledger)
    if name != formats.FALLBACK:
        _note_unread_images(source, name, ledger)
    here, url = (source.path, None) if isinstance(source.path, Path) else (None, str(source.path))
    dataset.about = replace(dataset.about, location=here, url=url)
    return as_saved(_with_account(dataset, name, ledger))


def _note_unread_images(source: Source, format: str, ledger: Ledger) -> None:
    if left := set(source.image_names) - ledger.used - ledger.ignored.keys():
        ledger.note(
            f"Read as {format}, which leaves out the image files beside it ({len(left):,}). "
            f'Pass format="{formats.FALLBACK}" to see those.'
        )


def _with_archives(source: Source) -> Source:
    """Look into the archives in a folder, unless its data lies unpacked beside them."""
    archives = source.ending_in(*ARCHIVE_SUFFIXES)
    if not archives or source.is_single:
        return source
    if set(formats.detect(source)) - {formats.FALLBACK} or source.is_of_image_files:
        return source
    return Mounted(source, archives)


def _with_account(dataset: Dataset, format: str, ledger: Ledger) -> Dataset:
    skipped = ledger.listing.skipped if ledger.listing else []
    problems = (
        Problem(as_unicode(each.path), as_unicode(each.reason))
        for each in (*skipped, *ledger.problems)
    )
    dataset.about = replace(
        dataset.about,
        format=format,
        defines_indices=ledger.defines_indices is not False and bool(dataset.classes),
        account=ledger.account(),
        notes=tuple(dict.fromkeys(map(as_unicode, ledger.notes))),
        problems=tuple(dict.fromkeys(problems)),
    )
    return dataset


def _call(
    reader: Callable[..., Dataset], subject: str, options: dict[str, Any], *arguments: object
) -> Dataset:
    known = []
    for each in inspect.signature(reader).parameters.values():
        if each.kind is each.KEYWORD_ONLY:
            known.append(each.name)
        elif each.kind is each.VAR_KEYWORD:  # annotated as Unpack[a TypedDict]
            known += [name for group in get_args(each.annotation) for name in group.__annotations__]
    if unknown := [name for name in options if name not in known]:
        offer = ", ".join(sorted(["splits", *known]))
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
