"""Which of a dataset's classes a model means by a name or an index."""

from collections.abc import Collection, Mapping
from typing import Any

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.labels import spelled
from dataloupe_loaders.wording import abridged


class Vocabulary:
    """The class names for one attachment, which messages call name. given is classes=."""

    def __init__(self, dataset: Dataset, given: Any, name: str, ledger: Ledger) -> None:
        self.classes, self.name, self.ledger = dataset.classes, name, ledger
        self._spellings = {c.casefold(): c for c in self.classes} | {c: c for c in self.classes}
        # Up to ten classes that are named 0, 1, 2 come out the same in every tool.
        is_evident = are_counted(self.classes) and 0 < len(self.classes) <= 10
        self._has_order = dataset.about.defines_indices or is_evident
        self.given = None if given is None else self._known(_listed(given))

    def spelling(self, text: str) -> str | None:
        """Return the class that text names, as the dataset spells it."""
        return self._spellings.get(text) or self._spellings.get(spelled(text).casefold())

    def order(self, cause: str) -> list[str]:
        """Return the model's classes by index. cause tells the user why they are needed."""
        if self.given is None and not self._has_order:
            raise DatasetError(
                f"{self.name}: {cause}, and tools order class folders differently. "
                f"Pass the model's order as classes=. The classes are {abridged(self.classes)}."
            )
        return self.given or list(self.classes)

    def meanings(self, values: list[str]) -> list[str | None]:
        """Return the class for each distinct prediction."""
        if {*values} <= {"True", "False"} and not any(map(self.spelling, values)):
            values = [str(int(each == "True")) for each in values]
        if not values or not all(each.removeprefix("-").isdecimal() for each in values):
            return [*self._known(values)]
        # Where classes are numbers such as 3 and 7, or 1 to 10, a prediction among them is a name.
        are_names = {*values} <= {*self.classes} and not are_counted(self.classes)
        if are_names and (self.given is None or max(map(int, values)) >= len(self.given)):
            return [*values]
        if are_names:
            raise DatasetError(
                f"{self.name}: {abridged(sorted(values), 3)} could be names or indices. "
                "Leave out classes= if they are names, or else turn them into names first."
            )
        order = self.order("its predictions are integers")
        if wrong := [each for each in values if not -1 <= int(each) < len(order)]:
            raise DatasetError(
                f"{self.name} predicts {wrong[0]}, but there are {len(order)} classes."
            )
        return [[*order, None][int(each)] for each in values]

    def _known(self, names: list[str]) -> list[str]:
        """Spell class names as the dataset does, and point out those that it lacks."""
        strangers = [each for each in names if self.classes and not self.spelling(each)]
        if names and len(strangers) == len(names):
            raise DatasetError(
                f"{self.name}: none of {abridged(names, 4)} is a class. "
                f"They are {abridged(self.classes)}."
            )
        if strangers:
            lacking = abridged(strangers)
            self.ledger.note(f"{self.name} has classes that the dataset lacks: {lacking}.")
        return [self.spelling(each) or each for each in names]


def are_counted(names: Collection[str]) -> bool:
    """Say whether the names are 0, 1, 2 and so on, in any order."""
    return set(names) == {*map(str, range(len(names)))}


def _listed(given: Any) -> list[str]:
    """Return names in index order, from a list, a class_to_idx or an id2label."""
    if isinstance(given, Mapping):
        is_by_name = all(isinstance(each, int) for each in given.values())
        pairs = zip(given.values(), given, strict=True) if is_by_name else given.items()
        by_index = {spelled(index): name for index, name in pairs}
        given = [by_index[str(i)] for i in range(len(given))] if are_counted(by_index) else ""
    if isinstance(given, str | set) or len({*map(spelled, given)}) != len(given):
        raise DatasetError("classes must be a list of distinct names, in the model's order.")
    return [*map(spelled, given)]
