"""Colours that Python hands to the page. They are Okabe and Ito's, safe for colour blindness."""

from collections.abc import Sequence
from itertools import cycle

_BLUE, _ORANGE, _GREEN, _PINK, _SKY, _VERMILION = (
    *("#0072b2", "#e69f00", "#009e73"),
    *("#cc79a7", "#56b4e9", "#d55e00"),
)
_USUAL = {
    **dict.fromkeys(("train", "training", "all"), _BLUE),
    **dict.fromkeys(("test", "testing"), _ORANGE),
    **dict.fromkeys(("val", "valid", "validation", "dev"), _GREEN),
    "extra": _PINK,
}


def split_colours(splits: Sequence[str]) -> dict[str, str]:
    """Give each split its colour, which for the usual names is the same in every dataset."""
    spare = cycle((_SKY, _VERMILION, _PINK, _GREEN))
    colours: dict[str, str] = {}
    for split in splits:
        usual = _USUAL.get(split)
        colours[split] = usual if usual and usual not in colours.values() else next(spare)
    return colours
