"""WebDataset: tar shards in which an image's label and fields are small files of the same name."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from typing import Any, Unpack

import pandas as pd

from dataloupe_loaders.about import Credit
from dataloupe_loaders.account import Ledger
from dataloupe_loaders.archives import Tar
from dataloupe_loaders.assembly import Part, assemble_tables
from dataloupe_loaders.columns import TableOptions, image_column
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.formats.annotated import find_annotations
from dataloupe_loaders.formats.folder_layout import is_container
from dataloupe_loaders.lazy_images import FileImages
from dataloupe_loaders.progress import reporting
from dataloupe_loaders.sources import Source, is_image_name
from dataloupe_loaders.splits import NO_SPLIT, split_of_path
from dataloupe_loaders.tables import file_ids
from dataloupe_loaders.wording import as_unicode

_CLASS_SUFFIXES = ("cls", "class", "cls2", "index", "label")
_SIDECARS = (*_CLASS_SUFFIXES, "txt", "json")
_LARGEST_SIDECAR_BYTES = 2**22
Samples = dict[str, dict[str, str]]
"""Each sample's files by extension, under the path that they share."""


def detect(source: Source) -> bool:
    """Say whether most of source's images have files of their own name with labels or fields."""
    kinds = Counter(name.rpartition(".")[2].lower() for name in source.other_names)
    # A sample may have a mask beside its image, and some may lack a label.
    enough = max(1, len(source.image_names) / 4)
    if not source.image_names or sum(kinds[each] for each in _SIDECARS) < enough:
        return False
    if sum(kinds[each] for each in _CLASS_SUFFIXES) >= enough:
        return True
    # Captions and annotations also lie beside the images of ordinary folders.
    inner = {name.rpartition(".tar/")[2].rpartition("/")[0] for name in source.image_names}
    is_flat = len(inner) == 1 or all(
        split_of_path(each) or is_container(each) or each.isdecimal() for each in inner
    )
    is_tar = isinstance(source, Tar) or all(".tar" in name for name in source.image_names[:100])
    if not (is_tar and is_flat):
        return False
    described = [not files.keys().isdisjoint(_SIDECARS) for files in _samples(source).values()]
    return 2 * sum(described) > len(described) and not find_annotations(source)


def read(source: Source, ledger: Ledger, **options: Unpack[TableOptions]) -> Dataset:
    """Read the labels and fields. Images stay in their shards until they are shown."""
    samples = _samples(source)
    endings = Counter(
        e for files in samples.values() for e, name in files.items() if is_image_name(name)
    )
    if not endings:
        raise DatasetError(f"{source.path}: no images found.")
    # a.jpg and b.png are the same thing in two formats, but a.mask.png is another.
    kinds = Counter(ending.rpartition(".")[0] or "image" for ending in endings.elements())
    kind = image_column([*dict(kinds.most_common())], options.get("images"), ledger)
    chosen = {}
    for files in samples.values():
        own = [e for e in files if e in endings and (e.rpartition(".")[0] or "image") == kind]
        if own:
            chosen[files[max(own, key=endings.__getitem__)]] = files
        else:
            ledger.problem(as_unicode(min(files.values())), f"its sample has no {kind}")
    ledger.ignore(source.names, "not a sample's image, label, text or JSON")
    ledger.used.update(chosen)
    ledger.layout.append("WebDataset samples")

    table = pd.DataFrame(_records(source, chosen, ledger), dtype=object).infer_objects()
    split_in_folder = cache(split_of_path)
    split = split_of_path(source.path.name) if isinstance(source, Tar) else None
    if "split" not in table:
        table["split"] = [split_in_folder(name.rpartition("/")[0]) for name in chosen]
    names = list(chosen)
    part = Part(FileImages(source, names), table, split or NO_SPLIT, file_ids(names))
    return assemble_tables([part], Credit(source.path.name), ledger, options)


def _first_dot(name: str) -> tuple[str, str]:
    dot = name.find(".", name.rfind("/") + 1)
    return (name[:dot], name[dot + 1 :].lower()) if dot >= 0 else (name, "")


def _last_dot(name: str) -> tuple[str, str]:
    key, _, ending = name.rpartition(".")
    return key, ending.lower()


def _samples(source: Source) -> Samples:
    """Group files as WebDataset does, unless the keys have dots of their own."""
    others = {_last_dot(name)[0] for name in source.other_names[:1000]}
    images = {_last_dot(name)[0] for name in source.image_names[:1000]}
    has_dotted_keys = any("." in key.rpartition("/")[2] for key in others & images)
    split = _last_dot if has_dotted_keys else _first_dot
    samples: Samples = defaultdict(dict)
    for name in source.names:
        key, ending = split(name)
        samples[key][ending] = name
    return {key: files for key, files in samples.items() if any(map(is_image_name, files.values()))}


def _records(source: Source, chosen: Samples, ledger: Ledger) -> Iterator[dict[str, Any]]:
    with ExitStack() as stack, reporting("Reading labels", len(chosen), " samples") as report:
        shard: Any = None

        def read_small(name: str) -> bytes:
            nonlocal shard
            span = source.span(name)
            if span is None or span.size > _LARGEST_SIDECAR_BYTES:
                return source.read(name, refuse_over=_LARGEST_SIDECAR_BYTES)
            if shard is None or shard.name != str(span.path):
                stack.close()
                shard = stack.enter_context(span.path.open("rb"))
            shard.seek(span.offset)
            return bytes(shard.read(span.size))

        for done, files in enumerate(chosen.values(), start=1):
            record: dict[str, Any] = {}
            for ending, name in files.items():
                if ending.rpartition(".")[2] in _SIDECARS:
                    try:
                        record |= _parse(ending, read_small(name).decode("utf-8-sig").strip())
                        ledger.used.add(name)
                    except (ValueError, RecursionError, DatasetError) as error:
                        ledger.problem(as_unicode(name), f"it cannot be read: {error}")
            yield record
            report(done)


def _parse(ending: str, text: str) -> dict[str, Any]:
    stem, _, kind = ending.rpartition(".")
    if kind == "json":
        value = json.loads(text)
        return value if isinstance(value, dict) else {stem or "json": value}
    if kind == "txt":
        return {stem or "text": text or None}
    return {stem or "cls": int(text) if text.removeprefix("-").isdecimal() else text or None}
