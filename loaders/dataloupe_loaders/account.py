"""What became of a source's files, so that nothing is dropped or guessed in silence."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from dataloupe_loaders.archives import ARCHIVE_SUFFIXES
from dataloupe_loaders.errors import Problem
from dataloupe_loaders.sources import Listing, is_image_name
from dataloupe_loaders.wording import as_unicode

_UNSUPPORTED = (
    *(".svg", ".psd", ".eps", ".ico", ".tga", ".exr", ".hdr", ".jxl", ".dcm", ".nii", ".nii.gz"),
    *(".dng", ".cr2", ".cr3", ".nef", ".arw", ".raw"),
)


@dataclass(frozen=True)
class Account:
    """Every file that was seen is either indexed or ignored."""

    layout: str = ""
    """How the source was read, in words."""
    indexed: int | None = None
    """Files that gave samples or labels. None if the source is not made of files."""
    ignored: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The paths of the other files, by reason."""
    unlisted: tuple[str, ...] = ()
    """Indexed images that the manifests have no row for."""

    @property
    def ignored_count(self) -> int:
        return sum(map(len, self.ignored.values()))

    @property
    def seen(self) -> int:
        return (self.indexed or 0) + self.ignored_count


@dataclass
class Ledger:
    """What a reader writes down as it goes."""

    layout: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    used: set[str] = field(default_factory=set)
    ignored: dict[str, str] = field(default_factory=dict)
    """Reasons by path. A file that is neither here nor used gets a general one."""
    unlisted: list[str] = field(default_factory=list)
    defines_indices: bool | None = None
    """Whether the source numbers its classes. The first reader to know says."""
    listing: Listing | None = None
    """The files that were seen, if the source is made of files."""

    def note(self, text: str) -> None:
        """Record a guess, which should name the option that overrides it."""
        if text not in self.notes:
            self.notes.append(text)

    def problem(self, path: str, reason: str) -> None:
        self.problems.append(Problem(path, reason))

    def ignore(self, paths: Iterable[str], reason: str) -> None:
        self.ignored.update(dict.fromkeys(paths, reason))

    def account(self) -> Account:
        layout, listing = "; ".join(self.layout), self.listing
        if listing is None:
            return Account(layout)
        ignored = defaultdict(list)
        if len(self.used) != len(listing.names):
            for name in listing.names:
                if name not in self.used:
                    ignored[self.ignored.get(name) or _general_reason(name)].append(name)
        for skipped in listing.skipped:
            ignored[skipped.reason].append(skipped.path)
        ignored["hidden, or left by a tool"] = sorted(listing.hidden)
        groups = {
            reason: tuple(map(as_unicode, paths)) for reason, paths in ignored.items() if paths
        }
        return Account(layout, len(self.used), groups, tuple(self.unlisted))


def _general_reason(name: str) -> str:
    if is_image_name(name):
        return "an image file beside the data that was read"
    if name.lower().endswith(_UNSUPPORTED):
        return "a kind of image that cannot be decoded"
    if name.lower().endswith(ARCHIVE_SUFFIXES):
        return "an archive beside the data that was read"
    return "not an image by its name"
