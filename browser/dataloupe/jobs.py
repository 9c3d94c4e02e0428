"""Work that must not hold up the page."""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, TypeVar

from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.images import WORKERS
from dataloupe_loaders.progress import Progress, listening

T = TypeVar("T")

_pool = ThreadPoolExecutor(WORKERS, thread_name_prefix="dataloupe")


async def in_pool(work: Callable[..., T], *arguments: Any) -> T:
    """Run a short task, such as decoding, on the bounded pool that all visitors share."""
    return await asyncio.get_running_loop().run_in_executor(_pool, work, *arguments)


class Job(Generic[T]):
    """A long task that runs once, on a thread of its own. Pages poll it, so it holds none alive."""

    def __init__(self, work: Callable[[], T]) -> None:
        self.progress: Progress | None = None
        self.result: T | None = None
        self.error: str | None = None
        self._work = work
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._starting = threading.Lock()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def start(self) -> None:
        with self._starting:
            if self._thread.ident is None:
                self._thread.start()

    def wait(self, timeout_s: float | None = None) -> T | None:
        self.start()
        self._thread.join(timeout_s)
        return self.result

    def _run(self) -> None:
        try:
            with listening(lambda progress: setattr(self, "progress", progress)):
                self.result = self._work()
        except DatasetError as error:
            self.error = str(error)
        except Exception as error:
            if "cannot schedule new futures" not in str(error):  # as pools say once Python exits
                logging.getLogger(__name__).exception("A background task failed")
            self.error = "Something went wrong in dataloupe. Its log has the details."
