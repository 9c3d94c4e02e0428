"""Whether file names are the text in the images, as in captcha sets, or only names."""

import string
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from dataloupe_loaders.errors import ImageError
from dataloupe_loaders.lazy_images import FileImages
from dataloupe_loaders.sources import Source

_FEWEST_FILES = 3
_FEWEST_SPREAD = 16  # so many random numbers lie within half their range once in 4,000 sets
_SHORTEST, _LONGEST = 3, 8
_LEAST_ASPECT = 2  # wider than 16:9 video frames
_TALLEST_PX = 256  # lower than panoramas
_MOST_MEASURED = 200


def stem(name: str) -> str:
    return name.rpartition("/")[2].rpartition(".")[0]


def reason_against(source: Source, names: Sequence[str]) -> str | None:
    """Say why the names should not be taken for labels unasked, or return None."""
    if len(names) < _FEWEST_FILES:
        return "there are too few to tell"
    texts = {stem(name) for name in names}
    if not all(_SHORTEST <= len(text) <= _LONGEST and text.isalnum() for text in texts):
        return f"they are not all {_SHORTEST} to {_LONGEST} letters and digits"
    if _are_sequential(texts):
        return "they look numbered"
    if _are_hashes(texts):
        return "they look like hashes or ids"
    if not _are_text_strips(source, names):
        return "the images are not wide strips of one size"
    return None


def _are_sequential(texts: set[str]) -> bool:
    if len({text[:2] for text in texts}) == 1:
        return True
    numbers = [text for text in texts if text.isdecimal()]
    if len(numbers) * 2 > len(texts):
        return _are_counted(numbers)
    # img1, img2, or cat1, cat2, dog1: a few words, each with a counter.
    return len({text.rstrip(string.digits) for text in texts}) * 2 <= len(texts)


def _are_counted(texts: Sequence[str]) -> bool:
    numbers = sorted(map(int, texts))
    steps = Counter(after - before for before, after in pairwise(numbers))
    if max(steps.values(), default=0) * 2 > len(numbers) - 1:
        return True
    # What is left of a counter after a random split has uneven steps, but unlike random digits
    # it rarely spreads over all the numbers of its width.
    possible: int = 10 ** max(map(len, texts))
    return len(numbers) >= _FEWEST_SPREAD and (numbers[-1] - numbers[0]) * 2 < possible


def _are_hashes(texts: set[str]) -> bool:
    characters = set("".join(texts))
    if characters <= set(string.digits):
        return min(map(len, texts)) >= 7
    return characters <= set(string.hexdigits)


def _are_text_strips(source: Source, names: Sequence[str]) -> bool:
    sizes, measured = set(), FileImages(source, list(names[:: -(-len(names) // _MOST_MEASURED)]))
    for row in range(len(measured)):
        try:
            width, height = measured.size(row)
        except ImageError:
            continue  # it is reported when it is shown, and says nothing about the others
        sizes.add((width, height))
        if len(sizes) > 1 or width < _LEAST_ASPECT * height or height > _TALLEST_PX:
            return False
    return bool(sizes)
