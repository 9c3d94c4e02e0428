"""Detection and segmentation sets, of which only the images and their splits are read."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from dataloupe_loaders.formats.filename_labels import stem
from dataloupe_loaders.sources import Source
from dataloupe_loaders.splits import SPLIT_NAMES, split_in
from dataloupe_loaders.wording import words

_MOST_SNIFFED = 8
_YOLO_LINE = re.compile(rb"\s*\d+([ \t]+[\d.eE+-]+){4,}\s*$", re.MULTILINE)
_COCO_KEY = re.compile(rb'"(images|annotations)"\s*:\s*\[\s*(\]|\{[^{}]*?"(file_name|image_id)")')
_VOC_TAG = re.compile(rb"<annotation")
_PICTURES = {"images", "image", "img", "imgs", "jpeg", "jpg", "photos", "rgb"}
_MASKS = {
    *("masks", "mask", "labels", "annotations"),
    *("segmentation", "segmentations", "gt", "trimaps"),
}
_QUALIFIERS = {*SPLIT_NAMES, "class", "object", "aug", "png", "set", "zip", "tar", "gz", "tgz"}


@dataclass(frozen=True)
class Annotations:
    kind: str
    names: list[str]
    split_lists: list[str]
    """The files that say which images are in which split."""


def find_annotations(source: Source) -> Annotations | None:
    texts, xmls = source.ending_in(".txt"), source.ending_in(".xml")
    lists = _split_lists(source, texts)
    stems = {stem(name) for name in source.image_names} if texts or xmls else set()
    own = [name for name in xmls if stem(name) in stems]
    if own and _any_start(source, own, _VOC_TAG):
        main = [name for name in lists if "/main/" in f"/{name.lower()}"]
        return Annotations("VOC", own, main or lists)
    own = [name for name in texts if stem(name) in stems]
    if own and _any_start(source, own, _YOLO_LINE, or_all_empty=True):
        return Annotations("YOLO", own, lists)
    jsons = source.ending_in(".json")
    coco = [name for name in jsons[: 4 * _MOST_SNIFFED] if _any_start(source, [name], _COCO_KEY)]
    by_split = {split_in(name.rpartition("/")[2]): name for name in reversed(coco)}
    lists = [name for split, name in by_split.items() if split]
    return Annotations("COCO", coco, lists) if coco else None


def _split_lists(source: Source, texts: list[str]) -> list[str]:
    splits = {name: stem(name).lower().removeprefix("autosplit_") for name in texts}
    wanted = {*SPLIT_NAMES, *([] if "train" in splits.values() else ["trainval"])}
    return [name for name, split in splits.items() if split in wanted and source.size(name)]


def mask_folders(folders: Iterable[str]) -> tuple[str, ...]:
    """Return the folders, each with its slash, that are named for masks and lie beside images."""
    children = defaultdict(set)
    for parts in (folder.split("/") for folder in folders):
        for depth, name in enumerate(parts):
            children["".join(f"{part}/" for part in parts[:depth])].add(name)
    return tuple(
        f"{parent}{name}/"
        for parent, names in children.items()
        for name in names
        if _is_named(name, _MASKS) and _has_pictures(name, names)
    )


def _has_pictures(masks: str, siblings: set[str]) -> bool:
    """Say whether there is an images folder, or train beside train_labels."""
    bare = masks.rpartition("_")[0]
    is_beside_split = bare in siblings and bool(split_in(bare))
    return is_beside_split or any(_is_named(name, _PICTURES) for name in siblings)


def _is_named(folder: str, kind: set[str]) -> bool:
    own = {word for word in words(folder) if not word.isdecimal()} - _QUALIFIERS
    return bool(own) and own <= kind


def _any_start(
    source: Source, names: list[str], pattern: re.Pattern[bytes], *, or_all_empty: bool = False
) -> bool:
    heads = [source.read(name, 2**16) for name in names[:: max(1, len(names) // _MOST_SNIFFED)]]
    return any(map(pattern.search, heads)) or (or_all_empty and not any(heads))
