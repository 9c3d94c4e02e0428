"""File formats. Each is a module with `detect` and `read`, registered as an entry point."""

from functools import cache
from importlib.metadata import EntryPoints, entry_points
from typing import Any, Protocol, cast

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError, explain_content
from dataloupe_loaders.sources import Source
from dataloupe_loaders.wording import abridged

FALLBACK = "folder"
# Stray files of these kinds turn up beside all formats, so each yields to those before it.
_YIELDING = ("arrays", "pixel-csv", "manifest", FALLBACK)


class Format(Protocol):
    def detect(self, source: Source) -> bool:
        """Say whether source is meant to hold this format, without parsing it."""

    def read(self, source: Source, ledger: Ledger, **options: Any) -> Dataset:
        """Index the samples, and tell ledger which files were used. Options are keyword-only."""


def names() -> list[str]:
    return sorted(_registered().names)


def find(name: str) -> Format:
    if name not in _registered().names:
        raise DatasetError(f"No format {name!r}. The formats are {', '.join(names())}.")
    return cast(Format, _registered()[name].load())


def detect(source: Source) -> list[str]:
    """Return the formats that claim source."""
    claims = [name for name in names() if find(name).detect(source)]
    firm = [name for name in claims if name not in _YIELDING]
    return firm or [name for name in _YIELDING if name in claims][:1]


def choose(source: Source) -> str:
    claims = detect(source)
    if len(claims) > 1:
        raise DatasetError(
            f"{source.path} holds several datasets ({', '.join(claims)}). Open the folder of "
            f'one, or choose with format="{claims[0]}".'
        )
    if not claims:
        raise _unrecognised(source)
    return claims[0]


def _unrecognised(source: Source) -> DatasetError:
    if len(source.names) == 1 and (cause := explain_content(source.read(source.names[0], 512))):
        return DatasetError(f"{source.describe(source.names[0])}: {cause}")
    content = f"It holds {abridged(source.names, 5)}." if source.names else "It is empty."
    return DatasetError(
        f"{source.path}: no images found, and no other format ({', '.join(names())}) matches. "
        f"{content}"
    )


@cache
def _registered() -> EntryPoints:
    return entry_points(group="dataloupe.formats")
