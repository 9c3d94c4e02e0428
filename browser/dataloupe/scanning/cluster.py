"""The pass over the pixels on a Dask cluster, whose workers read their own chunks."""

import pickle
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import islice
from typing import Any

from dataloupe.scanning.records import Records, measure
from dataloupe_loaders.errors import DatasetError, needs_extra
from dataloupe_loaders.images import ImageSource, Rows

_CONNECT_S, _FIRST_WORKER_S = 10, 120
_CHUNKS_A_THREAD = 4


def on_cluster(
    scheduler: Any, images: ImageSource, chunks: Sequence[Rows]
) -> Iterator[tuple[int, Records]]:
    """Yield each chunk's number and records as they come. scheduler is an address or a client."""
    with needs_extra("cluster", "A Dask cluster"):
        from distributed import as_completed

    with _connected(scheduler) as client:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a large task
            # A task, unlike scattered data, is run again if the worker that held its result dies.
            shared = client.submit(pickle.loads, pickle.dumps(images), pure=False)
        waiting, running, numbers = iter(enumerate(chunks)), as_completed(loop=client.loop), {}

        def submit(count: int) -> None:
            for number, rows in islice(waiting, count):
                future = client.submit(measure, shared, rows, pure=False)
                numbers[future.key] = number
                running.add(future)

        submit(_CHUNKS_A_THREAD * max(sum(client.nthreads().values()), 8))
        for future in running:
            try:
                records = future.result()
            except Exception as error:  # whatever a worker raised, or Dask about the worker
                raise DatasetError(
                    f"The cluster failed: {error!r}. Its workers need this version of dataloupe, "
                    "and the source at the same path or URL."
                ) from error
            submit(1)
            yield numbers.pop(future.key), records


@contextmanager
def _connected(scheduler: Any) -> Iterator[Any]:
    """Yield a client that has a worker. It is closed afterwards, unless it is the caller's own."""
    from distributed import Client

    with nullcontext(scheduler) if isinstance(scheduler, Client) else _open(scheduler) as client:
        try:
            if not client.nthreads():
                client.wait_for_workers(1, _FIRST_WORKER_S)
        except TimeoutError as error:
            message = f"No worker joined the cluster within {_FIRST_WORKER_S} s."
            raise DatasetError(message) from error
        yield client


def _open(address: Any) -> Any:
    from distributed import Client

    try:
        return Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise DatasetError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
