"""The names that splits go by."""

import re

from dataloupe_loaders.wording import words

NO_SPLIT = "all"
SPLIT_NAMES = ("train", "training", "val", "valid", "validation", "dev", "test", "testing", "extra")
_SYNONYMS = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}
_JOINED = re.compile(
    r"(train|val|test)(?:set|data|images|imgs|labels|list|x|y)|[xy](train|val|test)"
)


def split_order(name: str) -> tuple[int, str]:
    """Sort key that puts training before validation before test."""
    return (SPLIT_NAMES.index(name) if name in SPLIT_NAMES else len(SPLIT_NAMES)), name


def split_in(name: str) -> str | None:
    """Return the one split that a name mentions.

    >>> [split_in(name) for name in ("x_train", "valLabels.csv", "train_val.txt", "contest")]
    ['train', 'val', None, None]
    """
    found = {split for word in words(name) if (split := _as_split(word))}
    return found.pop() if len(found) == 1 else None


def split_of_path(path: str) -> str | None:
    """Return the split that a file's name mentions, or else that of its nearest such folder."""
    *folders, name = path.split("/")
    return split_in(name) or next(filter(None, map(split_in, reversed(folders))), None)


def shard_split(path: str) -> str:
    """Return the split of a shard, which Hugging Face names as in unlabeled-00000-of-00002."""
    named = re.fullmatch(r"(\w+)-\d{5}-of-\d{5}\b.*", path.rpartition("/")[2])
    own = named[1].lower() if named and named[1] not in ("data", "part") else None
    return own or split_of_path(path) or NO_SPLIT


def same_split(one: str, other: str) -> bool:
    return _SYNONYMS.get(one, one) == _SYNONYMS.get(other, other)


def _as_split(word: str) -> str | None:
    joined = _JOINED.fullmatch(word)
    return word if word in SPLIT_NAMES else joined and (joined[1] or joined[2])
