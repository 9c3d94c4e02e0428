"""Reading pickles of plain data and arrays, with no way for a file to run code."""

import io
import pickle
from collections.abc import Callable
from typing import Any

import numpy as np

from dataloupe_loaders.errors import DatasetError, wrong_content


def read_dict(where: str, data: bytes) -> dict[str, Any]:
    """Return a pickled dict with text keys, whether Python 2 or 3 wrote it."""
    if not data.startswith((b"\x80", b"(", b"}")):
        raise wrong_content(where, data[:512], "a pickled dict")
    try:
        content = _Unpickler(io.BytesIO(data), encoding="bytes").load()
        return {as_text(key): _plain(value) for key, value in content.items()}
    except _Forbidden as error:
        raise DatasetError(
            f"{where}: the pickle asks for {error}, but only arrays and plain data are allowed. "
            "Nothing in it was run."
        ) from None
    except Exception as error:  # pickle documents no limit to what bad data raises
        raise DatasetError(
            f"{where}: the pickle is cut short or damaged ({error}). Download or copy it again."
        ) from error


def as_text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


class _Forbidden(Exception):
    pass


# NumPy's own constructors can be handed object dtypes and raw pointers, so a pickle gets
# these inert stand-ins, and numbers are all that is ever built from them.


class _DType:
    def __init__(self, code: object, *flags: object) -> None:
        self.dtype = np.dtype(as_text(code))
        if self.dtype.kind not in "iuf":
            raise _Forbidden(f"an array of {self.dtype}")

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        if as_text(state[1]) == ">":
            self.dtype = self.dtype.newbyteorder(">")


class _Array:
    def __init__(self, *placeholder: object) -> None:
        self.values: Any = None

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        *_, shape, dtype, is_fortran, data = state
        self.values = _from_buffer(data, dtype, shape, "F" if is_fortran else "C")


def _from_buffer(data: bytes, dtype: _DType, shape: tuple[int, ...], order: Any) -> Any:
    return np.frombuffer(data, dtype.dtype).reshape(shape, order=order)


def _scalar(dtype: _DType, data: bytes) -> Any:
    return np.frombuffer(data, dtype.dtype).item()


def _latin1(text: str, codec: object) -> bytes:
    """Python 3 writes bytes this way in protocol 2."""
    return text.encode("latin1")


_ALLOWED: dict[str, Callable[..., Any]] = {
    "numpy.dtype": _DType,
    "numpy.ndarray": _Array,
    "numpy.core.multiarray._reconstruct": _Array,
    "numpy.core.multiarray.scalar": _scalar,
    "numpy.core.numeric._frombuffer": _from_buffer,
    "_codecs.encode": _latin1,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        allowed = _ALLOWED.get(f"{module.replace('numpy._core', 'numpy.core')}.{name}")
        if allowed is None:
            raise _Forbidden(f"{module}.{name}")
        # A fresh wrapper, since a pickle may set attributes on whatever it is given.
        return lambda *arguments: allowed(*arguments)


def _plain(value: object) -> object:
    return value.values if isinstance(value, _Array) else value
