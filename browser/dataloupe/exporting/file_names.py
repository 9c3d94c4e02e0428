"""Names for saved files and folders that every system takes and tells apart."""

import re
import unicodedata

_UNSAFE = re.compile(
    r"""
    [%/\\<>:"|?*\x00-\x1f]
    | ^[. _]                                        # readers skip what looks hidden
    | [. ]$                                         # Windows drops these
    | ^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).     # and keeps these for devices
    """,
    re.IGNORECASE | re.VERBOSE,
)
_LONGEST_BYTES = 180


class FileNames:
    """Hands out the names within one folder. One that is taken gets a number, as in cat~2."""

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}

    def take(self, name: str, suffix: str = "") -> str:
        escaped = _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", name)
        stem = escaped.encode()[:_LONGEST_BYTES].decode(errors="ignore").rstrip(". ")
        chosen = wanted = stem + suffix
        while _folded(chosen) in self._counts:
            self._counts[_folded(wanted)] += 1
            chosen = f"{stem}~{self._counts[_folded(wanted)]}{suffix}"
        self._counts[_folded(chosen)] = 1
        return chosen


def _folded(name: str) -> str:
    """macOS ignores not only case, but also whether an accent is a character of its own."""
    return unicodedata.normalize("NFD", name).casefold()
