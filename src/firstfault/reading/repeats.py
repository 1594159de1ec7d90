"""Counts the copies of a report that has been read, so that the budget is spent on what is different.

A report's shape is that of its lines. Once a reader has twice found the same in one shape, it is spared
the copies. A shape that has not been seen, or a known one between other lines, is always read.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct

from firstfault import limits
from firstfault.logs.lines import Line
from firstfault.patterns import Match
from firstfault.reading.cursor import Cursor
from firstfault.reading.finding import Finding
from firstfault.reading.reader import Reader
from firstfault.reading.spans import Spans
from firstfault.reading.state import LogState
from firstfault.reading.streams import Forms, Stream, Tags

_LONGEST = 2_000  # lines
_PEEKED = 8  # lines after a report that count as its surroundings
_EXTENTS = 12  # of the reports that start alike
_SURROUNDINGS = 500  # of one report, beyond which they are taken to say nothing
_SHAPES = 30_000
_PROCESSES = 2_000  # whose latest report is remembered
_BURST_BYTES = limits.LOOK_BACK_BYTES // 2  # between two copies
_LATEST = 10  # copies, of which one may be read after all
_GAP = 10  # lines between two copies of one burst
_COPIES = 1_000  # before one is read again, since its place in the log may matter too


class Trigger(Struct, frozen=True):
    """A line on which a reader would start."""

    reader: Reader
    offset: int
    line: Line
    forms: Forms
    match: Match


class _Extent(Struct, frozen=True):
    """How many of a process's lines a report has on each side of its trigger, and how many were peeked at."""

    merged: bool
    before: int
    after: int
    peeked: int


class _Report(Struct, eq=False):
    """The latest reading of one shape."""

    shape: object
    gist: object
    findings: Sequence[Finding]
    triggers: list[int]  # which of the lines that it took hold one, counted from the first
    is_settled: bool
    copies: int = 0


class Copy(Struct, frozen=True):
    """A report that was counted, and is now to be read after all."""

    at: Trigger
    of: _Report
    prequel: "Copy | None" = None

    def give_way(self, findings: Sequence[Finding]) -> bool:
        """Take back the count, if the reader finds the same as it would have in its turn."""
        counted = (self.at.line.number, self.at.line.process)
        latest = self.of.findings[0].repeats[:-_LATEST:-1]
        if _gist(findings) != self.of.gist or counted not in latest:
            return False
        for finding in self.of.findings:
            del finding.repeats[-1 - latest.index(counted)]
        return True


class Repeats:
    def __init__(self, log: LogState, has_trigger: Callable[[str], object]) -> None:
        self.lines: set[int] = set()  # the offsets of coming lines that belong to a counted copy
        self.bursts = Spans()
        self._log = log
        self._has_trigger = has_trigger
        self._last_copies: dict[object, Copy] = {}  # by shape, the oldest first
        self._readings: defaultdict[object, list[Sequence[Finding]]] = defaultdict(list)  # by shape
        self._counted_shapes: set[int] = set()
        # One death can take two reports, such as an assertion and a stack. Both are read, or neither.
        self._sequels: set[Reader] = set()  # the readers whose reports may go on with another's
        self._latest: dict[Tags, tuple[Trigger, _Report | None]] = {}  # with what it was counted as
        self._extents: defaultdict[tuple[Reader, int], dict[_Extent, None]] = defaultdict(dict)
        self._reports: dict[tuple[Reader, _Extent, bytes], dict[bytes, _Report]] = {}

    def _lines(self, at: Trigger, extent: _Extent) -> tuple[Stream, int, bytes, bytes]:
        """The stream, the trigger's index in it, the shapes of the report and those of its surroundings."""
        streams = self._log.streams(at.forms, merged=extent.merged)
        stream, index = streams.around(
            at.offset, at.line.number, at.line.tags, extent.before + 1, extent.after + extent.peeked
        )
        shapes, first, end = stream.shapes, max(0, index - extent.before), index + extent.after + 1
        around = shapes[max(0, first - 1) : first] + shapes[end : end + extent.peeked]
        return stream, index, shapes[first:end].tobytes(), around.tobytes()

    def count(self, at: Trigger) -> bool | None:
        """Count a report if it is a copy, and say if it took its line. `None` if it must be read."""
        if (prequel := self._prequel(at)) and not prequel[1]:
            return None
        for extent in reversed(self._extents.get((at.reader, self._log.shapes.of(at.line.text)), {})):
            stream, index, own, around = self._lines(at, extent)
            if not (known := self._reports.get((at.reader, extent, own))):
                continue
            report = known.get(around if len(known) <= _SURROUNDINGS else b"any")
            if not report or not report.is_settled or report.copies >= _COPIES:
                return None
            report.copies += 1
            if report.copies == 1 and report.findings:
                self._counted_shapes.update(memoryview(own).cast("q"))
            for finding in report.findings:
                finding.repeats.append((at.line.number, at.line.process))
            if report.findings:
                self.bursts.add(at.line.number - extent.before, at.line.number + extent.after, gap=_GAP)
                self._note_copy(Copy(at, report, self.counted_prequel(at)))
            self.lines.update([stream.offsets[index + later] for later in report.triggers])
            return bool(report.findings)
        return None

    def _note_copy(self, copy: Copy) -> None:
        self._note_latest(copy.at, copy.of)
        if copy.prequel:
            self._last_copies.pop(copy.prequel.of.shape, None)
        self._last_copies.pop(copy.of.shape, None)
        self._last_copies[copy.of.shape] = copy

    def _note_latest(self, at: Trigger, report: _Report | None) -> None:
        if len(self._latest) >= _PROCESSES:
            self._latest.clear()
        self._latest[at.line.tags] = (at, report)

    def _prequel(self, at: Trigger) -> tuple[Trigger, _Report | None] | None:
        if at.reader not in self._sequels or not (latest := self._latest.get(at.line.tags)):
            return None
        is_near = at.offset - latest[0].offset < _BURST_BYTES
        return latest if is_near and latest[0].reader not in self._sequels else None

    def counted_prequel(self, at: Trigger) -> Copy | None:
        """The counted report that the one here may go on with."""
        earlier, report = self._prequel(at) or (None, None)
        return Copy(earlier, report) if earlier and report else None

    def last_copies(self, position: int | None = None) -> Iterator[Copy]:
        """The last copy of each burst that has ended by `position`. It may lie in a later step or run."""
        while self._last_copies:
            copy = next(iter(self._last_copies.values()))
            if position is not None and position - copy.at.offset <= _BURST_BYTES:
                return
            yield self._last_copies.pop(copy.of.shape)

    def note_read_after_all(self, copy: Copy, findings: Sequence[Finding]) -> None:
        self._readings[copy.of.shape].append(findings)

    def less_copies(self, lines: list[Line]) -> list[Line]:
        """Without the lines of counted copies, which would pass for errors that no reader knows."""
        if not self._counted_shapes:
            return lines
        read = {line.number for finding in self._log.findings for line in finding.lines}
        shape_of = self._log.shapes.of
        return [
            line for line in lines if line.number in read or shape_of(line.text) not in self._counted_shapes
        ]

    def split_at(self, line: int) -> None:
        """The log starts over at this line, so later copies count for a report that is later too."""
        for *earlier, last in self._readings.values():
            for findings in earlier:
                if findings[0].line < line <= last[0].line and _gist(findings) == _gist(last):
                    for old, new in zip(findings, last, strict=True):
                        new.repeats += (copy for copy in old.repeats if copy[0] >= line)
                        old.repeats = [copy for copy in old.repeats if copy[0] < line]

    def note_read(self, at: Trigger, findings: Sequence[Finding]) -> None:
        self._note_latest(at, None)
        if any("signal" in finding.facts or finding.continues for finding in findings):
            self._sequels.add(at.reader)

    def learn(self, at: Trigger, cursor: Cursor, peeked: int, findings: Sequence[Finding]) -> None:
        """Remember what a reader has just found, which may be nothing."""
        if cursor.has_used_state and (not findings or any(finding.test for finding in findings)):
            return  # a runner's reader keeps track of sections and tests, so it has to see them all
        if any(finding.samples for finding in findings):
            return  # each rank's place is compared with the others'
        if len(self._reports) >= _SHAPES:
            self._reports.clear()
            self._extents.clear()
        merged = any(line.tags != at.line.tags for line in cursor.taken)
        first = min((finding.span[0] for finding in findings), default=at.line.number)
        before = sum(line.number < at.line.number for line in _excerpts(findings, first))
        extent = _Extent(merged, before, len(cursor.taken) - 1, min(peeked, _PEEKED))
        if before + extent.after > _LONGEST or cursor.skipped_until:
            return
        stream, index, own, around = self._lines(at, extent)
        later = {
            offset: place for place, offset in enumerate(stream.offsets[index : index + extent.after + 1])
        }
        if not later.keys() >= set(cursor.taken_offsets):
            return  # the reader told its lines from others by more than their tags
        extents = self._extents[at.reader, self._log.shapes.of(at.line.text)]
        extents.pop(extent, None)
        extents[extent] = None
        if len(extents) > _EXTENTS:
            del extents[next(iter(extents))]
        known = self._reports.setdefault((at.reader, extent, own), {})
        around = around if len(known) <= _SURROUNDINGS else b"any"
        gist = _gist(findings)
        is_settled = around in known and known[around].gist == gist
        taken = [later[offset] for offset in cursor.taken_offsets[1:]] if is_settled and findings else []
        triggers = [place for place in taken if self._has_trigger(cursor.taken[place].text)]
        shape = (at.reader, own)
        self._last_copies.pop(shape, None)
        if findings:
            self._readings[shape].append(findings)
        known[around] = _Report(shape, gist, findings, triggers, is_settled)


def _gist(findings: Sequence[Finding]) -> object:
    return [
        (each.format, each.type, each.category, each.standing, each.certain, each.test) for each in findings
    ]


def _excerpts(findings: Sequence[Finding], first: int) -> list[Line]:
    """The lines that findings keep, each once."""
    return list(
        {line.number: line for each in findings for line in each.lines if line.number >= first}.values()
    )
