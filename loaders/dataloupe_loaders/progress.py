"""Progress of long work: a bar in the terminal, or whatever the caller listens with."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Progress:
    task: str
    done: int
    total: int
    unit: str


Listener = Callable[[Progress], None]
_listener: ContextVar[Listener | None] = ContextVar("progress_listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send this thread's progress to listener instead of the terminal."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def reporting(task: str, total: int, unit: str = "B") -> Iterator[Callable[[int], object]]:
    """Yield a function to call with the amount done so far."""
    if listener := _listener.get():
        listener(Progress(task, 0, total, unit))
        yield lambda done: listener(Progress(task, done, total, unit))
        return

    from tqdm import tqdm

    # A log or a notebook keeps every update, where a terminal overwrites them.
    is_terminal = sys.stderr and sys.stderr.isatty()
    timing: dict[str, Any] = {"delay": 0.7, "mininterval": 0.1 if is_terminal else 2}
    with tqdm(desc=task, total=total, unit=unit, unit_scale=True, leave=False, **timing) as bar:
        yield lambda done: bar.update(done - bar.n)
