"""Work that must not hold up the page."""

import asyncio
import logging
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.images import WORKERS
from dataloupe_loaders.progress import Progress, listening
from dataloupe_loaders.sources import REMOTE_READERS

T = TypeVar("T")

_pool = ThreadPoolExecutor(WORKERS, thread_name_prefix="dataloupe")
_waiting_pool = ThreadPoolExecutor(REMOTE_READERS, thread_name_prefix="dataloupe-remote")
_limits: list[Any] = []
_limiting = threading.Lock()


async def in_pool(work: Callable[..., T], *arguments: Any, waits: bool = False) -> T:
    """Run a short task, such as decoding, on the bounded pool that all visitors share."""
    pool = _waiting_pool if waits else _pool
    return await asyncio.get_running_loop().run_in_executor(pool, work, *arguments)


def in_order(
    pool: Executor, work: Callable[[Any], T], chunks: Iterable[Any], workers: int = WORKERS
) -> Iterator[T]:
    """Map with few chunks under way, which bounds memory and lets cancelled work end soon."""
    pending: deque[Future[T]] = deque()
    with pool, _one_blas_thread():
        try:
            for chunk in chunks:
                pending.append(pool.submit(work, chunk))
                if len(pending) > 2 * workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """Keep NumPy from starting threads inside ours, where they would spin and halve the speed."""
    from threadpoolctl import threadpool_limits

    with _limiting:
        _limits.append(None if _limits else threadpool_limits(1, "blas"))
    try:
        yield
    finally:
        with _limiting:  # the limit is the whole process's, so the last to leave lifts it
            if limit := _limits.pop():
                limit.restore_original_limits()


class _CancelledError(Exception):
    pass


class Job(Generic[T]):
    """A long task on a thread of its own. Pages poll it, so it holds none alive.

    It runs to its end once. After being cancelled it can be started again.
    """

    def __init__(self, work: Callable[[], T]) -> None:
        self.progress: Progress | None = None
        self.result: T | None = None
        self.error: str | None = None
        self.is_cancelled = False
        self._work = work
        self._thread: threading.Thread | None = None
        self._starting = threading.Lock()

    @property
    def is_running(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def start(self) -> None:
        with self._starting:
            self.is_cancelled = False
            if not self.is_running and self.result is None and self.error is None:
                self.progress = None
                self._thread = threading.Thread(target=self._run, daemon=True)
                self._thread.start()

    def cancel(self) -> None:
        """Stop the work when it next reports progress."""
        self.is_cancelled = self.result is None

    def wait(self, timeout_s: float | None = None) -> T | None:
        self.start()
        if self._thread:
            self._thread.join(timeout_s)
        return self.result

    def now(self) -> T:
        """Return the result of short work, doing it on this thread if need be."""
        if self.result is None:
            self.result = self._work()
        return self.result

    def _note(self, progress: Progress) -> None:
        self.progress = progress
        if self.is_cancelled:
            raise _CancelledError

    def _run(self) -> None:
        try:
            with listening(self._note):
                self.result = self._work()
        except _CancelledError:
            pass
        except DatasetError as error:
            self.error = str(error)
        except Exception as error:
            if "cannot schedule new futures" not in str(error):  # as pools say once Python exits
                logging.getLogger(__name__).exception("A background task failed")
            self.error = "Something went wrong in dataloupe. Its log has the details."
