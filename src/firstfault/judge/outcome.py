"""Did the run fail? That has an answer even where the cause is not in the log."""

from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import zip_longest

from msgspec import Struct

from firstfault.judge.event import Event
from firstfault.judge.harm import Harm
from firstfault.judge.outline import ASIDES, STATEMENTS, Row, row_of
from firstfault.judge.run import Run
from firstfault.judge.traits import traits_of
from firstfault.judge.weights import Question, Seen, Weighed, Weights, total
from firstfault.model import Outcome
from firstfault.reading.finding import Mark

_VERDICT_LINES = 100  # a verdict with more output after it was only on one stage of the run
_CLOSING_LINES = 120
_CLOSING_OUTPUT = 40
_WORK_LINES = 3  # which show that a run went on after an error
_LAST_LINES, _SHORTLY_BEFORE = 2, 12
_STACK_FRAMES = 2
_FAILURE_WORDS = STATEMENTS | {"complaint", "trouble", "tally", "heading", "comparison", "located"}
_AFTERMATH = ASIDES | _FAILURE_WORDS | {"tidying"}


class Ending:
    """How one run ends."""

    def __init__(self, run: Run, harms: Mapping[Event, Harm], is_dismissed: Callable[[str], bool]) -> None:
        self.run, self.harms, self._is_dismissed = run, harms, is_dismissed
        self.harmful = [event for event in run.events if not harms[event].was_survived]

    @cached_property
    def verdict(self) -> Mark | None:
        """The last word of a runner or a command, if little follows it."""
        last = self.run.verdicts[-1] if self.run.verdicts else None
        return last if last and self.run.reading.lines - last.line <= _VERDICT_LINES else None

    @cached_property
    def unfinished(self) -> Mark | None:
        last_words = {mark.format: mark for mark in self.run.verdicts}
        return next((mark for mark in last_words.values() if mark.kind == "start"), None)

    @cached_property
    def closing(self) -> list[Row]:
        """The last lines, last first, back to where work was still going on or something passed."""
        run, rows = self.run, []
        if run.status or run.steps:
            return []
        passes = [mark.line for mark in run.verdicts if mark.kind == "passed" and mark.line <= run.whole.last]
        first = max(run.whole.first, run.whole.last - _CLOSING_LINES, *(line + 1 for line in passes[-1:]))
        output = work = 0
        for line in reversed(run.lines):
            if line.number < first or output > _CLOSING_OUTPUT or work >= _WORK_LINES:
                break
            if line.text and line.number <= run.whole.last:
                row = row_of(line, run.reports, run.reading.usual)
                if row.report and not self.harms[row.report].fact and run.whole.last == run.reading.lines:
                    break  # whether the run got over that has been weighed already
                if self._is_excused(row):
                    continue
                rows.append(row)
                output += row.is_output and not line.indent
                work += (
                    not row.report and not line.indent and not row.traits.isdisjoint(("working", "passed"))
                )
                if not row.traits.isdisjoint(("success", "clean-tally")):
                    break
        return rows

    def _is_excused(self, row: Row) -> bool:
        if row.report:
            return bool(self.harms[row.report].fact)
        if "tally" in row.traits and (
            self.verdict or any(self.harms[event].fact for event in self.run.events)
        ):
            return True  # it counts what a reader has reported
        return row.is_usual or (
            not row.traits.isdisjoint(_FAILURE_WORDS) and self._is_dismissed(row.line.text)
        )

    def last_with(self, *traits: str) -> Seen | None:
        for row in self.closing:
            if not row.traits.isdisjoint(traits):
                return Seen(row.number)
        return None


OUTCOME: Question[Ending] = Question()


@OUTCOME.evidence
def _failed_status(it: Ending) -> Seen | None:
    status = it.run.status or (it.run.steps[0].ending if it.run.steps else None)
    return Seen(status.line) if status and status.kind != "passed" else None


@OUTCOME.evidence
def _passed_status(it: Ending) -> Seen | None:
    return Seen(status.line) if (status := it.run.status) and status.kind == "passed" else None


@OUTCOME.evidence
def _harmful_report(it: Ending) -> Seen | None:
    return Seen(it.harmful[0].finding.line) if it.harmful else None


@OUTCOME.evidence
def _tool_failed(it: Ending) -> Seen | None:
    return Seen(it.verdict.line) if it.verdict and it.verdict.kind == "failed" and not it.run.status else None


@OUTCOME.evidence
def _tool_passed(it: Ending) -> Seen | None:
    """A pass is only of a part, while something that was started has not ended."""
    if it.run.status or it.unfinished or not it.verdict or it.verdict.kind != "passed":
        return None
    return Seen(it.verdict.line)


@OUTCOME.evidence
def _cut_off_after_an_error(it: Ending) -> Seen | None:
    if not it.unfinished or it.run.status:
        return None
    doubted = (
        e for e in reversed(it.run.events) if e.finding.line > it.unfinished.line and not it.harms[e].fact
    )
    fatal = (e for e in doubted if e.finding.certain or "fatal" in traits_of(e.own_line))
    return next((Seen(event.finding.line, 2) for event in fatal), None) or it.last_with("error", "exception")


@OUTCOME.evidence
def _closing_success(it: Ending) -> Seen | None:
    output = [
        row for row in it.closing if not it.unfinished and row.is_output and "tidying" not in row.traits
    ]
    return next((Seen(row.number) for row in output[:_WORK_LINES] if "success" in row.traits), None)


@OUTCOME.evidence
def _closing_verdict(it: Ending) -> Seen | None:
    return it.last_with("verdict")


@OUTCOME.evidence
def _fatal_words(it: Ending) -> Seen | None:
    return it.last_with("fatal")


@OUTCOME.evidence
def _late_error(it: Ending) -> Seen | None:
    return it.last_with("error", "exception", "flagged", "logged", "grave")


@OUTCOME.evidence
def _last_words(it: Ending) -> Seen | None:
    """An error after which its process printed nothing but details, a stack, advice or more errors."""
    ended: dict[tuple[str, ...], int] = {}  # for each process: the least indentation of its later output
    for row, above in zip_longest(it.closing, it.closing[1:]):
        tags, indent, traits = row.line.tags, row.line.indent, row.traits
        is_reason = (
            "complaint" in traits
            and not traits.isdisjoint(("grave", "logged"))
            and traits.isdisjoint(("warning", "pointer"))
        )
        if is_reason or not traits.isdisjoint(("error", "exception", "fatal", "flagged")):
            if indent < ended.get(tags, indent + 1):
                return Seen(row.number)
        elif traits.isdisjoint(_AFTERMATH) and not (above and above.line.text.endswith(":")):
            ended[tags] = min(indent, ended.get(tags, indent))
    return None


@OUTCOME.evidence
def _closes_badly(it: Ending) -> Seen | None:
    last = [row for row in it.closing if row.is_output and "tidying" not in row.traits][:_LAST_LINES]
    for row in last:
        if not row.traits.isdisjoint(("finished", "working", "passed")):
            return None
        if not row.traits.isdisjoint(_FAILURE_WORDS) and row.traits.isdisjoint(("warning", "note")):
            return Seen(row.number)
    return None


@OUTCOME.evidence
def _nothing_done_after(it: Ending) -> Seen | None:
    """An error that gives a reason, a few lines before the end."""
    for row in [row for row in it.closing if row.is_output][:_SHORTLY_BEFORE]:
        if not row.traits.isdisjoint(("finished", "working", "passed")):
            return None
        if "exception" in row.traits or (
            "error" in row.traits and not row.traits.isdisjoint(("complaint", "grave"))
        ):
            return Seen(row.number)
    return None


@OUTCOME.evidence
def _late_stack(it: Ending) -> Seen | None:
    frames = [row for row in it.closing if "frame" in row.traits]
    return Seen(frames[-1].number) if len(frames) >= _STACK_FRAMES else None


@OUTCOME.evidence
def _late_test(it: Ending) -> Seen | None:
    return it.last_with("test", "comparison")


@OUTCOME.evidence
def _late_tally(it: Ending) -> Seen | None:
    return it.last_with("tally")


@OUTCOME.evidence
def _late_exit(it: Ending) -> Seen | None:
    return it.last_with("exit")


class Judged(Struct, frozen=True):
    outcome: Outcome
    evidence: list[Weighed]


def weigh_outcome(ending: Ending, weights: Weights) -> Judged:
    evidence = OUTCOME.weigh(ending, weights.outcome)
    if total(evidence) >= weights.thresholds["failed"].weight:
        return Judged("failed", evidence)
    has_passed = total(evidence) <= weights.thresholds["passed"].weight and not ending.run.reading.is_cut
    return Judged("passed" if has_passed else "unknown", evidence)
