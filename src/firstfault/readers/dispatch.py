"""The one pass over a log: scan each chunk, and hand every line with a trigger to its readers."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec import Struct

from firstfault import limits
from firstfault.logs.decode import Decoder
from firstfault.logs.lines import Unwrapper
from firstfault.logs.scan import Scanner
from firstfault.logs.sources import Source
from firstfault.logs.window import Chunk, Window
from firstfault.readers.restarts import Restarts
from firstfault.readers.shared.cursor import Cursor, local_prefixes
from firstfault.readers.shared.finding import Finding, Mark
from firstfault.readers.shared.reader import Reader
from firstfault.readers.shared.state import LogState, wording

_CALLS_PER_READER = 30_000
_LINES_PULLED = 600_000
_BASELINE_LINES = 500_000
_DIGITS = b"0123456789"


def is_strict() -> bool:
    """Whether a fault in a reader or a rule should raise. The tests ask for that."""
    return bool(os.environ.get("FIRSTFAULT_STRICT"))


class Reading(Struct):
    """All that the readers saw in one file."""

    name: str
    findings: list[Finding]
    marks: list[Mark]
    warnings: list[str]
    omitted: int
    lines: int
    notes: list[str]
    restarts: list[int]  # the lines at which the log starts over


class Dispatcher:
    """A set of readers with their triggers compiled, ready for any number of logs."""

    def __init__(self, readers: Iterable[Reader]) -> None:
        self.readers = sorted(readers, key=lambda reader: reader.priority)
        by_trigger: dict[str, list[int]] = {}
        for index, reader in enumerate(self.readers):
            for trigger in reader.triggers:
                by_trigger.setdefault(trigger, []).append(index)
        self.scanner = Scanner(list(by_trigger) or ["\x01"])
        self.readers_of = list(by_trigger.values())

    def read(
        self, source: Source, baseline: frozenset[int] = frozenset(), wordings: set[int] | None = None
    ) -> Reading:
        """`baseline` has the wordings of a passing run's lines. This log's own go into `wordings`, if given."""
        decoder = Decoder(source.name, source.stream)
        unwrapper = Unwrapper(decoder.head, self.scanner.scan)
        log = LogState(source.name, Window(decoder), unwrapper, baseline)
        one_pass = _Pass(self, log)
        restarts = Restarts(log)
        for chunk in log.window.chunks():
            one_pass.read_chunk(chunk)
            restarts.search(chunk)
            if wordings is not None and chunk.lines_before < _BASELINE_LINES:
                lines = chunk.data.split(b"\n")[: _BASELINE_LINES - chunk.lines_before]
                wordings.update(wording(unwrapper.unwrap(raw, 0).text) for raw in lines)
        one_pass.finish()
        warnings = decoder.warnings + log.warnings
        count, omitted = log.window.lines, one_pass.omitted
        return Reading(log.name, log.findings, log.marks, warnings, omitted, count, log.notes, restarts.lines)


class _Pass:
    def __init__(self, dispatcher: Dispatcher, log: LogState) -> None:
        self._dispatcher = dispatcher
        self._log = log
        self._taken: set[int] = set()
        self._taken_until = 0
        self._calls: Counter[Reader] = Counter()
        self._found: Counter[Reader] = Counter()
        self._broken: set[Reader] = set()
        self._idle: set[bytes] = set()  # lines, less their digits, that no reader's `start` matches
        self._misses = 0
        self.omitted = 0

    def read_chunk(self, chunk: Chunk) -> None:
        data = chunk.data
        self._taken = {offset for offset in self._taken if offset >= chunk.start}
        start = end = -1
        triggers: list[int] = []
        for position, trigger in self._dispatcher.scanner.scan(data):
            if position > end:
                if triggers:
                    self._offer(chunk.start + start, data[start:end], triggers)
                start, end = data.rfind(b"\n", 0, position) + 1, data.index(b"\n", position)
                triggers = [trigger]
            elif trigger not in triggers:
                triggers.append(trigger)
        if triggers:
            self._offer(chunk.start + start, data[start:end], triggers)

    def _offer(self, offset: int, raw: bytes, triggers: Sequence[int]) -> None:
        if self._idle and raw.translate(None, _DIGITS) in self._idle:
            return
        dispatcher, log = self._dispatcher, self._log
        indices = {index: trigger for trigger in triggers for index in dispatcher.readers_of[trigger]}
        line, forms, matched = None, [], False
        for index in sorted(indices):
            reader = dispatcher.readers[index]
            if not reader.passive and (offset in self._taken or offset < self._taken_until):
                matched = True
                continue
            if line is None or b"\r" in raw:
                trigger = dispatcher.scanner.triggers[indices[index]]
                line = log.unwrapper.unwrap(raw.removeprefix(b"\x1f"), 0, trigger)
                line, forms = local_prefixes(line, log.label_kind)
            if reader in self._broken:
                continue
            try:
                if match := reader.start.search(line.text):
                    matched = True
                    if self._has_budget(reader, offset):
                        line.number = log.window.number_at(offset)
                        cursor = Cursor(
                            log,
                            format=reader.name,
                            offset=offset,
                            line=line,
                            match=match,
                            forms=forms,
                            loose=reader.loose,
                        )
                        self._run(reader, cursor)
            except Exception as error:
                self._report(reader, error, log.window.number_at(offset))
        if not matched:
            self._misses += 1
            if self._misses > 1000 and len(self._idle) < 20_000 and len(raw) < 1000:
                self._idle.add(raw.translate(None, _DIGITS))

    def _has_budget(self, reader: Reader, offset: int) -> bool:
        """After a flood a reader rests, except at the end of the log, where the verdict is."""
        self._calls[reader] += 1
        is_full = self._found[reader] >= limits.FINDINGS_PER_READER
        if not is_full and self._calls[reader] <= _CALLS_PER_READER:
            # A reader that has said little is heard even when others have used up the log's share.
            if self._log.lines_pulled <= _LINES_PULLED or self._calls[reader] <= 20:
                return True
        distance = limits.TAIL_BYTES if self._log.lines_pulled <= 2 * _LINES_PULLED else 4096
        if self._log.window.is_near_end(offset, distance):
            return True
        if self._found[reader]:
            self.omitted += 1
        if not reader.passive:
            self._log.warn(f"too many {reader.name} reports: only the first and the last ones were read")
        return False

    def _run(self, reader: Reader, cursor: Cursor) -> None:
        results = list(reader.read(cursor))
        findings = [result for result in results if isinstance(result, Finding)]
        for finding in findings:
            cursor.complete(finding)
        for mark in results:
            if isinstance(mark, Mark):
                mark.log = self._log.name
                self._log.marks.append(mark)
        if findings:
            self._log.findings += findings
            self._found[reader] += len(findings)
            self._taken.update(cursor.taken_offsets)
            self._taken_until = max(self._taken_until, cursor.skipped_until)

    def _report(self, reader: Reader, error: Exception, number: int) -> None:
        if is_strict():
            raise error
        self._calls[reader] += _CALLS_PER_READER // 5
        if self._calls[reader] >= _CALLS_PER_READER:
            self._broken.add(reader)
        reason = f"{type(error).__name__}: {error}"[:200]
        self._log.warn(f"the reader {reader.name} failed at line {number} ({reason})")

    def finish(self) -> None:
        """Run the readers that have no triggers."""
        log = self._log
        if (offset := log.window.start_of_line_before(log.window.size)) is None:
            return
        entry = log.line_at(offset, log.window.lines, False)
        assert entry is not None
        line, forms = local_prefixes(entry[0], log.label_kind)
        for reader in self._dispatcher.readers:
            try:
                if not reader.triggers and (match := reader.start.search(line.text)):
                    cursor = Cursor(
                        log,
                        format=reader.name,
                        offset=offset,
                        line=line,
                        match=match,
                        forms=forms,
                        loose=True,
                    )
                    self._run(reader, cursor)
            except Exception as error:
                self._report(reader, error, line.number)
