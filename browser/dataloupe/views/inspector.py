"""The panel that shows one sample in full."""

from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from dataloupe.auditing.cases import related
from dataloupe.exporting.credits import public_recipe
from dataloupe.inspection import Inspection, as_file, fields_of, links_of, python_line
from dataloupe.jobs import in_pool
from dataloupe.views.part import StatePart, awaited_status, checked_position
from dataloupe.views.state import BrowserState
from dataloupe.views.strips import samples_message
from dataloupe_loaders.errors import ImageError

_SIMILAR = 8
_MOST_COMPARED_UNASKED = 300


class Inspector(StatePart):
    """The sample that the state has in focus."""

    _module = "inspector"
    _watched = ("focus", "query", "stage")

    def __init__(self, state: BrowserState, **params: Any) -> None:
        super().__init__(state, **params)
        self._open: Inspection | None = None
        self._related: object = None
        dataset = self.index.dataset
        self._recipe = public_recipe(dataset) if self.is_read_only else dataset.about.recipe

    def _do_ready(self) -> None:
        self._open = self._related = None
        self.refresh()

    def refresh(self) -> None:
        row, result = self.state.focus, self.state.result
        if row is None:
            self._open = self._related = None
            self.send("sample", row=None)
            return
        fields = fields_of(self.index, row, self.state.query.sort_column)
        self.send(
            "sample",
            row=row,
            fields=fields,
            links=links_of(self.index, row),
            position=result.position(row),
            count=len(result.rows),
            code=python_line(self._recipe, str(fields["id"])),
        )
        self._relate(row)
        if self._open and self._open.row == row:
            return
        self._open = None
        if self.index.thumbnails.is_quick(row):
            self._show(Inspection.of(self.index.dataset, row))
        else:
            self.later(partial(self._decode, row))

    def _relate(self, row: int) -> None:
        """Show the samples that go with this one, or offer to work out their likeness."""
        index, job = self.index, self.index.vectors
        if index.analysis.ready("vectors") is not None:
            if self._related != (key := (row, index.audit.result)):
                self._related = key
                self.later(partial(self._send_related, row))
            return
        if len(index.table) <= _MOST_COMPARED_UNASKED and not index.analysis.settings.model:
            job.start()
        self.send("comparing", job=awaited_status(job))

    async def _send_related(self, row: int) -> None:
        index = self.index
        sections = await in_pool(related, index.analysis, index.audit.result, row, _SIMILAR)
        if row == self.state.focus:
            blob, samples = await samples_message(index, chain(*sections.values()))
            self.send("related", blob, row=row, sections=[*sections.items()], samples=samples)

    def _do_compare(self) -> None:
        self.index.vectors.start()
        self._do_poll()

    def _do_poll(self) -> None:
        self.state.poll()
        if self.state.focus is not None:
            self._relate(self.state.focus)

    def _do_like(self) -> None:
        if self.state.focus is not None:
            sample = self.index.dataset.id_of(self.state.focus)
            self.state.query = replace(self.state.query, like=sample, sort=None, shuffle=None)

    async def _decode(self, row: int) -> None:
        def unless_passed() -> Inspection | None:
            return Inspection.of(self.index.dataset, row) if row == self.state.focus else None

        try:
            sample = await in_pool(unless_passed)
        except ImageError as error:
            self.send("failed", row=row, reason=error.reason)
            return
        if sample and row == self.state.focus:
            self._show(sample)

    def _show(self, sample: Inspection) -> None:
        self._open = sample
        self.send(
            "image",
            sample.preview.data,
            row=sample.row,
            header=sample.preview.header(),
            width=sample.stored.shape[1],
            height=sample.stored.shape[0],
            description=sample.description,
            file=sample.file,
            histograms=sample.histograms,
        )

    def _do_point(self, row: int, x: int, y: int) -> None:
        if (sample := self._open) and sample.row == row:
            height, width = sample.stored.shape[:2]
            values = sample.values_at(checked_position(x, width), checked_position(y, height))
            self.send("values", row=row, x=x, y=y, values=values)

    def _do_detail(self, row: int, box: list[int]) -> None:
        if (sample := self._open) and sample.row == row:
            height, width = sample.stored.shape[:2]
            left, top, right, bottom = box
            checked_position(left, checked_position(right, width + 1))
            checked_position(top, checked_position(bottom, height + 1))
            self.later(partial(self._send_detail, sample, box))

    async def _send_detail(self, sample: Inspection, box: list[int]) -> None:
        detail = await in_pool(sample.detail, *box)
        self.send("detail", detail.data, row=sample.row, box=box, header=detail.header())

    def _do_step(self, by: int) -> None:
        result = self.state.result
        position = result.position(self.state.focus)
        target = 0 if position is None else position + by
        if 0 <= target < len(result.rows):
            self.state.step_to(int(result.rows[target]))

    def _do_close(self) -> None:
        self.state.focus = None

    def _do_filter(self, name: str, value: str) -> None:
        self.state.query = self.state.query.where({self.index.facets[name].name: value})

    def _do_download(self) -> None:
        if self.state.focus is not None:
            self.later(partial(self._download, self.state.focus))

    async def _download(self, row: int) -> None:
        try:
            name, data = await in_pool(as_file, self.index.dataset, row)
        except ImageError as error:
            self.send("failed", row=row, reason=error.reason)
            return
        self.send_file(name, data)
