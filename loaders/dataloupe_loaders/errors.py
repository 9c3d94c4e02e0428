"""How bad input is reported."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


class DatasetError(Exception):
    """Base of every error that bad input causes."""


class DownloadError(DatasetError):
    """No mirror gave the right file."""


class ImageError(DatasetError):
    """One image cannot be read. The rest of the dataset is still usable."""

    def __init__(self, path: str, reason: str) -> None:
        super().__init__(path, reason)
        self.path = path
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


@dataclass(frozen=True)
class Problem:
    """A part of the source that could not be used."""

    path: str
    reason: str


def explain_content(head: bytes) -> str | None:
    """Name what a file really holds, if it is one of the usual results of a failed download."""
    text = head.lstrip(b"\xef\xbb\xbf \t\r\n").lower()
    if not head:
        return "the file is empty. Download or copy it again."
    if text.startswith((b"<!doctype html", b"<html", b"<head", b"<?xml")):
        return "this is a web page (HTML), not data. The server sent an error; download it again."
    if text.startswith(b"version https://git-lfs"):
        return "this is a Git LFS pointer, not data. Run `git lfs pull` to get the file."
    return None


def wrong_content(path: str, head: bytes, expected: str) -> DatasetError:
    """Build the error for a file that is not what its name says."""
    cause = explain_content(head) or f"expected {expected}, but it starts with {head[:8]!r}."
    return DatasetError(f"{path}: {cause}")


def damaged(path: str, error: object) -> DatasetError:
    return DatasetError(
        f"{path}: the file is cut short or damaged ({error}). Download or copy it again."
    )


@contextmanager
def needs_extra(extra: str, subject: str) -> Iterator[None]:
    """Turn a failed import into an error that says how to install what is missing."""
    try:
        yield
    except ImportError as error:
        raise DatasetError(
            f'{subject} needs the {extra} extra. In a clone, run: pip install ".[{extra}]"'
        ) from error


def check_choice(option: str, value: object, choices: tuple[str, ...]) -> None:
    if value is not None and not (isinstance(value, str) and value in choices):
        raise DatasetError(f"{option} must be one of {', '.join(choices)}, not {value!r}.")
