"""The one pass over a log: scan each chunk, and hand every line with a trigger to its readers."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from contextlib import closing

from msgspec import Struct, field

from firstfault import limits
from firstfault.logs.decode import Decoder
from firstfault.logs.lines import Line, Unwrapper
from firstfault.logs.pastes import CONTINUED
from firstfault.logs.scan import BackgroundScan, Hits, Scanner, can_scan_natively
from firstfault.logs.sources import Source
from firstfault.logs.window import Chunk, Window
from firstfault.reading.calls import Calls, is_strict
from firstfault.reading.cursor import local_prefixes
from firstfault.reading.finding import Finding, Mark
from firstfault.reading.floods import Floods, depends_on_numbers
from firstfault.reading.reader import ClosingReader, Reader
from firstfault.reading.repeats import Trigger
from firstfault.reading.restarts import Restarts
from firstfault.reading.spans import Spans
from firstfault.reading.state import LogState, wording
from firstfault.reading.streams import Forms

__all__ = ["Dispatcher", "Reading", "is_strict"]

_OMITTED_IN_A_ROW = 200  # before lines with the same triggers are only counted
_BASELINE_LINES = 500_000
_BACKGROUND_FROM = 4 * limits.MIB
_SLOW_FROM = 100 * limits.KIB
_SCAN_AHEAD = 6  # chunks
_FEW_HITS = 100  # in a chunk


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
    kept: list[Line] = []  # those that lead up to an ending
    usual: frozenset[int] = frozenset()  # the numbers of those of them that the baseline prints too
    is_cut: bool = False  # some of it went unread, so it cannot show that a run passed
    lacks_far_lines: bool = False  # the search for errors before an ending stopped at a limit
    bursts: Spans = field(default_factory=Spans)  # the lines that counted copies fill


class Dispatcher:
    """A set of readers with their triggers compiled, ready for any number of logs."""

    def __init__(self, readers: Iterable[Reader]) -> None:
        self.readers = sorted(readers, key=lambda reader: reader.priority)
        self.last_readers = [reader for reader in self.readers if not reader.triggers]
        by_trigger: dict[str, list[int]] = {}
        for index, reader in enumerate(self.readers):
            for trigger in reader.triggers:
                by_trigger.setdefault(trigger, []).append(index)
        self.scanner = Scanner(list(by_trigger) or ["\x01"])
        self.readers_of = list(by_trigger.values())
        self._narrowed: dict[frozenset[Reader], Scanner] = {}

    def scanner_without(self, spent: frozenset[Reader]) -> Scanner:
        """Blind to the triggers that only these readers want. The others keep their numbers."""
        if spent not in self._narrowed:
            self._narrowed[spent] = Scanner(
                [
                    "\x01" * 9 if all(self.readers[index] in spent for index in readers) else trigger
                    for trigger, readers in zip(self.scanner.triggers, self.readers_of, strict=True)
                ]
            )
        return self._narrowed[spent]

    def read(
        self, source: Source, baseline: frozenset[int] = frozenset(), wordings: set[int] | None = None
    ) -> Reading:
        """`baseline` has the wordings of a passing run's lines. This log's own go into `wordings`."""
        decoder = Decoder(source.name, source.stream)
        unwrapper = Unwrapper(decoder.head, self.scanner.first_trigger)
        log = LogState(source.name, Window(decoder, source.lines_before), unwrapper, decoder.head)
        one_pass = _Pass(self, log)
        restarts = Restarts(log, decoder.head)
        with closing(one_pass):
            for chunk in log.window.chunks():
                one_pass.read_chunk(chunk)
                restarts.search(chunk)
                if wordings is not None and chunk.lines_before < _BASELINE_LINES:
                    lines = chunk.data.split(b"\n")[: _BASELINE_LINES - chunk.lines_before]
                    wordings.update(wording(unwrapper.unwrap(raw, 0).text) for raw in lines)
        one_pass.finish()
        for line in restarts.lines[-1:]:
            one_pass.calls.repeats.split_at(line)
        if log.window.size > _SLOW_FROM and not can_scan_natively():
            log.warn(
                "this CPU lacks the instructions of the fast scan (SSE4.2), so large logs are read slowly"
            )
        kept = one_pass.calls.repeats.less_copies(one_pass.calls.endings.lines)
        return Reading(
            name=log.name,
            findings=log.findings,
            marks=log.marks,
            warnings=decoder.warnings + log.warnings,
            omitted=one_pass.omitted,
            lines=log.window.lines,
            notes=log.notes,
            restarts=restarts.lines,
            kept=kept,
            usual=frozenset(line.number for line in kept if baseline and wording(line.text) in baseline),
            is_cut=one_pass.calls.budget.is_exceeded or bool(source.stream.warnings),
            lacks_far_lines=one_pass.calls.endings.is_short,
            bursts=one_pass.calls.repeats.bursts,
        )


class _Pass:
    def __init__(self, dispatcher: Dispatcher, log: LogState) -> None:
        self._dispatcher = dispatcher
        self._log = log
        self._spent: frozenset[Reader] = frozenset()
        self._scanner = dispatcher.scanner
        self._floods = Floods(dispatcher.scanner.triggers)
        self._omitted_in_a_row: defaultdict[tuple[int, ...], int] = defaultdict(int)
        self._is_flooded = False
        self._scans: BackgroundScan | None = None
        self._submitted: deque[Chunk] = deque()
        self.omitted = 0
        self.calls = Calls(log, lambda text: dispatcher.scanner.first_trigger(text) is not None)

    def close(self) -> None:
        if self._scans:
            self._scans.close()

    def _scan(self, chunk: Chunk) -> Hits:
        scanner = self._scanner
        if self._scans and self._submitted:
            self._submitted.popleft()
            hits = self._scans.next_hits()
        else:
            hits = scanner.scan(chunk.data)
        # Each hit needs the interpreter, so a second thread pays only where they are few.
        while (
            chunk.start >= _BACKGROUND_FROM and len(hits) < _FEW_HITS and len(self._submitted) < _SCAN_AHEAD
        ):
            if not (
                ahead := self._log.window.chunk_at((self._submitted[-1] if self._submitted else chunk).end)
            ):
                break
            self._scans = self._scans or BackgroundScan(scanner)
            self._scans.submit(ahead.data)
            self._submitted.append(ahead)
        return hits

    def read_chunk(self, chunk: Chunk) -> None:
        self._offer_lines(chunk)
        self.calls.read_last_copies(chunk.end)  # while they are still in the window

    def _offer_lines(self, chunk: Chunk) -> None:
        data, window, calls = chunk.data, self._log.window, self.calls
        ends_soon = window.chunk_at(chunk.end + limits.TAIL_BYTES) is None
        calls.budget.tail_start = window.size - limits.TAIL_BYTES if ends_soon else chunk.end
        if chunk.end <= calls.taken_until and not self._submitted:
            return
        if self._is_flooded and not ends_soon and not self._submitted:
            omitted = self._floods.in_chunk(data)
            if omitted is not None:
                self.omitted += omitted
                return
        calls.taken = {offset for offset in calls.taken if offset >= chunk.start}
        hits = self._scan(chunk)
        self._is_flooded = len(hits) > 5 * _FEW_HITS and bool(self._floods.omits)
        start = end = -1
        triggers: list[int] = []
        for position, trigger in hits:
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
        calls, floods = self.calls, self._floods
        if offset in calls.repeats.lines:
            calls.repeats.lines.remove(offset)
            return
        if offset < calls.taken_until:
            return
        key = tuple(triggers)
        if offset < calls.budget.tail_start:
            if floods.omits and (omits := floods.in_line(raw)) is not None:
                self.omitted += omits
                return
            if self._omitted_in_a_row[key] >= _OMITTED_IN_A_ROW:
                self.omitted += 1
                return
        calls.read_last_copies(offset)
        self._log.position = offset
        omitted = self._offer_to_readers(offset, raw, triggers)
        self.omitted += omitted
        self._omitted_in_a_row[key] = self._omitted_in_a_row[key] + 1 if omitted else 0

    def _offer_to_readers(self, offset: int, raw: bytes, triggers: Sequence[int]) -> bool:
        """Whether a failure on this line goes unread."""
        dispatcher, log, calls = self._dispatcher, self._log, self.calls
        indices = {index: trigger for trigger in triggers for index in dispatcher.readers_of[trigger]}
        line, wanted, omitted = None, False, False
        unmatched: list[Reader] = []
        for index in sorted(indices):
            reader = dispatcher.readers[index]
            if (offset in calls.taken and not reader.passive) or offset < calls.resting_until.get(reader, 0):
                wanted = True
                continue
            if line is None or b"\r" in raw:
                line, forms = self._unwrap(raw, dispatcher.scanner.triggers[indices[index]])
            if reader in self._spent:
                continue
            try:
                if not (match := reader.start.search(line.text)):
                    unmatched.append(reader)
                    continue
                line.number = log.window.number_at(offset)
                is_taken = calls.start(Trigger(reader, offset, line, forms, match))
            except Exception as error:
                calls.blame(reader, error, log.window.number_at(offset))
                continue
            if calls.budget.calls[reader] == reader.most_calls:
                self._retire(reader)
            wanted |= is_taken is not None
            if is_taken is None:
                omitted = bool(calls.budget.found[reader])
                is_taken = omitted and not reader.passive  # as it would have been
            if is_taken:
                break
        if (
            line
            and not wanted
            and self._floods.has_become_one(raw)
            and not depends_on_numbers(unmatched, line.text)
        ):
            self._floods.add(raw, omitted)
        return omitted

    def _unwrap(self, raw: bytes, trigger: str) -> tuple[Line, Forms]:
        log = self._log
        line, forms = local_prefixes(
            log.unwrapper.unwrap(raw.removeprefix(CONTINUED), 0, trigger), log.unwrapper.label_kind
        )
        # A process is heard after a reader gave up waiting for it. A frame shows that it was not done.
        if line.tags in log.out_of_reach and log.out_of_reach[line.tags] <= log.position:
            del log.out_of_reach[line.tags]
            if line.indent:
                log.warn("a report may be cut, since too many lines of other processes lie within it")
        return line, forms

    def _retire(self, reader: Reader) -> None:
        self._spent |= {reader}
        self._scanner = self._dispatcher.scanner_without(self._spent)
        self.close()
        self._scans = None
        self._submitted.clear()

    def finish(self) -> None:
        """Run the readers that have no triggers."""
        log, calls = self._log, self.calls
        calls.read_last_copies()
        if not (entry := log.line_before(log.window.size, log.window.lines)):
            return
        log.position = offset = entry[1]
        line, forms = local_prefixes(entry[0], log.unwrapper.label_kind)
        started = {reader.name for reader in calls.budget.calls}
        for reader in self._dispatcher.last_readers:
            if isinstance(reader, ClosingReader) and reader.name not in started:
                continue
            try:
                if match := reader.start.search(line.text):
                    calls.read(Trigger(reader, offset, line, forms, match))
            except Exception as error:
                calls.blame(reader, error, line.number)
