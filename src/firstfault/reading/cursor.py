"""A reader's view of a log: the unwrapped lines of one process, from the line that triggered it."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from operator import attrgetter
from typing import Any, TypeVar

from msgspec.structs import replace

from firstfault import limits
from firstfault.logs import prefixes
from firstfault.logs.learn import learn_lead
from firstfault.logs.lines import Line
from firstfault.model import Category
from firstfault.patterns import Match, Pattern
from firstfault.reading.finding import Finding, Mark, MarkKind
from firstfault.reading.state import LogState
from firstfault.reading.streams import Forms, Tags, without
from firstfault.redact import cut

_KEPT_FIRST, _KEPT_LAST = 40, 20
_LEARNT_PREFIXES = 3  # with listed ones between them
_RUN_GAP = 4096
_BYTES_PER_LINE = 16 * limits.KIB  # searched in the time that unwrapping one line takes
_number = attrgetter("number")

State = TypeVar("State")


def local_prefixes(line: Line, label_kind: str) -> tuple[Line, Forms]:
    """Strip the ambiguous prefixes from a line that may start a report, and say which it had."""
    found: Forms = ()
    while len(found) < 4 and line.text[:1] in prefixes.LABEL_OR_QUOTE_STARTS:
        if prefixes.QUOTE.match(line.text):
            form = prefixes.QUOTE
        elif prefixes.LABEL.match(line.text) and prefixes.LABEL not in found:
            form = prefixes.LABEL
        else:
            break
        found += (form,)
        line = without(line, (form,), label_kind)
    return line, found


def _is_spacer(line: Line) -> bool:
    """In a double-spaced log."""
    return not line.text and line.number % 2 == 0


class Cursor:
    """Pulls the lines of one report.

    `line` is the line that triggered the reader, `match` is the match of its `start` there, and
    `lead` is the stray text before that match. Lines of other processes are passed over.
    """

    def __init__(
        self,
        log: LogState,
        *,
        format: str,
        offset: int,
        line: Line,
        match: Match,
        forms: Forms,
        loose: bool,
    ) -> None:
        self._log = log
        self.match = match
        self.line = line
        self.lead = line.text[: match.start()]
        self.taken: list[Line] = []  # all lines so far, starting with `line`
        self.taken_offsets = [offset]
        self.skipped_until = 0
        self.has_used_state = False
        self._format = format
        self._start = offset
        self._forms = forms
        self._loose = loose
        self._is_patient = True
        self._ahead: deque[tuple[Line, int]] = deque()
        self._rewind()
        if self.lead.strip():
            self._read_lead()
        if self.line.tags and not loose:
            # A logger tags the first line of a message and no other.
            self._loose = True
            self._loose = not any(line.tags == self.line.tags for line in islice(self.ahead(), 3))
            self._rewind()
        self.taken.append(self.line)

    def _rewind(self) -> None:
        self._ahead.clear()
        self._source = self._pull(self._start, self.line.number, skip_first=True)

    def _read_lead(self) -> None:
        """What precedes the report's first words may be a prefix, or a progress bar and a tag."""
        loose, self._loose = self._loose, False
        for _ in range(_LEARNT_PREFIXES):
            following = [line.text for line in islice(self.ahead(), 4)]
            if not self.lead.strip() or not (learnt := learn_lead(self.lead, following)):
                break
            self._forms = (*self._forms, learnt)
            size = len(self.line.text)
            self.line = without(self.line, (learnt,), self._log.unwrapper.label_kind)
            self.lead = self.lead[size - len(self.line.text) :]
            self._rewind()
        self._loose = loose
        if glued := prefixes.GLUED.search(self.lead[-120:]):
            tags: list[str] = []
            self.lead = self.lead[: -len(glued[0])]
            prefixes.strip_known(glued[0], tags)
            family = tags[0].rstrip("0123456789")
            outer = [tag for tag in self.line.tags if tag.rstrip("0123456789") not in (family, "rank ")]
            text = self.line.text[len(self.lead) + len(glued[0].rstrip()) :].removeprefix(" ")
            self.line = Line(self.line.number, text, (*outer, *tags), self.line.time)
        self._rewind()

    def _accepts_fewer_tags(self, line: Line) -> bool:
        return self._loose and line.tags == self.line.tags[: len(line.tags)]

    def _wanted(self) -> list[Tags]:
        tags = self.line.tags
        return [tags[:size] for size in range(len(tags) + 1)] if self._loose else [tags]

    def _pull(self, offset: int, number: int, *, skip_first: bool) -> Iterator[tuple[Line, int]]:
        log, pulled = self._log, 0
        end = self._start + limits.LOOK_AHEAD_BYTES
        if skip_first and (first := log.window.line_at(offset)):
            offset = first[1]
        while entry := log.line_at(offset, number, True):
            line, following, _ = entry
            number = line.number
            if pulled >= limits.REPORT_LINES or offset >= end:
                log.warn("a report is longer than the limit, so its end was cut")
                return
            if self._forms:
                line = without(line, self._forms, log.unwrapper.label_kind)
            if line.tags != self.line.tags and not self._accepts_fewer_tags(line):
                if not (
                    found := log.streams(self._forms).following(
                        offset, number, self._wanted(), self._is_patient
                    )
                ):
                    return
                if found[0] > offset:
                    following, number = found[0], found[1] - log.window.has_own_number(found[0])
            elif not (log.unwrapper.double_spaced and _is_spacer(line)):
                pulled += 1
                yield line, offset
            offset = following

    @property
    def name(self) -> str:
        """The log's name."""
        return self._log.name

    @property
    def last_reported(self) -> int:
        """The last line of the latest report, by any reader. A report that is read backwards ends there."""
        return self._log.last_reported

    def state(self, kind: type[State]) -> State:
        """This log's one instance of a class that needs no arguments: what a reader keeps between reports."""
        self.has_used_state = True
        if kind not in self._log.states:
            self._log.states[kind] = kind()
        state: State = self._log.states[kind]
        return state

    def warn(self, warning: str) -> None:
        """Tell the user that the answer may be incomplete."""
        self._log.warn(warning)

    def note(self, sentence: str) -> None:
        """Tell the user something that helps if the outcome stays unknown."""
        self._log.notes.append(sentence)

    def name_labels(self, kind: str) -> None:
        """Say what the number in a `3: ` prefix stands for from here on: a "rank", or a "test"."""
        self._log.name_labels(kind)

    def as_printed(self, size: int) -> str:
        """The last `size` bytes of `line`, with its prefixes and what a carriage return drew over."""
        entry = self._log.window.line_at(self._start)
        return entry[0][-size:].decode(errors="replace") if entry else ""

    def peek(self, skip: int = 0) -> Line | None:
        """The next line, or the one `skip` lines after it, without taking it."""
        while len(self._ahead) <= skip:
            if (entry := next(self._source, None)) is None:
                return None
            self._ahead.append(entry)
        return self._ahead[skip][0]

    def ahead(self) -> Iterator[Line]:
        """The coming lines, without taking them. Take none while this is in use."""
        ahead, skip = self._ahead, 0
        while skip < len(ahead) or self.peek(skip):
            yield ahead[skip][0]
            skip += 1

    def next(self) -> Line | None:
        """Take the next line."""
        if not self._ahead and self.peek() is None:
            return None
        line, offset = self._ahead.popleft()
        self.taken.append(line)
        self.taken_offsets.append(offset)
        return line

    def pass_over(self, count: int) -> None:
        """Move past lines that are not of this report, and leave them to other readers."""
        for _ in range(count):
            if self.next():
                self.taken_offsets.pop()

    def take(self, pattern: Pattern) -> Match | None:
        """Take the next line if `pattern` matches at its start."""
        if (line := self.peek()) and (match := pattern.match(line.text)):
            self.next()
            return match
        return None

    def take_while(self, wanted: Callable[[Line], object], limit: int = limits.REPORT_LINES) -> list[Line]:
        lines: list[Line] = []
        while len(lines) < limit and (line := self.peek()) and wanted(line):
            self.next()
            lines.append(line)
        return lines

    def skip_blank(self) -> None:
        self.take_while(lambda line: not line.text, limit=50)

    def find(self, pattern: Pattern, within: int, *, stop: Pattern | None = None) -> Match | None:
        """Take lines through the first that matches `pattern`. Takes none if `stop` or the limit is first."""
        for index, line in enumerate(islice(self.ahead(), within)):
            if match := pattern.match(line.text):
                for _ in range(index + 1):
                    self.next()
                return match
            if stop and stop.match(line.text):
                break
        return None

    def skip_run(self, literal: str, keep: int = 0) -> int:
        """Leap, at native speed, over a flood of lines that hold `literal`, such as a million frames.

        Stops before the last `keep` lines that hold it, and returns how many such lines were passed.
        """
        if self.peek() is None:
            return 0
        window, needle = self._log.window, literal.encode()
        start = position = self._ahead[0][1]
        count = 0
        while position < self._start + limits.LOOK_AHEAD_BYTES - limits.MIB:
            stretch = window.bytes_at(position, _RUN_GAP)
            if (last := stretch.rfind(needle)) < 0:
                break
            count += stretch.count(needle)
            position += last + len(needle)
        if count <= keep:
            return 0
        position = window.start_of_line_before(position) or 0
        entry = window.line_at(position)
        position = entry[1] if entry else position
        while keep and position > start:
            position = window.start_of_line_before(position) or 0
            if (entry := window.line_at(position)) and needle in entry[0]:
                keep, count = keep - 1, count - 1
        self._ahead.clear()
        before = window.start_of_line_before(position) or 0
        self._source = self._pull(position, window.number_at(before), skip_first=False)
        self.skipped_until = position
        return count

    def behind(self, *, own: bool = True) -> Iterator[Line]:
        """The lines before `line`, nearest first. `own=False` gives those of every process."""
        log, offset, number = self._log, self._start, self.line.number
        numbered = log.window.has_own_number(offset)
        floor = self._start - limits.LOOK_BACK_BYTES
        fence = log.pasted_from if log.pasted_from < number else -1
        forms, tags, is_spaced = self._forms, self.line.tags, log.unwrapper.double_spaced
        while offset > floor and (found := log.line_before(offset, number := number - numbered)):
            line, offset, numbered = found
            if number <= fence:
                return
            if forms:
                line = without(line, forms, log.unwrapper.label_kind)
            if own and line.tags != tags and not self._accepts_fewer_tags(line):
                streams = log.streams(forms)
                if not (place := streams.preceding(offset, number, self._wanted(), self._is_patient, floor)):
                    return
                if place[0] < offset and (entry := log.window.line_at(place[0])):
                    offset, number, numbered = entry[1], place[1], False
            elif not (is_spaced and _is_spacer(line)):
                if offset <= floor and own:
                    log.warn("a report may have lost its start, since that lies too far back")
                yield line

    def behind_holding(self, *literals: str) -> Iterator[Line]:
        """Those earlier lines, of any process, that hold one of `literals`. The others cost no time."""
        log = self._log
        # So that a flood of searches meets the budget.
        log.lines_pulled += min(self._start, limits.LOOK_BACK_BYTES) // _BYTES_PER_LINE
        own = log.line_at(self._start, self.line.number, False)
        is_quoted = own is not None and own[0].text != self.line.text
        for start in log.window.starts_holding(map(str.encode, literals), self._start):
            if found := log.line_at(start, log.window.number_at(start), False):
                yield local_prefixes(found[0], log.unwrapper.label_kind)[0] if is_quoted else found[0]

    def finding(self, type: str | None, message: str, category: Category, **fields: Any) -> Finding:
        """A finding for the lines taken so far. `fields` are those of `Finding`."""
        last = next((line for line in reversed(self.taken) if line.text), self.line)
        defaults: dict[str, Any] = {
            "format": self._format,
            "line": self.line.number,
            "span": (self.line.number, last.number),
            "process": self.line.process,
            "time": self.line.time,
        }
        given = {name: value for name, value in fields.items() if value is not None}
        return Finding(type=type, message=message, category=category, **(defaults | given))

    def mark(self, kind: MarkKind, **fields: Any) -> Mark:
        """A mark on `line`. `fields` are those of `Mark`."""
        defaults: dict[str, Any] = {
            "format": self._format,
            "line": self.line.number,
            "text": cut(self.line.text, 500),
            "process": self.line.process,
        }
        return Mark(kind=kind, **(defaults | fields))

    @property
    def peeked(self) -> int:
        """How many lines were looked at and not taken."""
        return len(self._ahead)

    def completed(self, reported: Finding) -> Finding:
        """A copy with a bounded excerpt, since a pipe cannot be read twice."""
        finding = replace(
            reported,
            stacks=[replace(stack, frames=list(stack.frames)) for stack in reported.stacks],
            facts=dict(reported.facts),
            notes=list(reported.notes),
            repeats=[],
        )
        first, last = finding.span = (min(finding.span[0], finding.line), max(finding.span[1], finding.line))
        self._is_patient = False
        earlier = []
        for line in self.behind():
            earlier.append(line)
            if len(earlier) > 4 and earlier[-4].number < first:
                break
        # One call can give thousands of findings, so each looks only at the lines around its own.
        start = max(0, bisect_left(self.taken, first, key=_number) - 4)
        around = self.taken[start : bisect_right(self.taken, last, key=_number) + 6]
        known = [*reversed(earlier), *around, *islice(self.ahead(), 6)]
        inside = [line for line in known if first <= line.number <= last]
        if len(inside) > _KEPT_FIRST + _KEPT_LAST:
            middle = inside[_KEPT_FIRST:-_KEPT_LAST]
            near = [line for line in middle if -4 <= line.number - finding.line <= 8][:13]
            inside = inside[:_KEPT_FIRST] + near + inside[-_KEPT_LAST:]
        finding.log = self._log.name
        finding.lines = finding.lines or inside
        finding.before = [line for line in reversed(known) if line.number < first][:4]
        finding.after = [line for line in known if line.number > last][:6]
        finding.message = cut(finding.message.strip(), limits.MESSAGE_CHARACTERS)
        if len(finding.stacks) > limits.STACKS:
            self._log.warn(f"only the first {limits.STACKS} stacks of a failure are kept")
            del finding.stacks[limits.STACKS :]
        if any(stack.omitted for stack in finding.stacks):
            self._log.warn(f"only {limits.FRAMES:,} frames of a stack are kept")
        return finding
