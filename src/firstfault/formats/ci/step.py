"""What every CI system's reader reports of a step that failed: where it lies, and how it ended."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from msgspec import Struct

from firstfault.formats.ci.stops import Stop
from firstfault.formats.shared.signals import signal_category, signal_name
from firstfault.logs.lines import Line
from firstfault.model import Category
from firstfault.patterns import Pattern
from firstfault.reading.cursor import Cursor
from firstfault.reading.finding import Finding, Mark, MarkKind
from firstfault.reading.reader import Reader
from firstfault.redact import cut

_TIMEOUT_STATUS = 124  # of coreutils' `timeout`
_FAILED_STEPS = 100


class Step(Struct, frozen=True):
    """A step's output lies in the lines `first` to `last`. `opening` is the line that names it."""

    first: int
    last: int
    name: str | None = None
    opening: Line | None = None


class FailedSteps(Struct):
    count: int = 0
    last_line: int = 0  # of the latest one's output
    ended_at: int = 0  # the line that said so


def failed_steps(cursor: Cursor) -> FailedSteps:
    return cursor.state(FailedSteps)


def ci_reader(
    name: str,
    about: str,
    link: str,
    triggers: tuple[str, ...],
    start: str,
    read: Callable[[Cursor], Iterable[Finding | Mark]],
) -> Reader:
    """It is passive: a report that was cut off must not hide the end of its step."""
    return Reader(
        name=name,
        about=about,
        link=link,
        triggers=triggers,
        start=Pattern(start),
        read=read,
        priority=90,
        passive=True,
    )


def verdict(cursor: Cursor, passed: bool, status: str | None = None) -> Mark:
    """What the CI system says of the whole job."""
    return cursor.mark(
        "passed" if passed else "failed", value=status, span=(1, cursor.line.number), final=True
    )


def last_line(cursor: Cursor, pattern: Pattern, *literals: str, before: int | None = None) -> Line | None:
    """The nearest line that holds one of `literals` and matches `pattern`, above the line `before`."""
    lines = (line for line in cursor.behind_holding(*literals) if before is None or line.number < before)
    return next((line for line in lines if pattern.match(line.text)), None)


def step_after(cursor: Cursor, opening: Line | None, last: int, name: str | None = None) -> Step:
    """The step that `opening` starts. Without one, all since the last step that is known to have failed."""
    if opening:
        return Step(opening.number + 1, last, name or opening.text.removeprefix("$ "), opening)
    previous = failed_steps(cursor).last_line
    return Step(previous + 1 if previous < last else 1, last, name)


def failed(cursor: Cursor, step: Step, status: str | None, kind: MarkKind = "step") -> list[Mark]:
    """Where the step starts, and last, that it failed. A `failed` one is only a command within a job."""
    steps = failed_steps(cursor)
    if kind == "step":
        steps.count, steps.last_line, steps.ended_at = steps.count + 1, step.last, cursor.line.number
    if steps.count > _FAILED_STEPS:
        cursor.warn(f"only the first {_FAILED_STEPS} failed steps were read")
        return []
    first = min(step.first, cursor.line.number)
    # One line's tag may only be glued to it, so the step is one process's only if its opening has it too.
    process = cursor.line.process if step.opening and step.opening.tags == cursor.line.tags else None
    ending = cursor.mark(
        kind, name=step.name, value=status, span=(first, max(step.last, first)), process=process
    )
    if not step.opening:
        return [ending]
    return [
        cursor.mark("start", name=step.name, line=step.opening.number, text=cut(step.opening.text, 500)),
        ending,
    ]


def exited(
    cursor: Cursor, step: Step, status: str | None, kind: MarkKind = "step"
) -> Iterator[Finding | Mark]:
    """The cursor's line says that `step` ended with an exit status."""
    code = int(status) if status and len(status) < 12 else 0
    signal = signal_name(code - 128) if code > 128 else None
    category: Category = (
        "timeout" if code == _TIMEOUT_STATUS else signal_category(signal) if signal else "other"
    )
    facts = {"status": status, "signal": signal, "step": step.name}
    if marks := failed(cursor, step, status, kind):
        yield cursor.finding(
            None,
            _own_words(cursor),
            category,
            standing="wrapper",
            blame="nobody",
            signature=f"exit code {status}" if status else None,
            facts={name: value for name, value in facts.items() if value},
        )
        yield from marks


def flagged(cursor: Cursor, step: Step, error: Line) -> list[Mark]:
    """`step` has no exit status. It failed by printing `error`, which may or may not say why."""
    marks = failed(cursor, step, None)
    for mark in marks[-1:]:
        mark.line, mark.text = error.number, cut(error.text, 500)
    return marks


def stop_readers(
    reader: Callable[[tuple[str, ...], str, Callable[[Cursor], Iterable[Finding | Mark]]], Reader],
    running: Callable[[Cursor], Step],
    *rows: tuple[Stop, tuple[str, ...], str],
    unless: Callable[[Cursor], bool] | None = None,
) -> list[Reader]:
    """Readers for rows of a stop, its triggers and its pattern. `running` finds the step that it ended."""

    def read(stop: Stop, cursor: Cursor) -> Iterator[Finding | Mark]:
        if unless and unless(cursor):
            return
        step = running(cursor)
        yield cursor.finding(
            stop.type,
            _own_words(cursor),
            stop.category,
            standing=stop.standing,
            blame="nobody",
            facts={"step": step.name} if step.name else {},
            notes=[f"It was running: {cut(step.name, 200)}"] if step.name else [],
        )
        yield from failed(cursor, step, None)
        yield verdict(cursor, passed=False)

    return [reader(triggers, start, partial(read, stop)) for stop, triggers, start in rows]


def _own_words(cursor: Cursor) -> str:
    return cursor.match.string[cursor.match.start() :].strip().removeprefix("##[error]").lstrip()
