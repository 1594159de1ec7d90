"""Gathers what may state the cause: the readers' reports, and the other lines before each ending."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, takewhile, zip_longest
from operator import attrgetter
from typing import Protocol

from msgspec import Struct

from firstfault.judge.event import Event
from firstfault.judge.outline import STATEMENTS, Outline, Row
from firstfault.judge.run import Run
from firstfault.judge.scopes import Scope
from firstfault.judge.traits import Traits, depth
from firstfault.reading.state import wording

LASTING = frozenset(("test", "located", "difference"))  # a tool goes on after these, and fails at its end
POINTING = frozenset(("exit", "verdict", "pointer", "tally"))
ONLY_POINTING = POINTING - {"tally"}  # a count also tells of what failed
TELLING = STATEMENTS | LASTING | {"complaint", "trouble", "comparison", "tally", "pointer"}
ROUTINE = frozenset(("working", "tidying", "finished", "success", "clean-tally"))
_LOUD = frozenset(("error", "logged", "flagged", "fatal", "exception", "trouble"))
_MUTING = POINTING | {"warning", "chore"}
_FRAMING = frozenset(("echo", "quote", "frame", "passed", "wordless"))
_STATED_ANYWAY = frozenset(("difference", "check"))
_DIFF_LINES = (" ", "\t", "+", "-", "<", ">", "@@", "index ", "new file", "deleted file", "\\ No newline")
_DETAIL_LINES = 60
_BLANK_LINES = 2  # between a line and its details
_BURST_GAP = 3  # lines of other output between two errors of one burst
_ONE_COMMAND = 30  # the same between two errors that one command may have printed
_LAST_WORDS = 2  # lines before an ending that count whatever they say
_QUOTING = 10
_ENDINGS = 3  # of the first, and of the last
_line_of = attrgetter("finding.line")


class LineRules(Protocol):
    """What the rules, ours and the user's, say of a line that no reader knows."""

    def dismisses(self, text: str) -> bool: ...

    def calls_a_symptom(self, text: str) -> bool: ...


class Candidate(Struct, eq=False, kw_only=True):
    stretch: "Stretch"
    line: int
    end: int  # the last line of its report, or of its details
    text: str
    traits: Traits = frozenset()
    event: Event | None = None  # its report, if a reader knows it
    row: Row | None = None  # its line, if none does
    is_symptom: bool = False  # its line, by a rule
    details: list[Row] = []
    heading: Row | None = None
    detail_of: "Candidate | None" = None
    previous: "Candidate | None" = None  # the nearest before it in its burst that is strong, or like it
    unanswered: "Candidate | None" = None  # an earlier strong one, near it and with no work in between
    opener: "Candidate | None" = None  # the first of that burst

    @property
    def is_lasting(self) -> bool:
        if self.event:
            return self.event.is_lasting
        return not self.traits.isdisjoint(LASTING) or ("numbered" in self.traits and bool(self.details))

    @property
    def is_strong(self) -> bool:
        """Whether it states a failure in so many words."""
        if self.event:
            return not self.event.is_wrapper and not self.event.points_elsewhere
        return not self.traits.isdisjoint(STATEMENTS) and self.traits.isdisjoint(_MUTING)

    @property
    def kind(self) -> str:
        """Two of one kind are entries of one list."""
        if self.event:
            return self.event.finding.format
        kinds = ("test", "numbered", "located", "difference", "exception", "error", "logged", "grave")
        return next((kind for kind in kinds if kind in self.traits), "")

    @property
    def stated_at(self) -> int:
        """A line that only leads up to its reason, with a colon, gives way to that reason."""
        if self.text.endswith(":") and not self.is_lasting and self.traits.isdisjoint(("complaint", "grave")):
            return next((row.number for row in self.details[:2] if row.is_output), self.line)
        return self.line

    def output_to(self, line: int) -> int:
        """How much other output stands between it and a later line."""
        return self.stretch.outline.output_between(self.end, line)

    @property
    def repeats_a_kind(self) -> bool:
        """Whether it only goes on with a run of like errors."""
        return self.previous is not None and self.previous.is_strong and self.previous.kind == self.kind

    @property
    def burst(self) -> "Candidate":
        return self.opener or self


class Harmful:
    """The events of a run that did harm, in log order, with what every stretch asks of them."""

    def __init__(self, run: Run, events: Sequence[Event]) -> None:
        self.events = events
        self.wrappers = sorted((event for event in events if event.is_wrapper), key=_line_of)
        ends = (e.finding.span[0] for e in events if e.is_wrapper or e.signal or e.points_elsewhere)
        self.endings = sorted((*ends, *run.failed_lines))


class Stretch:
    """The candidates of one scope, in log order."""

    def __init__(self, run: Run, scope: Scope, events: Sequence[Event], harmful: Harmful) -> None:
        self.run, self.scope = run, scope
        self.outline: Outline = run.outline(scope)
        self._harmful = harmful
        self.candidates = [
            Candidate(stretch=self, line=e.finding.line, end=e.finding.span[1], text=e.statement, event=e)
            for e in events
        ]

    @cached_property
    def endings(self) -> list[int]:
        """The lines that say that something has ended badly, and the one after the scope."""
        scope, ends = self.scope, self._harmful.endings
        pointing = (row for row in self.outline.rows if not row.traits.isdisjoint(POINTING))
        lines = {row.number for row in pointing if not row.report and "harmless" not in row.traits}
        lines.update(ends[bisect_left(ends, scope.first) : bisect_right(ends, scope.last)])
        return [*sorted(lines), scope.last + 1]

    def ending_after(self, line: int) -> int:
        return self.endings[min(bisect_right(self.endings, line), len(self.endings) - 1)]

    @cached_property
    def wordings(self) -> dict[Candidate, int]:
        return {candidate: wording(candidate.text[:300]) for candidate in self.candidates}

    @cached_property
    def first_to_say(self) -> dict[int, Candidate]:
        return {self.wordings[candidate]: candidate for candidate in reversed(self.candidates)}

    @cached_property
    def first_of_kind(self) -> dict[str, Candidate]:
        return {each.kind: each for each in reversed(self.candidates) if "warning" not in each.traits}

    @cached_property
    def last_strong(self) -> Candidate | None:
        return next((each for each in reversed(self.candidates) if each.is_strong), None)

    @cached_property
    def first_wrapper(self) -> Event | None:
        wrappers = self._harmful.wrappers
        index = bisect_left(wrappers, self.scope.first, key=_line_of)
        return wrappers[index] if index < len(wrappers) else None

    @cached_property
    def closing_words(self) -> list[tuple[int, str]]:
        """What the last candidates and reports say, in which an earlier error may be quoted."""
        said = [(each.line, each.text) for each in self.candidates[-_QUOTING:]]
        return said + [
            (event.finding.line, event.finding.message) for event in self._harmful.events[-_QUOTING:]
        ]

    def add_lines(self, rules: LineRules) -> None:
        last_words = {row.number for row in self._last_words()}
        found: list[Candidate] = []
        heading: Row | None = None
        rows = self.outline.rows
        for row, below in zip_longest(rows, rows[1:]):
            if row.report or not (row.traits.isdisjoint(_FRAMING) or row.traits & _STATED_ANYWAY):
                continue
            if found and row.number <= found[-1].end and "difference" in found[-1].traits:
                continue
            following = _near(row, below)
            announced = heading if heading and row.number - heading.number <= _BLANK_LINES + 2 else None
            heading = row if "heading" in row.traits and following else None
            is_wanted = announced or row.number in last_words or _tells(row, following)
            if heading or not is_wanted or rules.dismisses(row.line.text):
                continue
            if self.run.scope_at(row.number, row.line.tags) is self.scope:
                found.append(candidate := self._candidate(row, announced))
                candidate.is_symptom = candidate.is_strong and rules.calls_a_symptom(row.line.text)
        self.candidates = sorted((*self.candidates, *found), key=lambda candidate: candidate.line)

    def _candidate(self, row: Row, heading: Row | None) -> Candidate:
        details = list(self._details(row))
        traits = row.traits
        if not traits.isdisjoint(POINTING) and "grave" not in traits:
            traits -= _LOUD  # however loudly it says so, it only points
        if "test" in traits:
            traits -= {"error", "logged"}  # a word of the test's name
        if details and "arrow" in details[0].traits:
            traits |= {"located"}
        if heading:  # a list of failures holds tests, and a banner one error
            traits |= heading.traits & STATEMENTS or {"test"}
        end = details[-1].number if details else row.number
        text = row.line.text.strip()
        return Candidate(
            stretch=self,
            line=row.number,
            end=end,
            text=text,
            traits=traits,
            row=row,
            details=details,
            heading=heading,
        )

    def _details(self, head: Row) -> Iterator[Row]:
        """The lines that go on with what `head` says."""
        last, column = head.number, depth(head.line.text)
        is_announced = head.line.text.endswith(":")
        if "difference" in head.traits:
            lines = self.outline.after(head.number)
            yield from takewhile(lambda row: row.line.text.startswith(_DIFF_LINES), lines)
            return
        for row in islice(self.outline.after(head.number), _DETAIL_LINES):
            if row.line.tags != head.line.tags:
                continue
            if row.report or row.number > last + _BLANK_LINES + 1:
                return
            is_part = not row.traits.isdisjoint(("frame", "quote", "comparison"))
            if not (is_announced or is_part or depth(row.line.text) > column) or "passed" in row.traits:
                return
            yield row
            last, is_announced = row.number, is_announced and "wordless" in row.traits

    def _last_words(self) -> Iterator[Row]:
        for ending in {*self.endings[:_ENDINGS], *self.endings[-_ENDINGS:]}:
            near = self.outline.before(ending, _DETAIL_LINES)
            output = [row for row in near if row.is_output and "passed" not in row.traits]
            yield from output[:_LAST_WORDS]
            yield from (row for row in near[:1] if "check" in row.traits and ending > self.scope.last)
            if output and output[0].line.indent:  # a stack or a list, whose top says the most
                yield from islice((row for row in output if not row.line.indent), 1)
        if self.scope.ending and len(self.outline.rows) < _DETAIL_LINES:
            yield from islice((row for row in self.outline.rows if row.is_output), 1)

    def find_bursts(self) -> None:
        """Errors with little else between them tell of one failure."""
        outline = self.outline
        previous: Candidate | None = None
        head = strong = latest = (
            previous  # the one with details, the burst's last strong one, and any burst's
        )
        for candidate in self.candidates:
            if head and candidate.row and candidate.line <= head.end:
                candidate.detail_of = head
            elif candidate.row and (
                candidate.is_strong or candidate.is_lasting or "complaint" in candidate.traits
            ):
                head = candidate
            if previous and (
                outline.output_between(previous.end, candidate.line) <= _BURST_GAP
                and not outline.work_between(previous.end, candidate.line)
            ):
                candidate.opener = previous.burst
                candidate.previous = strong or (previous if previous.traits == candidate.traits else None)
            else:
                strong = None
            if latest and outline.output_between(latest.end, candidate.line) <= _ONE_COMMAND:
                candidate.unanswered = None if outline.work_between(latest.end, candidate.line) else latest
            if candidate.is_strong:
                strong = latest = candidate
            if candidate.opener or candidate.event or not candidate.traits.isdisjoint(TELLING):
                previous = candidate


def _near(row: Row, following: Row | None) -> Row | None:
    return following if following and following.number <= row.number + _BLANK_LINES + 1 else None


def _tells(row: Row, following: Row | None) -> bool:
    if not row.traits.isdisjoint(TELLING):
        return True
    if not following or following.report or not row.is_output:
        return False
    return not following.traits.isdisjoint(("frame", "arrow")) or (
        "numbered" in row.traits and following.line.indent > row.line.indent
    )


def gather(run: Run, reports: Sequence[Event], harmful: Sequence[Event], rules: LineRules) -> list[Candidate]:
    """`reports` are those of the run's events that could be its cause. Lines count only in what failed."""
    by_scope: dict[Scope, list[Event]] = {scope: [] for scope in (*run.failed_scopes, run.whole)}
    for event in reports:
        by_scope[run.scope_of(event)].append(event)
    candidates, indexed = [], Harmful(run, harmful)
    for scope, events in by_scope.items():
        stretch = Stretch(run, scope, events, indexed)
        if scope is not run.whole or not run.steps:
            stretch.add_lines(rules)
        stretch.find_bursts()
        candidates += stretch.candidates
    return candidates
