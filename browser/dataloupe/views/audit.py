"""The Audit tab. Opening it starts the audit, which all visitors then share."""

from functools import partial
from typing import Any

from dataloupe.auditing import summary
from dataloupe.auditing.cases import SCORES, Cases, cases_of
from dataloupe.auditing.report import Report
from dataloupe.jobs import Job
from dataloupe.views.part import JobTab, checked_position
from dataloupe.views.state import BrowserState
from dataloupe.views.strips import samples_message

_MOST_CASES = 48


class Audit(JobTab):
    _module = "audit"
    _watched = ("stage", "tab")

    def __init__(self, state: BrowserState, **params: Any) -> None:
        super().__init__(state, **params)
        self._is_shown = False
        self._cases: dict[str, Cases] = {}

    def _do_ready(self) -> None:
        self._is_shown = False
        self.refresh()

    @property
    def _job(self) -> Job[Report]:
        return self.index.audit

    def refresh(self) -> None:
        if self.state.tab != "audit" or not (report := self._awaited()):
            return
        if not self._is_shown:
            self._is_shown = True
            self._send_summary(report)
        self.send("excluded", counts=[*map(self._excluded, summary.findings(report))])

    def _excluded(self, finding: summary.Finding) -> tuple[int, int]:
        """Return how many of a finding's samples the review has excluded, and how many it has."""
        unsorted = finding.query.sorted_by(None)
        return (0 if finding.kind == "shift" else self.index.hidden_count(unsorted)), finding.count

    def _do_finding(self, number: int) -> None:
        found = summary.findings(self._report)
        self.state.show(found[checked_position(number, len(found))].query)

    def _do_show(self, kind: str, row: int | None) -> None:
        focus = None if row is None else checked_position(row, len(self.index.table))
        self.state.show(self._cases[kind].query, focus)

    def _do_cases(
        self, kind: str, threshold: float | None, first: int | None, count: int, seq: int
    ) -> None:
        """Send a page of cases. Without first, it is the last: those nearest the threshold."""
        cases = self._cases[kind] = cases_of(self._report, kind, threshold)
        count = checked_position(count, _MOST_CASES + 1)
        last = max(0, len(cases) - count)
        first = last if first is None else min(max(first, 0), last)
        self.send("count", kind=kind, samples=cases.samples, cases=len(cases), first=first)
        numbers = range(len(cases))[first : first + count]
        self.later(partial(self._send_cases, cases, numbers, seq))

    async def _send_cases(self, cases: Cases, numbers: range, seq: int) -> None:
        shown = [cases[number] for number in numbers]
        rows, described = [row for case in shown for row in case.rows], [*map(vars, shown)]
        blob, samples = await samples_message(self.index, rows)
        self.send("cases", blob, kind=cases.kind, seq=seq, cases=described, samples=samples)

    def _send_summary(self, report: Report) -> None:
        adjustable = [kind for kind in SCORES if kind not in report.skipped]
        self.send(
            "summary",
            samples=len(report.dataset),
            features=report.analysis.feature_name,
            aspect=self.index.thumbnails.aspect,
            findings=[[each.kind, each.subject, each.text] for each in summary.findings(report)],
            passed=summary.passed(report),
            caveats=self.state.worded(summary.caveats(report)),
            kinds=[k for k, mask in report.flagged.items() if mask.any() or k in adjustable],
            thresholds={kind: report.thresholds[kind] for kind in adjustable},
        )

    @property
    def _report(self) -> Report:
        if (report := self.index.audit.result) is None:
            raise LookupError("the audit has not finished")
        return report
