"""Calls a reader on a line where it starts, and keeps what it reports."""

import os
from collections import defaultdict
from collections.abc import Callable

from msgspec.structs import replace

from firstfault.reading.budget import Budget
from firstfault.reading.cursor import Cursor
from firstfault.reading.endings import Endings
from firstfault.reading.finding import Finding, Mark
from firstfault.reading.reader import Reader
from firstfault.reading.repeats import Copy, Repeats, Trigger
from firstfault.reading.state import LogState

_BARREN_LINES = 1_000
_FAULTS = 5  # of a reader, before it is called no more


def is_strict() -> bool:
    """Whether a fault in a reader or a rule should raise. The tests ask for that."""
    return bool(os.environ.get("FIRSTFAULT_STRICT"))


class Calls:
    def __init__(self, log: LogState, has_trigger: Callable[[str], bool]) -> None:
        self.budget = Budget(log)
        self.repeats = Repeats(log, has_trigger)
        self.endings = Endings(log)
        self.taken: set[int] = set()  # the offsets of the lines of reports
        self.taken_until = 0
        self.resting_until: dict[Reader, float] = {}
        self._log = log
        self._faults: defaultdict[Reader, int] = defaultdict(int)
        self._kept: dict[Finding, Finding] = {}

    def start(self, at: Trigger) -> bool | None:
        """Read or count the report at a trigger, and say if it took the line. `None` past the budget."""
        is_tight = self.budget.is_tight(at.reader, at.offset)
        if is_tight and (has_findings := self.repeats.count(at)) is not None:
            return has_findings
        if not self.budget.allows(at.reader, at.offset):
            return None
        if prequel := self.repeats.counted_prequel(at):
            self._read_after_all(prequel)
        self.read(at, learns=is_tight)
        return False

    def read(self, at: Trigger, *, learns: bool = False) -> None:
        cursor, results = self._call(at)
        peeked = cursor.peeked
        marks = [replace(mark, log=self._log.name) for mark in results if isinstance(mark, Mark)]
        self._log.marks += marks
        if any(mark.kind in ("passed", "failed") for mark in marks):
            self.budget.judges.add(at.reader)
        self.endings.keep(cursor, at.offset, results)
        if findings := self._keep([result for result in results if isinstance(result, Finding)], cursor):
            self._log.last_reported = findings[-1].span[1]
            self.repeats.note_read(at, findings)
            self.budget.found[at.reader] += len(findings)
            self.taken.update(cursor.taken_offsets)
            self.taken_until = max(self.taken_until, cursor.skipped_until)
        elif len(cursor.taken_offsets) > _BARREN_LINES:  # it would find no more from each of these in turn
            self.resting_until[at.reader] = cursor.taken_offsets[-_BARREN_LINES // 10]
        if learns and not marks:  # a mark says something of its own each time
            self.repeats.learn(at, cursor, peeked, findings)

    def read_last_copies(self, position: int | None = None) -> None:
        for copy in self.repeats.last_copies(position):
            try:
                self._read_after_all(copy)
            except Exception as error:
                self.blame(copy.at.reader, error, copy.at.line.number)

    def blame(self, reader: Reader, error: Exception, line: int) -> None:
        if is_strict():
            raise error
        self._faults[reader] += 1
        if self._faults[reader] >= _FAULTS:
            self.resting_until[reader] = float("inf")
        reason = f"{type(error).__name__}: {error}"[:200]
        self._log.warn(f"the reader {reader.name} failed at line {line} ({reason})")

    def _call(self, at: Trigger) -> tuple[Cursor, list[Finding | Mark]]:
        reader = at.reader
        cursor = Cursor(
            self._log,
            format=reader.name,
            offset=at.offset,
            line=at.line,
            match=at.match,
            forms=at.forms,
            loose=reader.loose or not reader.triggers,
        )
        return cursor, list(reader.read(cursor))

    def _read_after_all(self, copy: Copy) -> None:
        if copy.prequel:
            self._read_after_all(copy.prequel)
        cursor, results = self._call(copy.at)
        findings = [result for result in results if isinstance(result, Finding)]
        if copy.give_way(findings):
            self.repeats.note_read_after_all(copy, self._keep(findings, cursor))

    def _keep(self, findings: list[Finding], cursor: Cursor) -> list[Finding]:
        """Nothing that a reader does later can change what it has reported."""
        kept = [cursor.completed(finding) for finding in findings]
        self._kept.update(zip(findings, kept, strict=True))
        for finding in kept:
            finding.wraps = finding.wraps and self._kept.get(finding.wraps)
        self._log.findings += kept
        return kept
