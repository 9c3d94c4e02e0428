"""The image grid. The page draws tiles and reports clicks; this decides what they mean."""

from functools import partial
from typing import Any

import numpy as np

from dataloupe.predicting.reading import PREDICTION
from dataloupe.predicting.scoring import CORRECT
from dataloupe.ranges import as_text
from dataloupe.reviewing.verdicts import ORIGINAL, Verdict
from dataloupe.selecting import Result
from dataloupe.thumbnails import Picture
from dataloupe.views.part import StatePart, checked_position
from dataloupe.views.state import NO_CAPTIONS, NO_ROWS, BrowserState
from dataloupe_loaders.images import Rows

MARKS = "-marks"
"""No column starts with a minus."""
_MOST_FORESEEN = 12
_MOST_TILES = 4096
_MOST_BYTES = 1_500_000
_LONGEST_CAPTION = 300
_SIZES_PX = (128, 176, 256, 352, 512, 1024)


class Grid(StatePart):
    """Every sample that matches the state's query, in one virtual scroll."""

    _module = "grid"
    _watched = ("query", "stage", "captions", "tile_px", "focus", "selection")

    def __init__(self, state: BrowserState, **params: Any) -> None:
        super().__init__(state, **params)
        self._result: Result | None = None
        self._epoch = 0
        """Numbers the results, so that messages about an earlier one can be told apart."""

    def refresh(self) -> None:
        self.changed(set(self._watched))

    def changed(self, names: set[str]) -> None:
        state, result = self.state, self.state.result
        is_new = result is not self._result
        if is_new:
            self._result, self._epoch = result, self._epoch + 1
        self.send(
            "view",
            epoch=self._epoch,
            queryKey=str(hash(state.query)),
            count=len(result.rows),
            isFiltered=bool(result.masks),
            hidden=0 if len(result.rows) else self.index.hidden_count(state.query),
            isWaiting=result.awaited is not None,
            aspect=self.index.thumbnails.aspect,
            tilePx=state.tile_px,
            captions=None if state.captions == NO_CAPTIONS else state.captions,
            focus=result.position(state.focus),
        )
        if "selection" in names:
            mask = np.zeros(len(self.index.table) if len(state.selection) else 0, bool)
            mask[state.selection] = True
            self.send("selection", np.packbits(mask, bitorder="little").tobytes())
        if is_new and self.state.screenful:
            # The first screen goes along unasked, which saves a round trip on every click.
            rows = result.rows[: self.state.screenful].tolist()
            pictures = self.index.thumbnails.ready(rows, self.state.size_px)
            self._send_tiles(self._epoch, None, dict(enumerate(rows)), pictures)

    def _do_want(
        self, epoch: int, seq: int, positions: list[int], sizePx: float, screenful: int
    ) -> None:
        """Answer once, with the tiles that are quick to make. The page asks for the rest."""
        self.state.screenful = min(max(screenful, 0), _MOST_TILES)
        self.state.size_px = next((size for size in _SIZES_PX if size >= sizePx), _SIZES_PX[-1])
        rows = self.state.result.rows
        positions = positions[:_MOST_TILES] if epoch == self._epoch else []
        wanted = {p: int(rows[checked_position(p, len(rows))]) for p in positions}
        pictures = self.index.thumbnails.ready(list(wanted.values()), self.state.size_px)
        if pictures or not wanted:
            self._send_tiles(epoch, seq, wanted, pictures)
        else:
            self.later(partial(self._decode_tiles, epoch, seq, wanted))

    def _do_foresee(self) -> None:
        state, labels = self.state, self.index.dataset.classes[:_MOST_FORESEEN]
        last_screen = state.result.rows[-state.screenful :] if state.screenful else NO_ROWS
        state.foresee([state.query.where(label=name) for name in labels], last_screen)

    async def _decode_tiles(self, epoch: int, seq: int, wanted: dict[int, int]) -> None:
        pictures = await self.index.thumbnails.some(list(wanted.values()), self.state.size_px)
        self._send_tiles(epoch, seq, wanted, pictures)
        if any(each.error for each in pictures.values()):
            self.state.count_problems()

    def _send_tiles(
        self, epoch: int, seq: int | None, wanted: dict[int, int], pictures: dict[int, Picture]
    ) -> None:
        positions = [position for position, row in wanted.items() if row in pictures]
        sizes = np.cumsum([len(pictures[wanted[position]].data) for position in positions])
        positions = positions[: max(1, int(sizes.searchsorted(_MOST_BYTES)))]
        rows = [wanted[position] for position in positions]
        columns = dict.fromkeys(["id", "label", self.state.captions])
        self.send(
            "tiles",
            b"".join(pictures[row].data for row in rows),
            epoch=epoch,
            seq=seq,
            sizePx=self.state.size_px,
            positions=positions,
            rows=rows,
            headers=[pictures[row].header() for row in rows],
            texts={name: self._texts(name, rows) for name in columns if name in self.index.table}
            | self._marks(rows),
        )

    def _marks(self, rows: list[int]) -> dict[str, list[str]]:
        """Return what to flag each tile with, and the label that it had or is predicted to have."""
        table, standing = self.index.table, self.index.standing
        if CORRECT not in table and not len(standing.decided):
            return {}
        marks, labels = [""] * len(rows), self._texts("label", rows)
        correct = self._texts(CORRECT, rows) if CORRECT in table else marks.copy()
        for number, row in enumerate(rows):
            verdict = standing.of(row)
            if verdict.label:
                labels[number] += f" (was {as_text(table[ORIGINAL].iat[row]) or 'unlabelled'})"
            elif correct[number] == "False":
                labels[number] += f" → {table[PREDICTION].iat[row]}"
            decided = "excluded" if verdict.is_excluded else "decided" * (verdict != Verdict())
            marks[number] = f"{'wrong' * (correct[number] == 'False')} {decided}"
        return {MARKS: marks, "label": labels}

    def _texts(self, column: str, rows: list[int]) -> list[str]:
        values = self.index.table[column].array.take(np.array(rows, np.intp))
        return [as_text(value)[:_LONGEST_CAPTION] for value in np.asarray(values, object)]

    def _do_pick(self, epoch: int, position: int, range: list[int], how: str) -> None:
        if epoch != self._epoch:
            return
        state, rows = self.state, self.state.result.rows
        row = int(rows[checked_position(position, len(rows))])
        match how:
            case "click":
                state.param.update(selection=np.array([row]), focus=row)
            case "open":
                state.step_to(row)
            case "toggle":
                state.selection = np.setxor1d(state.selection, [row])
            case "range":
                start, end = (checked_position(each, len(rows)) for each in range)
                others = np.setdiff1d(state.selection, _between(rows, start, end))
                state.selection = np.union1d(others, _between(rows, start, position))
            case "all":
                state.selection = np.sort(rows)

    def _do_escape(self) -> None:
        if self.state.focus is not None:
            self.state.focus = None
        else:
            self.state.selection = NO_ROWS


def _between(rows: Rows, one_end: int, other_end: int) -> Rows:
    return rows[min(one_end, other_end) : max(one_end, other_end) + 1]
