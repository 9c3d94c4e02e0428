"""What the decisions come to for each sample, and the dataset that results."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dataloupe_loaders.class_sets import sets_column
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.images import Rows
from dataloupe_loaders.labels import natural_order
from dataloupe_loaders.tables import classes_column

REVIEW, TAGS, ORIGINAL = "review", "tags", "original_label"
DECIDED_COLUMNS = (REVIEW, TAGS, f"{REVIEW}_{TAGS}", ORIGINAL)
_STATES = ("relabelled", "confirmed", "excluded")


@dataclass(frozen=True)
class Verdict:
    label: str | None = None
    """As JSON: a name, text, a list of names, or null for unlabelled."""
    is_confirmed: bool = False
    is_excluded: bool = False
    tags: frozenset[str] = frozenset()

    @property
    def states(self) -> list[str]:
        flags = (self.label, self.is_confirmed, self.is_excluded)
        return [state for state, is_set in zip(_STATES, flags, strict=True) if is_set]

    def after(self, kind: str, value: str) -> "Verdict":
        changes: dict[str, dict[str, Any]] = {
            "label": {"label": value, "is_confirmed": False},
            "confirm": {"is_confirmed": True},
            "exclude": {"is_excluded": True},
            "include": {"is_excluded": False},
            "tag": {"tags": self.tags | {value}},
            "untag": {"tags": self.tags - {value}},
        }
        return Verdict() if kind == "reset" else replace(self, **changes[kind])


class Step(NamedTuple):
    """One decision about any number of samples."""

    slots: Rows
    kind: str
    value: str


@dataclass(frozen=True, eq=False)
class Standing:
    """A review at one revision. Samples share verdicts, which keeps bulk decisions cheap."""

    count: int
    """Slots below this are the dataset's rows. The rest are for images that are not here."""
    revision: int = 0
    codes: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    """Each slot's place among the verdicts, of which the first is the empty one."""
    verdicts: tuple[Verdict, ...] = (Verdict(),)

    def after(self, steps: Iterable[Step], slots: int, revision: int) -> "Standing":
        codes = np.pad(self.codes, (0, slots - len(self.codes)))
        numbers = {verdict: number for number, verdict in enumerate(self.verdicts)}
        verdicts = list(self.verdicts)
        for some, kind, value in steps:
            places, old = pd.factorize(codes[some])
            new = [verdicts[code].after(kind, value) for code in old]
            for verdict in new:
                if numbers.setdefault(verdict, len(verdicts)) == len(verdicts):
                    verdicts.append(verdict)
            codes[some] = np.array([numbers[each] for each in new], np.int32)[places]
        return Standing(self.count, revision, codes, tuple(verdicts))

    def of(self, slot: int) -> Verdict:
        return self.verdicts[self.codes[slot] if len(self.codes) else 0]

    def where(self, holds: Callable[[Verdict], object]) -> Rows:
        is_so = np.array([bool(holds(each)) for each in self.verdicts])
        return self.decided.compress(is_so[self.codes[self.decided]])

    @cached_property
    def decided(self) -> Rows:
        return np.flatnonzero(self.codes[: self.count])

    @cached_property
    def excluded(self) -> Rows:
        return self.where(lambda verdict: verdict.is_excluded)

    @cached_property
    def is_kept(self) -> NDArray[np.bool_]:
        is_kept = np.ones(self.count, bool)
        is_kept[self.excluded] = False
        return is_kept

    @cached_property
    def current(self) -> list[Verdict]:
        """The verdicts, with the empty one in place of those that no row has any longer."""
        used = set(pd.unique(self.codes[self.decided]).tolist())
        return [each if code in used else Verdict() for code, each in enumerate(self.verdicts)]

    @cached_property
    def tags(self) -> list[str]:
        return natural_order({tag for verdict in self.current for tag in verdict.tags})


def marked(dataset: Dataset, standing: Standing, *, with_states: bool = True) -> Dataset:
    """Return all samples with their new labels, and columns that say what was decided."""
    if not len(standing.decided):
        return dataset
    table, columns, codes = dataset.table, dict[str, Any](), standing.codes[: standing.count]
    if len(rows := standing.where(lambda verdict: verdict.label)):
        places, used = pd.factorize(codes[rows])
        labels = [json.loads(standing.verdicts[code].label or "") for code in used]
        dataset = dataset.with_labels(_relabelled(dataset, rows, places, labels))
        columns[ORIGINAL] = table["label"]
    if with_states:
        columns[REVIEW] = sets_column(codes, [each.states for each in standing.current], _STATES)
    if standing.tags:
        sets = [each.tags for each in standing.current]
        name = f"{REVIEW}_{TAGS}" if TAGS in table else TAGS
        columns[name] = sets_column(codes, sets, standing.tags)
    for name in columns.keys() & table:  # a field of the dataset's own is never lost
        spare = f"source_{name}"
        while spare in table:
            spare = f"source_{spare}"
        columns[spare] = table[name]
    return dataset.with_columns(columns)


def _relabelled(dataset: Dataset, rows: Rows, places: Rows, labels: list[Any]) -> Any:
    """Return the label column. New classes come last, so that every index keeps its meaning."""
    column = dataset.table["label"]
    if dataset.text_coding:
        texts = [None if each is None else str(each) for each in labels]
        column.iloc[rows] = np.array(texts, object)[places]
        return column
    sets = [[] if each is None else each if isinstance(each, list) else [each] for each in labels]
    added = natural_order({name for each in sets for name in each} - {*dataset.classes})
    classes = [*dataset.classes, *added]
    codes = column.cat.codes.to_numpy(np.intp, copy=True)
    if dataset.is_multilabel or any(len(each) > 1 for each in sets):
        old = [each if isinstance(each, tuple) else (each,) for each in column.cat.categories]
        codes[rows] = len(old) + places
        return sets_column(codes, [*old, *sets], classes)
    numbers = {name: number for number, name in enumerate(classes)}
    codes[rows] = np.array([numbers[each[0]] if each else -1 for each in sets])[places]
    return classes_column(codes, classes)
