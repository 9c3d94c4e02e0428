"""Following a store's log for one dataset, reading and replaying only what is new."""

import threading
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from dataloupe.reviewing.content import Contents
from dataloupe.reviewing.store import Decision, Store
from dataloupe.reviewing.verdicts import Standing, Step, Verdict
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.images import Rows

Key = tuple[str, str]
"""A sample's id and content."""


class Replay:
    def __init__(self, dataset: Dataset, store: Store) -> None:
        self._dataset, self._store, self._contents = dataset, store, Contents(dataset)
        self._steps: dict[int, list[Step]] = {}
        self._absent: dict[Key, int] = {}
        self._played: list[int] = []
        self._standing = Standing(len(dataset))
        self._lock = threading.RLock()

    def standing(self) -> Standing:
        """Return what has been decided by now, by anyone."""
        with self._lock:
            if (revision := self._store.revision()) == self._standing.revision:
                return self._standing
            actions = self._store.actions()
            if unread := set(actions) - self._steps.keys():
                self._read(unread)
            start, done = self._standing, len(self._played)
            if actions[:done] != self._played:  # something was undone
                start, done = Standing(len(self._dataset)), 0
            steps = (step for action in actions[done:] for step in self._steps[action])
            self._standing = start.after(steps, start.count + len(self._absent), revision)
            self._played = actions
            return self._standing

    def add(self, step: Step) -> int:
        """Store a decision about rows, and return its action."""
        action = self._store.add((*key, step.kind, step.value) for key in self.keys(step.slots))
        self._steps[action] = [step]
        return action

    def keys(self, rows: Rows) -> list[Key]:
        ids = self._dataset.table["id"].take(rows).tolist()
        return list(zip(ids, self._contents.of(rows), strict=True))

    def verdicts(self) -> dict[Key, Verdict]:
        """Return every verdict, including those whose image is not here."""
        with self._lock:
            standing = self.standing()
            here = zip(self.keys(standing.decided), standing.decided.tolist(), strict=True)
            return {key: standing.of(slot) for key, slot in (*here, *self.absent().items())}

    def absent(self) -> dict[Key, int]:
        with self._lock:
            codes = self.standing().codes
            return {key: slot for key, slot in self._absent.items() if codes[slot]}

    def located(self, decisions: Sequence[Decision]) -> dict[Key, list[int]]:
        """Return the rows that have both the id and the content of a decision."""
        wanted = {each[:2] for each in decisions}
        named = pd.array([sample for sample, _ in wanted], "str")
        rows, found = np.flatnonzero(self._dataset.table["id"].isin(named)), defaultdict(list)
        for key, row in zip(self.keys(rows), rows.tolist(), strict=True):
            if key in wanted:
                found[key].append(row)
        return found

    def _read(self, actions: set[int]) -> None:
        entries = [each for each in self._store.since(min(actions)) if each[0] in actions]
        rows = self.located([each[1:] for each in entries])
        slots = defaultdict[tuple[int, str, str], list[int]](list)
        for action, sample, content, kind, value in entries:
            spare = len(self._dataset) + len(self._absent)
            key = sample, content
            slots[action, kind, value] += rows.get(key) or [self._absent.setdefault(key, spare)]
        self._steps |= {action: [] for action in actions}
        # Within an action, a label comes first: it would take back a confirmation.
        for action, kind, value in sorted(slots, key=lambda each: each[1] != "label"):
            self._steps[action].append(Step(np.array(slots[action, kind, value]), kind, value))
