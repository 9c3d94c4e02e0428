"""Handing the system what a visitor's page used."""

import ctypes
import gc
import sys
import threading

import pyarrow as pa

_SETTLING_S = 2
"""Bokeh lets go of a session only after it has said that the session is over."""
_due: list[threading.Timer] = []


def release_soon() -> None:
    """Release memory once, however many visitors leave together."""
    while _due:
        _due.pop().cancel()
    timer = threading.Timer(_SETTLING_S, _release)
    timer.daemon = True
    _due.append(timer)
    timer.start()


def _release() -> None:
    gc.collect()
    pa.default_memory_pool().release_unused()
    # Unlike other allocators, glibc's keeps what was freed until it is asked.
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
