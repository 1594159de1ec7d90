"""The run that counts in one file: its lines, the steps and commands in it, and how each of them ended."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import cached_property
from operator import attrgetter

from msgspec.structs import replace

from firstfault.judge.event import Event
from firstfault.judge.outline import Outline
from firstfault.judge.scopes import Scope, Scopes, inner_scopes
from firstfault.judge.traits import traits_of
from firstfault.logs.lines import Line
from firstfault.reading.dispatch import Reading
from firstfault.reading.finding import Mark
from firstfault.reading.spans import Spans

_RUN_END_LINES = 60  # between a run's last error and the start of the next run
_ATTEMPT_GAP = 6  # lines between an error and the next, or the word that it is tried again
_BANNER_LINES = 60
_CAPTURED_LINES = 10
_REPORTS_OUTLINED = 100  # of the first, and of the last
_number = attrgetter("number")


class Run:
    """The last run in one file. `events` are all of the file's, in log order."""

    def __init__(self, reading: Reading, events: list[Event]) -> None:
        self.reading, self.events = reading, events
        starts = _restarts(reading, events)
        self.count = len(starts) + 1
        first = starts[-1] if starts else 0
        self.marks = sorted((mark for mark in reading.marks if mark.line >= first), key=attrgetter("line"))
        self.verdicts = [mark for mark in self.marks if mark.kind in ("passed", "failed", "step", "start")]
        self.status = next((mark for mark in reversed(self.verdicts) if mark.final), None)
        scopes = inner_scopes(self.verdicts)
        self.passed_scopes = Scopes((scope for scope in scopes if scope.passed), reading.lines)
        self.failed_scopes = [scope for scope in scopes if not scope.passed and not self._is_forgiven(scope)]
        self.steps = [scope for scope in self.failed_scopes if scope.kind == "step"]
        self._innermost = Scopes(sorted(self.failed_scopes, key=lambda s: s.last - s.first), reading.lines)
        self._steps = Scopes((replace(step, process=None) for step in self.steps), reading.lines)
        self._failed_inside: dict[Scope, Scope | None] = {}
        ends = [mark for mark in self.marks if mark.kind == "end"]
        # A CI system says where the job's own output ends, before the end of the file does.
        end = next((mark.span for mark in reversed(ends) if mark.span), None)
        self.whole = Scope("run", *(end if end and not self.steps else (first, reading.lines)))
        self.first = first
        self._outlines: dict[tuple[Scope, str | None], Outline] = {}

    def _is_forgiven(self, failed: Scope) -> bool:
        assert failed.ending
        return self.passed_scopes.around(failed.ending.line) is not None

    def scope_at(self, line: int, processes: Sequence[str | None]) -> Scope:
        """The innermost failed scope that holds a line, else the whole run."""
        return self._innermost.holding(line, processes) or self.whole

    def is_in_a_failed_step(self, line: int) -> bool:
        return self._steps.holding(line, ()) is not None

    def scope_of(self, event: Event) -> Scope:
        return self.scope_at(event.finding.line, _processes(event))

    def passed_scope_of(self, event: Event) -> Scope | None:
        return self.passed_scopes.holding(event.finding.line, _processes(event))

    def failed_inside(self, outer: Scope) -> Scope | None:
        """The last command that failed within a step or the run."""
        if outer.kind != "command" and outer not in self._failed_inside:
            inner = (s for s in reversed(self._commands) if outer.first <= s.last <= outer.last)
            self._failed_inside[outer] = next(inner, None)
        return self._failed_inside.get(outer)

    @cached_property
    def _commands(self) -> list[Scope]:
        return [scope for scope in self.failed_scopes if scope.kind == "command"]

    @cached_property
    def retry_lines(self) -> set[int]:
        return {mark.line for mark in self.marks if mark.kind == "retry"}

    @cached_property
    def test_runners(self) -> set[str]:
        """The formats that have counted tests."""
        return {mark.format for mark in self.marks if mark.kind == "tests"}

    def verdict_after(self, line: int) -> Mark | None:
        index = bisect_right(self.verdicts, line, key=attrgetter("line"))
        return self.verdicts[index] if index < len(self.verdicts) else None

    @cached_property
    def failed_lines(self) -> list[int]:
        """Where a runner, a command or a step says that it failed."""
        return [mark.line for mark in self.verdicts if mark.kind in ("failed", "step")]

    @cached_property
    def retried(self) -> dict[Event, Mark]:
        """An attempt is the errors that lead up to a retry without a break."""
        events = [event for event in self.events if not event.excuse]
        starts = [event.finding.span[0] for event in events]
        retried: dict[Event, Mark] = {}
        retries = [mark for mark in self.marks if mark.kind == "retry"]
        in_vain = [mark.span for mark in retries if mark.span]
        for mark in retries:
            if any(first <= mark.line <= last for first, last in in_vain):
                continue
            if (index := bisect_left(starts, mark.line)) and _quotes(events[index - 1], mark.line):
                continue
            line, is_whole_job = mark.line, False
            for index in reversed(range(bisect_right(starts, line))):
                event = events[index]
                if event in retried or line - event.finding.span[1] > _ATTEMPT_GAP:
                    break
                is_whole_job |= event.is_wrapper and mark.process is None  # a launcher restarts all
                if is_whole_job or event.finding.process in (None, mark.process):
                    retried[event] = mark
                line = event.finding.span[0]
        return retried

    @cached_property
    def _outlined_events(self) -> list[Event]:
        events = self.events
        if len(events) <= 2 * _REPORTS_OUTLINED:
            return events
        return events[:_REPORTS_OUTLINED] + events[-_REPORTS_OUTLINED:]

    @cached_property
    def lines(self) -> list[Line]:
        """All that are at hand: those before each ending, and those around each report."""
        around = [line for e in self._outlined_events for line in e.finding.before + e.finding.after]
        by_number = {line.number: line for line in around + self.reading.kept}
        return sorted(by_number.values(), key=_number)

    @cached_property
    def reports(self) -> dict[int, Event]:
        """For each of `lines` that is part of a report, that report."""
        reports: dict[int, Event] = {}
        for event in self.events:
            for report in event.reports:
                tags = {line.tags for line in report.lines}
                for line in self._between(*report.span):
                    if not tags or line.tags in tags:
                        reports[line.number] = event
        for event in self._outlined_events:
            if event.is_wrapper or event.is_symptom:
                reports |= {line.number: event for line in self._banner(event) if line.number not in reports}
        return reports

    @cached_property
    def _reported(self) -> Spans:
        """The lines of every report, read or counted, whether or not they were kept."""
        read = (report.span for event in self.events for report in event.reports)
        spans = Spans()
        for span in sorted((*read, *self.reading.bursts.within(0, self.reading.lines))):
            spans.add(*span)
        return spans

    def _banner(self, event: Event) -> list[Line]:
        """The rest of the box that a launcher's report opens or announces: it explains the launcher."""
        first, last = event.finding.span
        tags = event.tags
        near = [
            line
            for line in self._between(first - _BANNER_LINES, last + 2 * _BANNER_LINES)
            if line.tags == tags
        ]
        start, end = bisect_left(near, first, key=_number), bisect_right(near, last, key=_number)
        rules = (line for line in near[max(0, start - 1) : end + 1] if "rule" in traits_of(line.text))
        if not (top := next(rules, None)):
            return []
        below = [line for line in near if line.number >= max(last, top.number + 1)][:_BANNER_LINES]
        return below[: next((index for index, line in enumerate(below) if line.text == top.text), 0)]

    def _between(self, first: int, last: int) -> list[Line]:
        lines = self.lines
        return lines[bisect_left(lines, first, key=_number) : bisect_right(lines, last, key=_number)]

    def outline(self, scope: Scope, process: str | None = None) -> Outline:
        """Of the whole scope, or of one process and whatever started it, whose lines have no tag."""

        if not (outline := self._outlines.get((scope, process))):
            lines, is_own = self._between(scope.first, scope.last), _own_lines(scope, process)
            outline = Outline(lines, self.reports, self.reading.usual, is_own, self._reported)
            self._outlines[scope, process] = outline
        return outline


def _own_lines(scope: Scope, process: str | None) -> Callable[[Line], bool] | None:
    if scope.process:
        return lambda line: scope.process in line.tags
    return (lambda line: not line.tags or process in line.tags) if process else None


def _quotes(event: Event, line: int) -> bool:
    """Whether a later line is inside the report, or in a failed test's captured output."""
    return line <= event.finding.span[1] + (_CAPTURED_LINES if event.finding.test else 0)


def _processes(event: Event) -> list[str | None]:
    return [event.finding.process, *event.tags]


def _restarts(reading: Reading, events: Sequence[Event]) -> list[int]:
    """Where the log starts over soon after an error, as when runs are appended to one file."""
    if not reading.restarts or any(mark.final and mark.span for mark in reading.marks):
        return []  # a CI job is one run, whatever it repeats
    live = [event for event in events if not event.excuse]
    certain = [event.finding for event in live if event.finding.certain]
    ends = [line + each.span[1] - each.span[0] for each in certain for line, _ in each.repeats]
    ends = sorted((*ends, *(each.span[1] for each in certain)))
    starts: list[int] = []
    for line in reading.restarts:
        before = bisect_right(ends, line - 1)
        if before and line - ends[before - 1] <= _RUN_END_LINES and ends[before - 1] > max(starts, default=0):
            starts.append(line)
    later = [event for event in live if starts and event.finding.line >= starts[-1]]
    if later and all(e.is_wrapper or e.finding.standing == "follow-on" or e.victim_rules for e in later):
        return []  # a rank that started late, and then met the others' failure
    return starts
