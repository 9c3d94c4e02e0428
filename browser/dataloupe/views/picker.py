"""Chooses another dataset, and shows its download. The page then navigates to it."""

from typing import Any

from dataloupe.library import Library, Shelf
from dataloupe.views.part import Part, awaited_status, job_status


class Picker(Part):
    """A button and its dialog. With is_alone, the dialog is all that the page has to show."""

    _module = "picker"

    def __init__(
        self, library: Library, key: str, *, is_alone: bool = False, **params: Any
    ) -> None:
        super().__init__(**params)
        self._library = library
        self._key = key
        self._is_alone = is_alone
        self._current = library.visit(key)
        self._awaited = self._current if is_alone else None

    def refresh(self) -> None:
        shelves = {shelf.key: shelf for shelf in self._library.listed()}
        own = {shelf.key: shelf for shelf in (self._awaited, self._current) if shelf}
        shelves = {key: shelf for key, shelf in own.items() if key not in shelves} | shelves
        self.send(
            "shelves",
            shelves=[self._describe(shelf) for shelf in shelves.values()],
            title=self._current.title if self._current else "",
            current=self._key,
            awaited=self._awaited and self._awaited.key,
            defaultKey=self._library.default_key,
            canOpen=self._library.can_open,
            isAlone=self._is_alone,
            notice="" if self._current else "That link is for a dataset which is not open here.",
        )

    def _do_open(self, key: str) -> None:
        self._awaited = self._library.open(key)
        self.refresh()

    def _do_path(self, text: str) -> None:
        self._awaited = self._library.open_path(text)
        self.refresh()

    def _do_dismiss(self) -> None:
        self._awaited = None

    def _describe(self, shelf: Shelf) -> dict[str, object]:
        index, entry = shelf.job.result, shelf.entry
        return {
            "key": shelf.key,
            "title": shelf.title,
            "description": entry.credit.description if entry else f"From {shelf.source_name}",
            "samples": len(index.table) if index else entry and entry.samples,
            "downloadBytes": entry.download_bytes if entry and not entry.is_local else 0,
            "isReady": index is not None,
            "job": job_status(shelf.job) if index else awaited_status(shelf.job),
        }
