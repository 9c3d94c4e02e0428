"""How bad input is reported."""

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
