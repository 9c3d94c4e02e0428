"""Decisions about samples, which are kept apart from the dataset until they are applied."""

import copy
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self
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
from dataloupe_loaders.images import Rows
from dataloupe_loaders.labels import spelled
from dataloupe_loaders.loading import Loadable, load
from dataloupe_loaders.wording import plural

Samples = int | str | Selector | Dataset

MAX_NAME = 200
MAX_TEXT = 10_000


class _Action(NamedTuple):
    number: int
    description: str


class Review:
    """The decisions about one dataset. Get one from `dataloupe.review`.

    A method that decides takes samples by id, position or mask, or as a subset, and returns how
    many there were. Each decision is on disk by the time its method returns.
    """

    def __init__(self, dataset: Dataset, name: str | None = None) -> None:
        self.dataset = dataset
        self._store = Store(f"named {name}", None) if name else Store(*place_of(dataset))
        self._replay = Replay(dataset, self._store)
        self._done: list[_Action] = []
        self._undone: list[_Action] = []
        self._store.follow_move(lambda probes: len(self._replay.located(probes)))

    def tag(self, samples: Samples, name: str) -> int:
        """Give samples a tag, beside any that they have."""
        return self._decide(samples, "tag", _name(name), f"Tagged {{}} {name}")

    def untag(self, samples: Samples, name: str) -> int:
        """Take a tag off samples."""
        return self._decide(samples, "untag", _name(name), f"Untagged {{}} {name}")

    def relabel(self, samples: Samples, label: str | Sequence[str] | None) -> int:
        """Give samples another label.

        Parameters
        ----------
        samples
            Ids, positions, a mask or a subset.
        label
            A class by its name, which may be new; text; a list of classes; or None for no label.
        """
        value = self._as_label(label)
        shown = ", ".join(value) if isinstance(value, list) else value or "unlabelled"
        return self._decide(samples, "label", json.dumps(value), f"Relabelled {{}} as {shown}")

    def confirm(self, samples: Samples) -> int:
        """Record that samples were looked at and are right."""
        return self._decide(samples, "confirm", "", "Confirmed {}")

    def exclude(self, samples: Samples) -> int:
        """Leave samples out of what `apply` returns. Their files are not touched."""
        return self._decide(samples, "exclude", "", "Excluded {}")

    def include(self, samples: Samples) -> int:
        """Take back the exclusion of samples."""
        return self._decide(samples, "include", "", "Included {} again")

    def reset(self, samples: Samples) -> int:
        """Drop every decision about samples."""
        return self._decide(samples, "reset", "", "Reset {}")

    def undo(self) -> str | None:
        """Take back this object's last action, never another tab's or process's.

        Returns
        -------
        str or None
            The action in words, or None if there was none.
        """
        return self._shift(self._done, self._undone, is_undone=True)

    def redo(self) -> str | None:
        """Restore the action that was last undone, and return it in words as `undo` does."""
        return self._shift(self._undone, self._done, is_undone=False)

    @property
    def history(self) -> tuple[str | None, str | None]:
        """The actions that `undo` and `redo` would concern."""
        undo, redo = (each[-1].description if each else None for each in (self._done, self._undone))
        return undo, redo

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
        """The queries that `save_view` has kept, by name."""
        return {
            name: Query.from_pairs(parse_qsl(search, keep_blank_values=True))
            for name, search in self._store.views().items()
        }

    def save_view(self, name: str, query: Query | None) -> None:
        """Keep a query under a name, or with None forget it."""
        self._store.set_view(_name(name), None if query is None else urlencode(query.to_pairs()))

    def export_decisions(self, path: str | os.PathLike[str]) -> None:
        """Write the decisions and the views as JSON Lines.

        Parameters
        ----------
        path
            A file outside the dataset. One that exists is replaced only if it is a review.
        """
        target = Path(path).expanduser()
        if target.is_file() and not exchange.is_review(target):
            raise DatasetError(f"{target} exists and is not a review, so it is not replaced.")
        write_atomically(target, self.dumps(), outside=[self.dataset])

    def import_decisions(self, path: str | os.PathLike[str]) -> int:
        """Add a file's decisions as one action, and its views. The file's labels win.

        Parameters
        ----------
        path
            A file that `export_decisions` wrote.

        Returns
        -------
        int
            How many of its samples are in this dataset.
        """
        try:
            return self.loads(os.fspath(path), Path(path).expanduser().read_bytes())
        except OSError as error:
            raise DatasetError(f"{path}: {error.strerror}.") from error

    def dumps(self) -> bytes:
        """Return what `export_decisions` would write."""
        return exchange.dumps(self._replay.verdicts(), self._store.views())

    def loads(self, where: str, data: bytes) -> int:
        """Do as `import_decisions` with a file's bytes. where is what errors call them."""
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
        """A number that rises with every change by anyone, from 0."""
        return self._store.revision()

    def standing(self) -> Standing:
        """Return what the decisions come to by now, for each sample."""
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
        """Store a decision. The {} in its description stands for the samples."""
        if len(rows := self._rows_of(samples)):
            subject = self.dataset.id_of(rows[0]) if len(rows) == 1 else plural(len(rows), "sample")
            action = self._replay.add(Step(rows, kind, value))
            self._record(action, description.replace("{}", subject, 1))
        return len(rows)

    def _rows_of(self, samples: Samples) -> Rows:
        chosen: Any = samples.table["id"] if isinstance(samples, Dataset) else samples
        selector: Any = [chosen] if np.isscalar(chosen) else chosen
        try:
            return np.unique(self.dataset.positions(selector))
        except LookupError as error:
            raise DatasetError(error.args[0]) from error

    def _record(self, action: int, description: str) -> None:
        self._done.append(_Action(action, description))
        self._undone.clear()

    def _shift(
        self, source: list[_Action], target: list[_Action], *, is_undone: bool
    ) -> str | None:
        if not source:
            return None
        self._store.set_undone(source[-1].number, is_undone)
        target.append(source.pop())
        return target[-1].description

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
    source
        A dataset, or anything that `load` takes.
    name
        What to keep the decisions under. By default it is the dataset's path, or for data in
        memory its first image.
    **options
        Those of `load`.

    Returns
    -------
    Review
        Its methods tag, relabel and exclude samples, and `Review.apply` gives the result.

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
