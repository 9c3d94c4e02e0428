"""Names taken apart into words, and lists and counts put into words."""

import re
from collections.abc import Iterable
from itertools import islice

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")


def words(name: str) -> list[str]:
    """Split a name at punctuation, digits and capitals.

    >>> words("trainLabels_2017.CSV")
    ['train', 'labels', '2017', 'csv']
    """
    return [word.lower() for word in _WORD.findall(name)]


def squashed(name: str) -> str:
    """Return what "File Name", "file_name" and "filename" have in common."""
    return "".join(words(name))


def plural(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def abridged(names: Iterable[object], most: int = 10) -> str:
    first = [str(name) for name in islice(names, most + 1)]
    return ", ".join([*first[:most], "…"] if len(first) > most else first)


def printable(text: str) -> str:
    """Spell out control characters, so that a file name cannot drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def as_unicode(name: str) -> str:
    """Spell out the bytes of a file name that is not valid UTF-8."""
    if name.isascii():
        return name
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
