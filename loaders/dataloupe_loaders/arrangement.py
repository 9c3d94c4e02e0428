"""How an array's values make an image: which axis is the channels, or how a flat row folds."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypedDict

import numpy as np

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.errors import DatasetError, check_choice
from dataloupe_loaders.pixels import Pixels

Shape = tuple[int, ...]
_CHANNEL_COUNTS = (1, 3, 4)


class Arranging(TypedDict, total=False):
    channels: Literal["first", "last"] | None
    shape: Shape | None
    """(height, width) of images that are stored as flat rows."""


@dataclass(frozen=True)
class Arrangement:
    stored_shape: Shape
    """One image's, unfolded and without a channel axis of one."""
    axes: Shape
    """The order that makes it height, width and channels."""

    @property
    def shape(self) -> Shape:
        return tuple(self.stored_shape[axis] for axis in self.axes)

    def upright(self, stack: Pixels) -> Pixels:
        unfolded = stack.reshape(len(stack), *self.stored_shape)
        return unfolded.transpose(0, *(axis + 1 for axis in self.axes))

    def upright_image(self, stored: Pixels) -> Pixels:
        """Return a copy of one image, in C order and in this machine's byte order."""
        return np.array(self.upright(stored[None])[0], stored.dtype.newbyteorder("="), order="C")


def arrange(
    name: str, shape: Shape, sample: Callable[[], Pixels], ledger: Ledger, options: Arranging
) -> Arrangement:
    """Arrange images of one shape. sample gives a stack of a few, where the shape cannot tell."""
    check_choice("channels", channels := options.get("channels"), ("first", "last"))
    if len(shape) == 1:
        shape = _unfolded(name, shape[0], sample, ledger, options)
    if len(shape) not in (2, 3) or not all(shape):
        raise DatasetError(
            f"{name}: each image would have the shape {shape}, but needs H×W, H×W×C or C×H×W."
        )
    if len(shape) == 2:
        return Arrangement(shape, (0, 1))
    is_first = (channels or _channel_side(name, shape, ledger)) == "first"
    count, size = (shape[0], shape[1:]) if is_first else (shape[2], shape[:2])
    if count > 4:
        raise DatasetError(
            f"{name}: with channels={channels!r}, {shape} has {count} channels; "
            "at most 4 can be shown."
        )
    if count == 1:
        return Arrangement(size, (0, 1))
    return Arrangement(shape, (1, 2, 0) if is_first else (0, 1, 2))


def is_one_colour_image(shape: Shape) -> bool:
    """Say whether an array is likelier one image than many that are 3 or 4 pixels wide."""
    return len(shape) == 3 and shape[2] in (3, 4) and min(shape[:2]) > 4


def folds_square(values: int) -> bool:
    """Say whether so many values make a square image, in grey or in colour."""
    return values > 3 and any(math.isqrt(values // c) ** 2 * c == values for c in (1, 3))


def _channel_side(name: str, shape: Shape, ledger: Ledger) -> str:
    sides = {"first": (shape[0], shape[1:]), "last": (shape[2], shape[:2])}
    fitting = [side for side, (count, _) in sides.items() if count in _CHANNEL_COUNTS]
    if len(fitting) == 1:
        return fitting[0]
    if not fitting:
        raise DatasetError(
            f"{name}: images of shape {shape} have no axis of 1, 3 or 4 channels. "
            "Choose the channels to show, as with x[..., :3]."
        )
    square = [side for side, (_, size) in sides.items() if size[0] == size[1]]
    if len(square) != 1:
        raise DatasetError(
            f"{name}: images of shape {shape} could have their channels first or last. "
            'Pass channels="first" or channels="last".'
        )
    ledger.note(
        f"Images of shape {shape} are read with their channels {square[0]}. "
        "channels= overrides that."
    )
    return square[0]


def _unfolded(
    name: str, values: int, sample: Callable[[], Pixels], ledger: Ledger, options: Arranging
) -> Shape:
    height, width = _size(name, values, ledger, options.get("shape"))
    count = values // (height * width)
    if count == 1:
        return height, width
    shapes = {"first": (count, height, width), "last": (height, width, count)}
    if not (side := options.get("channels")):
        side, other = ("last", "first") if _is_interleaved(sample(), count) else ("first", "last")
        ledger.note(
            f"Each row is read with its channels {side}. "
            f'If the pictures look wrong, pass channels="{other}".'
        )
    return shapes[side]


def _is_interleaved(rows: Pixels, channels: int) -> bool:
    """Neighbours in a real image are alike, which they are not once planes are read as pixels."""
    rows = np.nan_to_num(rows.astype(np.float32))
    next_value, next_pixel = (np.abs(rows[:, step:] - rows[:, :-step]) for step in (1, channels))
    by_phase = [next_value[:, phase::channels].mean() for phase in range(channels)]
    is_periodic = np.ptp(by_phase) > 0.1 * next_value.mean()
    return bool(is_periodic or next_pixel.mean() <= next_value.mean())


def _size(name: str, values: int, ledger: Ledger, given: Shape | None) -> tuple[int, int]:
    if given is None:
        if not folds_square(values):
            raise DatasetError(
                f"{name}: rows of {values:,} values do not make a square image. "
                "Pass shape=(height, width)."
            )
        side = math.isqrt(values if math.isqrt(values) ** 2 == values else values // 3)
        ledger.note(
            f"Rows of {values:,} values are read as {side}×{side} images. "
            "shape=(height, width) overrides that."
        )
        return side, side
    is_size = isinstance(given, tuple | list) and len(given) in (2, 3)
    if is_size and all(isinstance(side, int) and side > 0 for side in given):
        count, rest = divmod(values, given[0] * given[1])
        if not rest and count in _CHANNEL_COUNTS and tuple(given[2:]) in ((), (count,)):
            return given[0], given[1]
    raise DatasetError(
        f"{name}: shape must be a (height, width) that fits rows of {values:,} values, "
        f"not {given!r}."
    )
