"""What is known of a dataset as a whole."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dataloupe_loaders.account import Account
from dataloupe_loaders.errors import Problem


@dataclass(frozen=True)
class Credit:
    """A dataset's name, and who made it on what terms."""

    title: str
    description: str = ""
    homepage: str = ""
    citation: str = ""
    licence: str = ""


@dataclass(frozen=True)
class Recipe:
    """The arguments of the `load` call that gave a dataset."""

    source: str
    options: Mapping[str, Any] = field(default_factory=dict)

    def as_python(self) -> str:
        options = (f"{name}={python_literal(value)}" for name, value in self.options.items())
        return f"dl.load({', '.join([python_literal(self.source), *options])})"


@dataclass(frozen=True, eq=False)
class Probabilities:
    """A model's, by row of the image source, so that subsets share them. NaN stands for none."""

    classes: tuple[str, ...]
    values: Any


@dataclass(frozen=True)
class About:
    """Everything that a dataset shares with its subsets, besides its images."""

    credit: Credit
    format: str = ""
    recipe: Recipe | None = None
    location: Path | None = None
    """The file or folder that was read, which nothing may be written to."""
    url: str | None = None
    """In place of a location, for a source in an object store."""
    account: Account = field(default_factory=Account)
    defines_indices: bool = False
    """Whether the source itself numbers its classes, so that a model's index can mean only one."""
    probabilities: Probabilities | None = None
    problems: tuple[Problem, ...] = ()
    notes: tuple[str, ...] = ()
    """Guesses that were made while loading, each with the option that overrides it."""


def python_literal(value: object) -> str:
    """Return value as Python source, with strings in double quotes."""
    if isinstance(value, str | os.PathLike):
        return json.dumps(os.fspath(value), ensure_ascii=False)
    return "..." if hasattr(value, "shape") else repr(value)
