"""What to show, as an immutable value that round-trips through a URL."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

Pairs = list[tuple[str, str]]

UNLABELLED = ""
"""The filter value that stands for a missing one."""

# The URL's other keys, the last three being Panel's, Bokeh's and link trackers'. A column with
# such a name is written with the prefix.
_RESERVED = re.compile(
    "q|sort|shuffle|like|colour|sample|tab|size|captions|dataset|token|theme|bokeh-.*|utm_.*"
)
_PREFIX = "field."


@dataclass(frozen=True)
class Query:
    """Selects and orders samples.

    A sample matches if, for every filtered column, it has one of the values. A value for a
    numeric column may be a range such as ``"0.2..0.4"``, which includes its start but not its end.

    Attributes
    ----------
    search
        Text that an id, label or other field must contain, in any letter case.
    sort
        A column to sort by, with a leading ``-`` for descending order.
    shuffle
        A seed. With `sort`, it shuffles the samples that tie.
    like
        The id of a sample. The others are then ordered by their likeness to it, and not by `sort`.

    Examples
    --------
    >>> import dataloupe as dl
    >>> dl.Query(sort="-label").where(split="test", label=["cat", "dog"]).to_pairs()
    [('split', 'test'), ('label', 'cat'), ('label', 'dog'), ('sort', '-label')]
    """

    filters: tuple[tuple[str, tuple[str, ...]], ...] = ()
    search: str = ""
    sort: str | None = None
    shuffle: int | None = None
    like: str | None = None

    @property
    def sort_column(self) -> str | None:
        return self.sort and self.sort.removeprefix("-")

    @property
    def is_ordered(self) -> bool:
        return (self.sort, self.shuffle, self.like) != (None, None, None)

    def values(self, column: str) -> tuple[str, ...]:
        return dict(self.filters).get(column, ())

    def where(self, filters: Mapping[str, Any] | None = None, /, **by_name: Any) -> Self:
        """Return this query with the given columns' values replaced. No values drops a filter."""
        changes = {
            column: _texts(values) for column, values in {**(filters or {}), **by_name}.items()
        }
        merged = dict(self.filters) | changes
        return replace(self, filters=tuple(item for item in merged.items() if item[1]))

    def toggled(self, column: str, value: str, *, keep_others: bool) -> Self:
        """Return the query after a click on a value."""
        current = self.values(column)
        if value in current and (keep_others or len(current) == 1):
            return self.where({column: [other for other in current if other != value]})
        return self.where({column: [*current, value] if keep_others else value})

    def sorted_by(self, sort: str | None) -> Self:
        return replace(self, sort=sort, like=None)

    def unfiltered(self) -> Self:
        return replace(self, filters=(), search="")

    def to_pairs(self) -> Pairs:
        pairs = [(_key(column), value) for column, values in self.filters for value in values]
        settings = {
            "q": self.search or None,
            "sort": self.sort,
            "shuffle": self.shuffle,
            "like": self.like,
        }
        return pairs + [(key, str(value)) for key, value in settings.items() if value is not None]

    @classmethod
    def from_pairs(cls, pairs: Pairs) -> Self:
        filters: dict[str, list[str]] = {}
        for key, value in pairs:
            if not _RESERVED.fullmatch(key):
                filters.setdefault(key.removeprefix(_PREFIX), []).append(value)
        last = dict(pairs)
        seed = whole_number(last.get("shuffle", ""))
        sort, like = (last.get(key) or None for key in ("sort", "like"))
        return cls((), last.get("q", ""), sort, seed, like).where(filters)


def whole_number(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) <= 20 else None


def _key(column: str) -> str:
    return _PREFIX + column if _RESERVED.fullmatch(column) or column.startswith(_PREFIX) else column


def _texts(values: Any) -> tuple[str, ...]:
    many = isinstance(values, Iterable) and not isinstance(values, str)
    texts = (
        UNLABELLED if value is None else str(value) for value in (values if many else [values])
    )
    return tuple(dict.fromkeys(texts))
