"""A review as JSON Lines: a line for each sample in order of id, so that git shows what changed."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from dataloupe.reviewing.replay import Key
from dataloupe.reviewing.store import Decision
from dataloupe.reviewing.verdicts import Verdict
from dataloupe_loaders.errors import DatasetError

_MARK, _VERSION = "dataloupe_review", 1
_FLAGS = {"confirmed": "confirm", "excluded": "exclude"}


def dumps(verdicts: Mapping[Key, Verdict], views: Mapping[str, str]) -> bytes:
    records: list[dict[str, Any]] = [{_MARK: _VERSION, "views": views}]
    for (sample, content), verdict in sorted(verdicts.items(), key=lambda item: item[0]):
        label = {"label": json.loads(verdict.label)} if verdict.label else {}
        flags = {state: True for state in verdict.states if state in _FLAGS}
        tags = {"tags": sorted(verdict.tags)} if verdict.tags else {}
        records.append({"id": sample, **label, **flags, **tags, "content": content})
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def is_review(path: Path) -> bool:
    with path.open("rb") as file:
        return _MARK.encode() in file.read(512)


def loads(
    where: str, data: bytes, as_label: Callable[[Any], Any]
) -> tuple[list[Decision], dict[str, str]]:
    """Return a file's decisions and views. as_label checks each label and spells it."""
    by_key: dict[Key, list[Decision]] = {}
    views = None
    for number, line in enumerate(data.splitlines(), start=1):
        try:
            if line.startswith(b"<<<<<<<"):
                raise ValueError("a merge conflict is not resolved")
            if not line.strip():
                continue
            record = json.loads(line)
            if views is None:
                views = _views(where, record)
                continue
            own = _decisions(record, as_label)
            if by_key.setdefault((record["id"], record["content"]), own) != own:
                raise ValueError(f"an earlier line says otherwise of {record['id']}")
        except KeyError as error:
            message = f"{where}, line {number}: a review's line needs the key {error}."
            raise DatasetError(message) from error
        except (AttributeError, RecursionError, TypeError, ValueError) as error:
            raise DatasetError(f"{where}, line {number}: {error}.") from error
    if views is None:
        raise DatasetError(f"{where}: the file is empty.")
    return [decision for own in by_key.values() for decision in own], views


def _views(where: str, header: dict[str, Any]) -> dict[str, str]:
    if header[_MARK] > _VERSION:
        raise DatasetError(f"{where} was written by a newer dataloupe. Upgrade to open it.")
    return {str(name): str(search) for name, search in header.get("views", {}).items()}


def _decisions(record: dict[str, Any], as_label: Callable[[Any], Any]) -> list[Decision]:
    label, tags = record.get("label"), record.get("tags", [])
    names = label if isinstance(label, list) else [] if label is None else [label]
    texts = [record["id"], record["content"], *tags, *names]
    if not isinstance(tags, list) or not all(isinstance(each, str) and each for each in texts):
        raise TypeError("ids, labels and tags must be text")
    "".join(texts).encode()  # JSON can spell halves of characters, which SQLite refuses
    if unknown := record.keys() - {"id", "content", "label", "tags", *_FLAGS}:
        raise ValueError(f"unknown key {min(unknown)}")
    if not all(isinstance(record.get(state, False), bool) for state in _FLAGS):
        raise TypeError("confirmed and excluded must be true or false")
    pairs = [("label", json.dumps(as_label(label)))] if "label" in record else []
    pairs += [(kind, "") for state, kind in _FLAGS.items() if record.get(state)]
    if record.get("excluded") is False:
        pairs.append(("include", ""))
    pairs += [("tag", tag) for tag in tags]
    return [(record["id"], record["content"], kind, value) for kind, value in pairs]
