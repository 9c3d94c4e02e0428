"""The strip below the grid that tags, relabels and excludes, and the Review dialog."""

import difflib
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from dataloupe.auditing import remedies
from dataloupe.jobs import Job
from dataloupe.predicting.reading import PREDICTION
from dataloupe.ranges import as_text
from dataloupe.views.part import StatePart, job_status
from dataloupe.views.state import NO_ROWS, BrowserState
from dataloupe.views.uploads import MAX_UPLOAD_BYTES, Upload
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.images import Rows

_MOST_AT_ONCE = 16
"""More samples than this are decided in the background, since each image must be read."""
_MOST_CHOICES = 2000
_REMEDIES = {
    "duplicates": remedies.spare_copies,
    "leaks": remedies.leaked,
    "unreadable": remedies.unreadable,
}


class Review(StatePart):
    _module = "review"
    _watched = ("stage", "focus", "selection", "is_reviewing", "tab")

    def __init__(self, state: BrowserState, **params: Any) -> None:
        super().__init__(state, **params)
        self._review = self.index.review.with_own_history()
        self._upload = Upload()
        self._job: Job[str] | None = None
        self._status, self._error = "", ""
        self._offered: dict[str, Rows] = {}
        self._doubted: set[str] = set()
        self._places: list[int | None] = []
        """The sample that was open at each action, to which undo returns."""

    def refresh(self) -> None:
        rows, (undo, redo) = self._targets(), self._review.history
        can_decide = self.state.tab in ("samples", "map") and not self.is_read_only
        self.send(
            "review",
            count=len(rows) if can_decide else 0,
            isReadOnly=self.is_read_only,
            suggestion=self._suggestion(rows),
            isExcluded=len(rows) > 0 and not self.index.standing.is_kept[rows].any(),
            undo=undo,
            redo=redo,
            status=self._status,
            error=self._error,
            job=job_status(self._job) if self._job else None,
            isOpen=self.state.is_reviewing,
        )
        if self.state.is_reviewing:
            self._send_overview()

    def _do_choices(self) -> None:
        classes, tags = self.index.dataset.classes, self.index.standing.tags
        self.send("choices", label=classes[:_MOST_CHOICES], tag=tags[:_MOST_CHOICES])

    def _do_decide(self, kind: str, text: str = "") -> None:
        rows, review, is_typed_label = self._targets(), self._review, kind == "label"
        if kind == "accept":
            kind, text = "label", self._suggestion(rows)
        several = [each for each in text.split(",") if each.strip()]
        label = several if self.index.dataset.is_multilabel else text
        actions: dict[str, Callable[[Rows], int]] = {
            "label": partial(review.relabel, label=label),
            "tag": partial(review.tag, name=text),
            "untag": partial(review.untag, name=text),
            **{name: getattr(review, name) for name in ("confirm", "exclude", "include", "reset")},
        }
        if is_typed_label and (
            doubt := self._doubt(several if isinstance(label, list) else [text])
        ):
            self._status, self._error = "", doubt
            self.refresh()
        elif len(rows) and (text or kind not in ("label", "tag", "untag")):
            moves_on = kind in ("label", "confirm", "exclude")
            self._act(partial(actions[kind], rows), len(rows), moves_on=moves_on)

    def _do_undo(self) -> None:
        if self._review.history[0] and self._run(lambda: f"Undone: {self._review.undo()}"):
            place = self._places.pop() if self._places else None
            if place is not None and self.state.focus is not None:
                self.state.step_to(place)

    def _do_redo(self) -> None:
        if self._review.history[1] and self._run(lambda: f"Saved: {self._review.redo()}"):
            self._places.append(None)

    def _do_remedy(self, name: str) -> None:
        """Exclude the very samples whose count was shown."""
        rows = self._offered[name]
        self._act(partial(self._review.exclude, rows), len(rows))

    def _do_audit(self) -> None:
        self.state.param.update(tab="audit", is_reviewing=False)

    def _do_view(self, name: str) -> None:
        query = self._review.views[name]
        self.state.is_reviewing = False
        self.state.show(query)

    def _do_keep(self, name: str, isKept: bool) -> None:
        def work() -> str:
            self._review.save_view(name, self.state.query if isKept else None)
            return ""

        self._run(work)

    def _do_export(self) -> None:
        self.send_file("review.jsonl", self._review.dumps())

    def _do_piece(self, offset: int, text: str) -> None:
        if offset < MAX_UPLOAD_BYTES and not self.is_read_only:
            self._upload.add(offset, text)
        self.send("received")

    def _do_import(self, name: str, size: int) -> None:
        self._act(lambda: self._review.loads(*self._upload.take(name, size)), _MOST_AT_ONCE + 1)

    def _do_attach(self, name: str, size: int, split: str, classes: str) -> None:
        def work() -> str:
            own_name, data = self._upload.take(name, size)
            with tempfile.TemporaryDirectory() as folder:
                (path := Path(folder, own_name)).write_bytes(data)
                names = [each.strip() for each in classes.split(",")] if classes.strip() else None
                try:
                    return " ".join(self.index.attach(path, split=split or None, classes=names))
                except DatasetError as error:
                    raise DatasetError(str(error).replace(str(path), own_name)) from error

        self._run(work, in_background=True)

    def _do_close(self) -> None:
        self.state.is_reviewing = False

    def _do_sync(self) -> None:
        """Take up what other tabs and processes have decided."""
        if self._job is None and self.index.is_behind:
            self._job = Job(self._synced(lambda: self._status))
            self._job.start()
            self.refresh()
        self.state.poll()

    def _do_poll(self) -> None:
        if (job := self._job) and not job.is_running:
            self._job, self._status, self._error = None, job.result or "", job.error or ""
            self._settle()
        self.refresh()

    def _targets(self) -> Rows:
        """Return the selection, or the open sample unless several are selected."""
        selection, focus = self.state.selection, self.state.focus
        return np.asarray([focus] if focus is not None and len(selection) < 2 else selection)

    def _doubt(self, typed: list[str]) -> str:
        """Question, once, a new class that looks like a slip for one that exists."""
        known = {name.casefold(): name for name in self.index.dataset.classes}
        for name in {each.strip().casefold() for each in typed} - {"", *known, *self._doubted}:
            begun = [each for each in known if each.startswith(name)]
            if close := begun or difflib.get_close_matches(name, known, 1, 0.75):
                self._doubted.add(name)
                return f"Not saved. Did you mean {known[close[0]]}? Enter {name} again to add it."
        return ""

    def _suggestion(self, rows: Rows) -> str:
        table = self.index.table
        if len(rows) != 1:
            return ""
        columns = [name for name in ("label", "suggested_label", PREDICTION) if name in table]
        label, *offers = (as_text(table[name].iat[rows[0]]) for name in columns)
        return next((each for each in offers if each and each != label), "")

    def _act(self, action: Callable[[], int], count: int, *, moves_on: bool = False) -> None:
        state, before = self.state, self._review.history[0]
        focus, position, rows = state.focus, state.result.position(state.focus), state.result.rows

        def work() -> str:
            return f"Saved: {self._review.history[0]}" if action() else before or ""

        if self._run(work, in_background=count > _MOST_AT_ONCE):
            self._places.append(focus if count == 1 else None)
            if moves_on and count == 1 and position is not None and position + 1 < len(rows):
                following = int(rows[position + 1])
                state.param.update(focus=following, selection=np.array([following]))

    def _run(self, work: Callable[[], str], *, in_background: bool = False) -> bool:
        """Do work and say how it went. Nothing is called saved before the store has returned."""
        work_and_sync = self._synced(work)
        self._status = self._error = ""
        if self.is_read_only:
            self._error = "Not saved: this page is read-only."
        elif self._job is not None:
            self._error = "Not saved: the last action is still being saved."
        elif in_background:
            self._job = Job(work_and_sync)
            self._job.start()
        else:
            try:
                self._status = work_and_sync()
            except DatasetError as error:
                self._error = f"Not saved. {error}"
            self._settle()
        self.refresh()
        return not self._error

    def _synced(self, work: Callable[[], str]) -> Callable[[], str]:
        def work_and_sync() -> str:
            status = work()
            self.index.sync()
            return status

        return work_and_sync

    def _settle(self) -> None:
        state = self.state
        state.poll()
        chosen = state.selection
        if len(chosen) > 1 and not np.isin(chosen, state.result.rows, kind="table").any():
            state.selection = NO_ROWS  # or the next key would act on samples that are out of sight

    def _send_overview(self) -> None:
        index = self.index
        known = _REMEDIES.items() if index.audit.result else ()
        self._offered = {name: find(index.table, index.standing.is_kept) for name, find in known}
        self.send(
            "overview",
            summary=repr(self._review).removeprefix("Review: "),
            remedies={name: len(rows) for name, rows in self._offered.items()} or None,
            views=list(self._review.views),
            splits=index.dataset.splits,
        )
