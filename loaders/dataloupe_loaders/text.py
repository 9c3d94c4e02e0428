"""Text labels as integer arrays, in the form that CTC losses take."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dataloupe_loaders.errors import DatasetError


@dataclass(frozen=True)
class TextCoding:
    """The alphabet and longest label of a whole dataset, which its subsets keep."""

    alphabet: str
    max_length: int

    @classmethod
    def of(cls, labels: "pd.Series[str]", alphabet: str | None = None) -> "TextCoding":
        """Describe labels. The alphabet defaults to their characters, in code point order."""
        used = set("".join(labels.dropna().tolist()))
        if alphabet is None:
            alphabet = "".join(sorted(used))
        check_alphabet(alphabet)
        if strangers := "".join(sorted(used - set(alphabet))):
            raise DatasetError(f"Labels use {strangers!r}, which alphabet={alphabet!r} lacks.")
        return cls(alphabet, int(labels.fillna("").str.len().to_numpy().max(initial=0)))

    def encode(self, labels: "pd.Series[str]") -> NDArray[np.int64]:
        """Return alphabet index + 1 for each character, padded with 0."""
        width = max(self.max_length, 1)
        points = labels.fillna("").to_numpy(f"U{width}").view(np.uint32).reshape(-1, width)
        known = [ord(character) for character in self.alphabet]
        codes = np.zeros(max(known, default=0) + 1, np.int64)
        codes[known] = np.arange(1, len(known) + 1)
        return codes[points[:, : self.max_length]]


def check_alphabet(alphabet: object) -> None:
    if not isinstance(alphabet, str) or len(set(alphabet)) != len(alphabet):
        raise DatasetError(f"alphabet must be a string of distinct characters, not {alphabet!r}.")
