"""One flight's way through the rules: samples, fixes, runs, patterns, announcements."""

from itertools import count

from recognizers.cleaning import Cleaner, Records
from recognizers.contract import Announcement, Stream, Track
from recognizers.ledger import Ledger, Span
from recognizers.rules.engine import LATERAL, SPIN, VERTICAL, Engine, Report
from recognizers.rules.patterns import Patterns
from recognizers.rules.timeline import Timeline, lateral_span, vertical_span
from recognizers.thresholds import KINDS, THRESHOLDS


class RulesStream(Stream):
    """An eager stream announces a run at its first sign, and withdraws it if nothing comes of that."""

    def __init__(self, kind: str | None, eager: bool) -> None:
        if kind is not None and kind not in THRESHOLDS:
            raise ValueError(f"unknown kind of vehicle {kind!r}; choose from {', '.join(KINDS)}")
        ids = count()
        self._cleaner, self._engine, self._patterns = Cleaner(), Engine(kind, eager), Patterns()
        self._timelines = {tier: Timeline() for tier in (VERTICAL, LATERAL, SPIN)}
        self._ledgers = Ledger("vertical", ids), Ledger("lateral", ids), Ledger("pattern", ids, relabels=True)
        self._closed = False

    def push(self, chunk: Track) -> list[Announcement]:
        return self.push_fixes(self._cleaner.push(chunk))

    def push_fixes(self, fixes: Records) -> list[Announcement]:
        return [said for report in self._engine.push(fixes) for said in self._announce(report, ending=False)]

    def close(self) -> list[Announcement]:
        if self._closed:
            return []
        self._closed = True
        said = self.push_fixes(self._cleaner.close())
        return said + self._announce(self._engine.last_report()._replace(arrival_s=self._cleaner.latest_s), True)

    def _announce(self, report: Report, ending: bool) -> list[Announcement]:
        vertical, lateral, spins = (
            timeline.runs([change for change in report.changes if change.tier == tier], report.now)
            for tier, timeline in self._timelines.items()
        )
        limits = THRESHOLDS[report.kind]
        tiers: list[list[Span]] = [
            [vertical_span(run, limits) for run in vertical],
            [lateral_span(run, limits) for run in lateral],
            self._patterns.spans(vertical, lateral, spins, ending),
        ]
        said = []
        for ledger, spans in zip(self._ledgers, tiers, strict=True):
            said += ledger.update([span._replace(closed=True) for span in spans] if ending else spans, report.arrival_s)
        return said
