"""Whether the cells of a text column list several classes, and which."""

import re
from collections import Counter
from collections.abc import Sequence

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.wording import squashed

_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,'"][^,]*)""")
_PLURALS = ("labels", "tags", "classes", "categories", "genres", "targets", "attributes")


def as_lists(
    cells: Sequence[str], column: str, kind: str | None, ledger: Ledger
) -> list[list[str]] | None:
    """Take distinct cells apart, or return None if each is one class."""
    filled = [cell for cell in cells if cell]
    if filled and all(cell[0] + cell[-1] in ("[]", "()", "{}") for cell in filled):
        return [_bracketed(cell[1:-1]) for cell in cells]
    for separator in "|;, ":
        if not any(separator in cell for cell in filled):
            continue
        lists = [[part.strip() for part in cell.split(separator) if part.strip()] for cell in cells]
        if kind == "multi":
            return lists
        example = next(cell for cell in filled if separator in cell)
        if _are_lists(lists, separator, squashed(column)):
            ledger.note(
                f"A label such as {example!r} is read as several classes. If it is one, pass "
                'label_kind="classes".'
            )
            return lists
        if _are_recombined(lists) or separator == ",":
            ledger.note(
                f"A label such as {example!r} is read as one class. If it lists several, pass "
                'label_kind="multi".'
            )
            return None
    return None


def _bracketed(inside: str) -> list[str]:
    """Read a list as Python, JSON or NumPy prints it."""
    is_bare = not any(mark in inside for mark in ",'\"")
    items = inside.split() if is_bare else ["".join(match) for match in _ITEM.findall(inside)]
    return [item.strip() for item in items if item.strip()]


def _are_lists(lists: list[list[str]], separator: str, column: str) -> bool:
    """Class names often have commas and spaces of their own, as in "tench, Tinca tinca"."""
    if separator in "|;" or column == "tags":
        return True
    if separator == ",":
        return _are_recombined(lists) or (column in _PLURALS and _reuse_parts(lists))
    are_numbers = all(part.isdecimal() for each in lists for part in each)
    return are_numbers or (column in _PLURALS and _are_recombined(lists))


def _are_recombined(lists: list[list[str]]) -> bool:
    """Say whether few parts make up many cells, and the parts also stand alone."""
    alone = {each[0] for each in lists if len(each) == 1}
    combined = {part for each in lists if len(each) > 1 for part in each}
    return len(alone | combined) <= len(lists) and 2 * len(alone & combined) >= len(combined)


def _reuse_parts(lists: list[list[str]]) -> bool:
    uses = Counter(part for each in lists for part in set(each))
    longer = [each for each in lists if len(each) > 1]
    return 2 * sum(any(uses[part] > 1 for part in each) for each in longer) > len(longer)
