"""The datasets that load by name. Their facts are in catalog.toml."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Any

from dataloupe_loaders.about import Credit
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.home import downloads_folder


@dataclass(frozen=True)
class RemoteFile:
    name: str
    size: int
    sha256: str
    split: str | None = None
    """The one split that the file holds, if it does not hold them all."""
    on_request: bool = False


@dataclass(frozen=True)
class Entry:
    name: str
    credit: Credit
    samples: int
    format: str
    folder: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    mirrors: Sequence[str] = ()
    files: Sequence[RemoteFile] = ()

    @property
    def download_bytes(self) -> int:
        return sum(file.size for file in self.files_for(None))

    @property
    def own_copy(self) -> Path | None:
        """The user's folder that stands in for the download."""
        folder = os.environ.get("MNIST_DIR") if self.name == "mnist" else None
        return Path(folder).expanduser().absolute() if folder else None

    @property
    def is_local(self) -> bool:
        """Whether it opens without a download."""
        return bool(self.own_copy) or all(self.path(f).is_file() for f in self.files_for(None))

    def files_for(self, splits: Sequence[str] | None) -> list[RemoteFile]:
        if splits is None:
            return [file for file in self.files if not file.on_request]
        known = list(dict.fromkeys(file.split for file in self.files if file.split))
        if known and (unknown := [split for split in splits if split not in known]):
            raise DatasetError(f"No split {unknown[0]!r}. The splits are {', '.join(known)}.")
        return [file for file in self.files if file.split in (None, *splits)]

    def path(self, file: RemoteFile) -> Path:
        return downloads_folder() / self.folder / file.name

    def urls(self, file: RemoteFile) -> list[str]:
        own = os.environ.get("DATALOUPE_MIRROR")
        mirrors = [f"{own.rstrip('/')}/{self.folder}/"] if own else self.mirrors
        return [mirror + file.name for mirror in mirrors]


@cache
def catalog() -> dict[str, Entry]:
    """Return the built-in datasets by name.

    Examples
    --------
    >>> import dataloupe as dl
    >>> dl.catalog()["mnist"].credit.licence
    'CC BY-SA 3.0'
    """
    facts = tomllib.loads(Path(__file__).with_name("catalog.toml").read_text(encoding="utf-8"))
    return {name: _entry(name, facts.get(own.get("base"), {}) | own) for name, own in facts.items()}


def find_entry(name: str) -> Entry | None:
    """Look a name up as people type it: CIFAR-10, fashion_mnist."""
    return next((e for e in catalog().values() if _squashed(e.name) == _squashed(name)), None)


def _squashed(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "")


def _entry(name: str, facts: dict[str, Any]) -> Entry:
    facts.pop("base", None)
    credit = Credit(**{each.name: facts.pop(each.name) for each in fields(Credit)})
    files = [RemoteFile(**file) for file in facts.pop("files", [])]
    return Entry(name, credit, files=files, **facts)
