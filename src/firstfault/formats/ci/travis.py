"""Travis CI: `$ command`, its output, then `The command "..." exited with 1.`

A failed command of the `script` phase does not stop the later ones. The commands of `after_failure`
and `after_script` get no such closing line, so they never count as failed steps.
"""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from firstfault.formats.ci import stops
from firstfault.formats.ci.step import (
    Step,
    ci_reader,
    exited,
    failed_steps,
    last_line,
    step_after,
    stop_readers,
    verdict,
)
from firstfault.patterns import Pattern
from firstfault.reading.cursor import Cursor
from firstfault.reading.finding import Finding, Mark

_ABOUT = "Travis CI: the failed command, retries, stalls, and the limits on time and log length"
_COMMAND = Pattern(r"\$ \S")
_UNCLOSED = Pattern(r'The command "(?P<command>.*)')
_CLOSED = Pattern(r'" (?:failed|exited with)')
_COMMAND_LINES = 200


def _running_step(cursor: Cursor) -> Step:
    return step_after(cursor, last_line(cursor, _COMMAND, "$ "), cursor.line.number - 1)


def _read_exit(cursor: Cursor) -> Iterator[Finding | Mark]:
    command, end = cursor.match["command"], cursor.line.number
    if command is None:  # the last line of a command that has several
        line = last_line(cursor, _UNCLOSED, 'The command "')
        if not line or end - line.number > _COMMAND_LINES or _CLOSED.search(line.text):
            return
        command, end = line.text.partition('"')[2], line.number
    command = command.removeprefix("eval ").strip()
    echoes = cursor.behind_holding(f"$ {command[:60]}")
    opening = next((line for line in echoes if _COMMAND.match(line.text)), None)
    step = step_after(cursor, opening, end - 1, command)
    if opening:  # the echo has as many lines as the closing line
        step = replace(step, first=step.first + cursor.line.number - end)
    yield from exited(cursor, step, cursor.match["status"])


def _read_verdict(cursor: Cursor) -> Iterator[Finding | Mark]:
    status = cursor.match["status"]
    if status != "0" and not failed_steps(cursor).count:
        yield from exited(cursor, step_after(cursor, None, cursor.line.number - 1), status)
    yield verdict(cursor, status == "0", status)


def _read_last_try(cursor: Cursor) -> Iterator[Mark]:
    """No try worked, so the earlier ones were not survived after all."""
    opening = last_line(cursor, _COMMAND, "$ ")
    yield cursor.mark("retry", span=(opening.number if opening else 1, cursor.line.number))


def _read_log_end(cursor: Cursor) -> Iterator[Mark]:
    """A script that calls `exit`, or has `set -e`, ends the log before its verdict.

    A paste that was cut off ends so too, so the last command has failed only if its output says so.
    """
    if not failed_steps(cursor).count and any(cursor.behind_holding("travis_time:start")):
        if opening := last_line(cursor, _COMMAND, "$ "):
            yield cursor.mark("passed", line=opening.number, span=(1, opening.number))
            yield cursor.mark("start", line=opening.number)
            yield cursor.mark("end", span=(opening.number + 1, cursor.line.number))


_reader = partial(ci_reader, "travis", _ABOUT, "https://github.com/travis-ci/travis-build")

READERS = [
    _reader(
        ('" exited with ', '" failed and exited with '),
        r'(?:The command "(?P<command>.*)|^[^"]*(?:"[^"]*"[^"]*)*)" (?:failed and )?exited with '
        r"(?P<status>[1-9]\d*)(?: during .*)?\.$",
        _read_exit,
    ),
    _reader(
        ("Done. Your build exited", "Done. Build script exited", "Your build has been stopped"),
        r"Done\. (?:Your build|Build script) exited with:? (?P<status>\d+)|Your build has been stopped\.",
        _read_verdict,
    ),
    _reader(('" failed 3 times',), r'" failed 3 times', _read_last_try),
    _reader((), "", _read_log_end),
    *stop_readers(
        _reader,
        _running_step,
        (stops.NO_OUTPUT, ("No output has been received in",), r"No output has been received in the last \d"),
        (
            stops.TIME_LIMIT,
            (
                "exceeded the maximum time limit for",
                "but your test run exceeded",
                "minutes) reached. Terminating",
            ),
            r"The job exceeded the maximum time limit|I'm sorry but your test run exceeded"
            r"|Timeout \(\d+ minutes\) reached",
        ),
        (
            stops.LOG_LIMIT,
            ("exceeded the maximum log length", "The log length has exceeded"),
            r"The job exceeded the maximum log length|The log length has exceeded the limit",
        ),
        (stops.CANCELLED, ("Done: Job Cancelled",), r"Done: Job Cancelled"),
    ),
]
