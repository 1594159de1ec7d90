"""Azure Pipelines: each task lies between `##[section]Starting:` and `##[section]Finishing:`.

A task that prints `##[error]` has failed, or has `continueOnError`; the log does not say which.
"""

from collections.abc import Iterator
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from firstfault.formats.ci import stops
from firstfault.formats.ci.step import (
    Step,
    ci_reader,
    exited,
    failed_steps,
    flagged,
    last_line,
    step_after,
    stop_readers,
    verdict,
)
from firstfault.logs.lines import Line
from firstfault.patterns import Pattern
from firstfault.reading.cursor import Cursor
from firstfault.reading.finding import Finding, Mark

_NAME = "azure-pipelines"
_ABOUT = "Azure Pipelines: the failed task, time limits, cancellation and lost agents"
_BANNER_END = Pattern(r"={20,}(?: Starting Command Output =+)?$")
_BANNER_LINES = 20


class _Task(Struct):
    opening: Line | None = None
    has_failed: bool = False
    error: Line | None = None  # its first `##[error]`


class _Pipeline(Struct):
    task: _Task | None = None


def is_azure(cursor: Cursor) -> bool:
    """GitHub's runner is a fork of Azure's agent, and shares some of its words."""
    return cursor.state(_Pipeline).task is not None


def _running_step(cursor: Cursor) -> Step:
    """The running task, which is about to be reported as failed."""
    pipeline = cursor.state(_Pipeline)
    task = pipeline.task = pipeline.task or _Task()
    task.has_failed = True
    name = task.opening.text.partition("Starting: ")[2] if task.opening else None
    step = step_after(cursor, task.opening, cursor.line.number - 1, name)
    banner = last_line(cursor, _BANNER_END, "=" * 20, before=step.first + _BANNER_LINES)
    return replace(step, first=max(step.first, banner.number + 1)) if banner else step


def _read_start(cursor: Cursor) -> Iterator[Mark]:
    cursor.state(_Pipeline).task = _Task(cursor.line)
    yield from ()


def _read_error(cursor: Cursor) -> Iterator[Mark]:
    if task := cursor.state(_Pipeline).task:
        task.error = task.error or cursor.line
    yield from ()


def _read_exit(cursor: Cursor) -> Iterator[Finding | Mark]:
    yield from exited(cursor, _running_step(cursor), cursor.match["status"])


def _read_finish(cursor: Cursor) -> Iterator[Finding | Mark]:
    task = cursor.state(_Pipeline).task
    if task and task.error and not task.has_failed:
        yield from flagged(cursor, _running_step(cursor), task.error)
    elif cursor.match["task"] == "Finalize Job":
        yield verdict(cursor, passed=not failed_steps(cursor).count)
    cursor.state(_Pipeline).task = _Task()


_reader = partial(ci_reader, _NAME, _ABOUT, "https://github.com/microsoft/azure-pipelines-agent")

READERS = [
    _reader(("##[section]Starting: ",), r"##\[section\]Starting: ", _read_start),
    _reader(("##[section]Finishing: ",), r"##\[section\]Finishing: (?P<task>.*)", _read_finish),
    _reader(("##[error]",), r"##\[error\]", _read_error),
    _reader((" exited with code '",), r"##\[error\][\w.]+ exited with code '(?P<status>-?\d+)'", _read_exit),
    *stop_readers(
        _reader,
        _running_step,
        (
            stops.TIME_LIMIT,
            ("ran longer than the maximum time", "The task has timed out"),
            r"The job running on agent .* ran longer than the maximum time|##\[error\]The task has timed out",
        ),
        (
            stops.RUNNER_LOST,
            ("We stopped hearing from agent", "agent has received a shutdown signal"),
            r"We stopped hearing from agent|The agent has received a shutdown signal",
        ),
    ),
    *stop_readers(
        _reader,
        _running_step,
        (stops.CANCELLED, ("The operation was canceled.",), r"##\[error\]The operation was canceled\.$"),
        unless=lambda cursor: not is_azure(cursor),
    ),
]
