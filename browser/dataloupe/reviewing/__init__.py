"""Decisions about samples, which are kept apart from the dataset until they are applied."""

import copy
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qsl, urlencode

import numpy as np
import pandas as pd

from dataloupe.files import write_atomically
from dataloupe.predicting.scoring import has_predictions, scored
from dataloupe.query import Query
from dataloupe.reviewing import exchange
from dataloupe.reviewing.content import place_of
from dataloupe.reviewing.replay import Replay
from dataloupe.reviewing.store import Store
from dataloupe.reviewing.verdicts import Standing, Step, marked
from dataloupe_loaders.dataset import Dataset, Selector
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.labels import spelled
from dataloupe_loaders.loading import Loadable, load
from dataloupe_loaders.wording import plural

Samples = int | str | Selector | Dataset

MAX_NAME = 200
MAX_TEXT = 10_000


class Review:
    """The decisions about one dataset. Each is on disk by the time its method returns.

    Samples are given by id, position or mask, or as a subset. Methods return how many there were.
    """

    def __init__(self, dataset: Dataset, name: str | None = None) -> None:
        self.dataset = dataset
        self._store = Store(f"named {name}", None) if name else Store(*place_of(dataset))
        self._replay = Replay(dataset, self._store)
        self._done: list[tuple[int, str]] = []
        self._undone: list[tuple[int, str]] = []
        self._store.follow_move(lambda probes: len(self._replay.located(probes)))

    def tag(self, samples: Samples, name: str) -> int:
        return self._decide(samples, "tag", _name(name), f"Tagged {{}} {name}")

    def untag(self, samples: Samples, name: str) -> int:
        return self._decide(samples, "untag", _name(name), f"Untagged {{}} {name}")

    def relabel(self, samples: Samples, label: str | Sequence[str] | None) -> int:
        """Give a class by its name, which may be new; text; a list of classes; or None."""
        value = self._as_label(label)
        shown = ", ".join(value) if isinstance(value, list) else value or "unlabelled"
        return self._decide(samples, "label", json.dumps(value), f"Relabelled {{}} as {shown}")

    def confirm(self, samples: Samples) -> int:
        """Record that samples were looked at and are right."""
        return self._decide(samples, "confirm", "", "Confirmed {}")

    def exclude(self, samples: Samples) -> int:
        return self._decide(samples, "exclude", "", "Excluded {}")

    def include(self, samples: Samples) -> int:
        return self._decide(samples, "include", "", "Included {} again")

    def reset(self, samples: Samples) -> int:
        """Drop every decision about samples."""
        return self._decide(samples, "reset", "", "Reset {}")

    def undo(self) -> str | None:
        """Take back this object's last action, never another tab's or process's, and name it."""
        return self._shift(self._done, self._undone, is_undone=True)

    def redo(self) -> str | None:
        return self._shift(self._undone, self._done, is_undone=False)

    @property
    def history(self) -> tuple[str | None, str | None]:
        """The actions that `undo` and `redo` would concern."""
        return self._done[-1][1] if self._done else None, self._undone[-1][
            1
        ] if self._undone else None

    def apply(self) -> Dataset:
        """Return the dataset with the new labels and the tags, and without the excluded samples."""
        standing = self.standing()
        applied = marked(self.dataset, standing, with_states=False)[standing.is_kept]
        return scored(applied) if has_predictions(applied) else applied

    @property
    def table(self) -> pd.DataFrame:
        """The rows of the samples that have decisions, including the excluded ones."""
        standing = self.standing()
        return marked(self.dataset, standing).table.take(standing.decided)

    @property
    def unmatched(self) -> list[str]:
        """The ids with decisions whose image is gone or has changed. The decisions are kept."""
        return sorted(sample for sample, _ in self._replay.absent())

    @property
    def views(self) -> dict[str, Query]:
        saved = self._store.views().items()
        return {
            name: Query.from_pairs(parse_qsl(search, keep_blank_values=True))
            for name, search in saved
        }

    def save_view(self, name: str, query: Query | None) -> None:
        """Keep a query under a name, or with None forget it."""
        self._store.set_view(_name(name), None if query is None else urlencode(query.to_pairs()))

    def export_decisions(self, path: str | os.PathLike[str]) -> None:
        """Write the decisions and the views as JSON Lines."""
        target = Path(path).expanduser()
        if target.is_file() and not exchange.is_review(target):
            raise DatasetError(f"{target} exists and is not a review, so it is not replaced.")
        write_atomically(target, self.dumps(), outside=[self.dataset])

    def import_decisions(self, path: str | os.PathLike[str]) -> int:
        """Add the decisions of such a file, as one action. The file's labels win."""
        try:
            return self.loads(os.fspath(path), Path(path).expanduser().read_bytes())
        except OSError as error:
            raise DatasetError(f"{path}: {error.strerror}.") from error

    def dumps(self) -> bytes:
        return exchange.dumps(self._replay.verdicts(), self._store.views())

    def loads(self, where: str, data: bytes) -> int:
        decisions, views = exchange.loads(where, data, self._as_label)
        count = len(self._replay.located(decisions))
        if decisions and not count:
            raise DatasetError(f"{where}: none of its samples is in this dataset.")
        for name, search in views.items():
            self._store.set_view(name, search)
        if decisions:
            self._record(self._store.add(decisions), f"Imported {plural(count, 'sample')}")
        return count

    @property
    def revision(self) -> int:
        return self._store.revision()

    def standing(self) -> Standing:
        return self._replay.standing()

    def with_own_history(self) -> Self:
        """Return the same review for another person, with an undo of their own."""
        other = copy.copy(self)
        other._done, other._undone = [], []
        return other

    def __repr__(self) -> str:
        standing = self.standing()
        counts = {
            "relabelled": len(standing.where(lambda verdict: verdict.label)),
            "confirmed": len(standing.where(lambda verdict: verdict.is_confirmed)),
            "excluded": len(standing.excluded),
            "tagged": len(standing.where(lambda verdict: verdict.tags)),
            "with no image here": len(self.unmatched),
        }
        parts = [f"{count:,} {name}" for name, count in counts.items() if count]
        return f"Review: {', '.join(parts) or 'no decisions'}"

    def _decide(self, samples: Samples, kind: str, value: str, description: str) -> int:
        if isinstance(samples, Dataset):
            samples = samples.table["id"]
        try:
            rows = np.unique(self.dataset.positions([samples] if np.isscalar(samples) else samples))  # type: ignore[arg-type]
        except LookupError as error:
            raise DatasetError(error.args[0]) from error
        if len(rows):
            subject = self.dataset.id_of(rows[0]) if len(rows) == 1 else plural(len(rows), "sample")
            action = self._replay.add(Step(rows, kind, value))
            self._record(action, description.replace("{}", subject, 1))
        return len(rows)

    def _record(self, action: int, description: str) -> None:
        self._done.append((action, description))
        self._undone.clear()

    def _shift(
        self, source: list[tuple[int, str]], target: list[tuple[int, str]], *, is_undone: bool
    ) -> str | None:
        if not source:
            return None
        self._store.set_undone(source[-1][0], is_undone)
        target.append(source.pop())
        return target[-1][1]

    def _as_label(self, label: Any) -> str | list[str] | None:
        if label is None:
            return None
        if self.dataset.text_coding:
            return _name(label, MAX_TEXT)
        if isinstance(label, list | tuple | set):
            if len(label) > 1 and not self.dataset.is_multilabel:
                raise DatasetError("Samples here have one class. Relabel them one class at a time.")
            return sorted({self._as_class(each) for each in label})
        if not isinstance(label, str) and spelled(label) not in self.dataset.classes:
            raise DatasetError(
                f"Give a class by its name, not as {label!r}. ds.classes has the names."
            )
        return self._as_class(label)

    def _as_class(self, label: object) -> str:
        """Spell a name as the dataset does, so that Cat never becomes a class beside cat."""
        given = _name(label)
        same = [name for name in self.dataset.classes if name.casefold() == given.casefold()]
        return same[0] if len(same) == 1 else given


def review(source: Loadable, *, name: str | None = None, **options: Any) -> Review:
    """Return the stored decisions about a dataset, to add to or to apply.

    Parameters
    ----------
    name
        What to keep the decisions under. By default it is the dataset's path, or for data in
        memory its first image.

    Examples
    --------
    >>> import dataloupe as dl
    >>> review = dl.review("captcha", count=10, name="example")
    >>> review.exclude("all_000003"), review.relabel(0, "1234")
    (1, 1)
    >>> len(review.apply()), review.apply()[0][1]
    (9, '1234')
    """
    return Review(load(source, **options), name)


def _name(given: object, longest: int = MAX_NAME) -> str:
    if not np.isscalar(given):
        raise DatasetError(f"Give one label, tag or name at a time, not {given!r:.60}.")
    if not 0 < len(name := spelled(given)) <= longest:
        raise DatasetError(f"A label, tag or name must have 1 to {longest:,} characters.")
    return name
