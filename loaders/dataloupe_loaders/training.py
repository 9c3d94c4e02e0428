"""Images as stacks of the type and layout that a model takes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.images import ImageSource, Rows
from dataloupe_loaders.pixels import Pixels, crop_to, rescale
from dataloupe_loaders.progress import reporting


@dataclass(frozen=True)
class Layout:
    dtype: DTypeLike
    flatten: bool
    channels_first: bool
    size: tuple[int, int] | None

    def __post_init__(self) -> None:
        if not _is_offered(self.dtype):
            raise DatasetError(f"dtype must be uint8 or a float type, not {self.dtype!r}.")
        if self.size is not None and not _is_size(self.size):
            raise DatasetError(f"size must be (width, height) in pixels, not {self.size!r}.")

    def stack(self, images: ImageSource, rows: Rows) -> Pixels:
        if images.is_stacked and not self.size:
            stored = images.read_many(rows)
            stack = images.rescaled(stored, self.dtype)
        else:
            stack = self._decode_each(images, rows)
        if self.channels_first:
            stack = stack[:, None] if stack.ndim == 3 else stack.transpose(0, 3, 1, 2)
        if self.flatten:
            stack = stack.reshape(len(stack), int(np.prod(stack.shape[1:])))
        return np.ascontiguousarray(stack)

    def _decode_each(self, images: ImageSource, rows: Rows) -> Pixels:
        stack = np.empty((0, *(images.shape or (0, 0))), self.dtype)
        with reporting("Reading images", len(rows), " images") as report:
            for position, row in enumerate(rows.tolist()):
                image = self._decode(images, row)
                if position == 0:
                    stack = np.empty((len(rows), *image.shape), self.dtype)
                elif image.shape != stack.shape[1:]:
                    raise DatasetError(
                        f"Images of shapes {stack.shape[1:]} and {image.shape} do not stack. "
                        "Pass size=(width, height) to scale and crop them all to one size."
                    )
                stack[position] = image
                report(position + 1)
        return stack

    def _decode(self, images: ImageSource, row: int) -> Pixels:
        image = images.read(row)
        if not self.size:
            return images.rescaled(image, self.dtype)
        cropped = crop_to(images.rescaled(image, np.uint8), self.size)
        is_grey_set = images.shape is not None and len(images.shape) == 2
        return rescale(cropped[..., 0] if is_grey_set else cropped, (0, 255), self.dtype)


def _is_offered(dtype: DTypeLike) -> bool:
    try:
        return np.dtype(dtype) == np.uint8 or np.dtype(dtype).kind == "f"
    except TypeError:
        return False


def _is_size(size: object) -> bool:
    if not isinstance(size, tuple | list) or len(size) != 2:
        return False
    return all(isinstance(side, int | np.integer) and side > 0 for side in size)
