"""Captchas made on the spot: by the captcha package, or by the user's own generator."""

import importlib.metadata
import importlib.util
import random
import string
import threading
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from dataloupe_loaders.about import About, Credit
from dataloupe_loaders.account import Ledger
from dataloupe_loaders.catalog import catalog
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.display_range import shared_range
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.images import ImageSource, MemoryImages
from dataloupe_loaders.pixels import Pixels
from dataloupe_loaders.progress import reporting
from dataloupe_loaders.splits import NO_SPLIT
from dataloupe_loaders.tables import numbered_table
from dataloupe_loaders.text import check_alphabet

MAX_COUNT = 10_000_000
MAX_LENGTH = 32
MAX_SIDE_PX = 2048
_CHANNELS = ((), (1,), (3,), (4,))

_rendering = threading.Lock()  # the painter's fonts and random numbers are shared


@runtime_checkable
class Generator(Protocol):
    """Anything that draws a new labelled image on each call."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def get(self) -> tuple[Any, str]: ...


def generate(
    *,
    count: int = catalog()["captcha"].samples,
    length: int | tuple[int, int] = (3, 4),
    alphabet: str = string.digits,
    size: tuple[int, int] = (160, 60),
    seed: int = 0,
) -> Dataset:
    """Index count captchas of (width, height) size. Sample i does not depend on count."""
    _check_number("count", count, 1, MAX_COUNT)
    _check_number("seed", seed, 0, 2**63)
    is_fixed = isinstance(length, int | np.integer)
    shortest, longest = _pair("length", (length, length) if is_fixed else length)
    _check_number("length", shortest, 1, MAX_LENGTH)
    _check_number("the longest length", longest, shortest, MAX_LENGTH)
    width, height = _pair("size", size)
    _check_number("the width in size", width, 32, MAX_SIDE_PX)
    _check_number("the height in size", height, 32, MAX_SIDE_PX)
    _check_drawable(alphabet)

    texts = _texts(count, int(shortest), int(longest), alphabet, seed)
    table = numbered_table({NO_SPLIT: np.arange(count)}, label=pd.Series(texts, dtype="str"))
    recipe = repr((count, shortest, longest, alphabet))
    images = RenderedImages(texts, seed, recipe, shape=(height, width, 3))
    return Dataset(table, images, About(catalog()["captcha"].credit), alphabet=alphabet)


def draw(
    generator: Generator, ledger: Ledger, *, count: int = 1000, alphabet: str | None = None
) -> Dataset:
    """Call a generator count times and keep the results, since it cannot repeat them."""
    _check_number("count", count, 1, MAX_COUNT)
    name, shape = type(generator).__name__, tuple(generator.shape)
    if len(shape) < 2 or shape[2:] not in _CHANNELS:
        raise DatasetError(f"{name}.shape must be (height, width[, channels]), not {shape}.")
    images, texts = [], []
    with reporting("Drawing samples", count, " samples") as report:
        for number in range(count):
            image, text = _next_sample(generator)
            images.append(image)
            texts.append(text)
            fits = image.shape[:2] == shape[:2] and image.shape[2:] in _CHANNELS
            if not fits or image.shape != images[0].shape:
                raise DatasetError(
                    f"{name}.get() gave an image of shape {image.shape} on call "
                    f"{number + 1}, but {name}.shape is {shape}."
                )
            report(number + 1)
    stack = np.stack(images)
    source = MemoryImages(stack[..., 0] if stack.shape[3:] == (1,) else stack)
    table = numbered_table({NO_SPLIT: np.arange(count)}, label=pd.Series(texts, dtype="str"))
    source.display_range = shared_range([source], ledger)
    return Dataset(table, source, About(Credit(name)), alphabet=alphabet)


def _next_sample(generator: Generator) -> tuple[Pixels, str]:
    call, sample = f"{type(generator).__name__}.get()", generator.get()
    if not isinstance(sample, tuple | list) or len(sample) != 2:
        raise DatasetError(f"{call} must return (image, text), not a {type(sample).__name__}.")
    image, text = sample
    if not isinstance(text, str):
        raise DatasetError(f"{call} must give its label as text, not {text!r}.")
    return np.array(image), text  # a copy, as generators may reuse their buffer


@dataclass(eq=False)
class RenderedImages(ImageSource):
    texts: Pixels
    seed: int
    recipe: str
    shape: tuple[int, ...] = field(kw_only=True)

    def __len__(self) -> int:
        return len(self.texts)

    def read(self, row: int, *, at_least_px: int | None = None) -> Pixels:
        with _rendering:
            _private_captcha().secrets.seed(f"{self.seed}:{row}")
            painter = _painter(self.shape[1], self.shape[0])
            return np.array(painter.generate_image(str(self.texts[row])))

    def fingerprint(self) -> tuple[str, str]:
        versions = [importlib.metadata.version(name) for name in ("captcha", "pillow")]
        return f"captcha {self.recipe} {self.shape} {self.seed}", repr(versions)


class _SeededSecrets(random.Random):
    """The part of `secrets` that the captcha package calls, made repeatable."""

    randbelow = random.Random.randrange
    randbits = random.Random.getrandbits


@cache
def _private_captcha() -> Any:
    """Load a second copy of captcha.image, so that seeding never weakens real captchas."""
    spec = importlib.util.find_spec("captcha.image")
    assert spec is not None
    assert spec.loader is not None
    module: Any = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.secrets = _SeededSecrets()
    return module


@cache
def _painter(width: int, height: int) -> Any:
    # The package's font sizes suit its default height of 60 pixels, and would be cropped below it.
    font_sizes = tuple(round(size * height / 60) for size in (42, 50, 56))
    return _private_captcha().ImageCaptcha(width, height, font_sizes=font_sizes)


def _texts(count: int, shortest: int, longest: int, alphabet: str, seed: int) -> Pixels:
    # NumPy promises a stable stream for raw bits, but not for Generator's methods.
    bits = np.random.PCG64(seed).random_raw((count, longest + 1))
    lengths = shortest + bits[:, :1] % (longest - shortest + 1)
    characters = np.array(list(alphabet))[bits[:, 1:] % len(alphabet)]
    characters[np.arange(longest) >= lengths] = ""
    return np.asarray(characters.view(f"U{longest}").ravel())


def _check_drawable(alphabet: str) -> None:
    check_alphabet(alphabet)
    if not alphabet:
        raise DatasetError("alphabet needs at least one character.")
    with _rendering:
        font = _painter(160, 60).truefonts[0]
        glyphs = {character: bytes(font.getmask(character)) for character in alphabet + "\uffff"}
    placeholder = glyphs.pop("\uffff")
    if lost := "".join(c for c, glyph in glyphs.items() if not any(glyph) or glyph == placeholder):
        raise DatasetError(f"The captcha font cannot draw {lost!r}; leave it out of alphabet.")


def _pair(name: str, value: object) -> tuple[Any, Any]:
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise DatasetError(f"{name} must be a pair of whole numbers, not {value!r}.")
    return value[0], value[1]


def _check_number(name: str, value: object, low: int, high: int) -> None:
    if not isinstance(value, int | np.integer) or not low <= value <= high:
        raise DatasetError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}.")
