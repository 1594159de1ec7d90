"""GitHub Actions: a job's log, `gh run view --log`, and the per-step files of a run's zip.

A step starts with a folded header, `##[group]Run ...`. A script fails with `Process completed with
exit code`; any other `##[error]` in it is only an annotation. An action fails with an `##[error]` of
its own, and may print more after that, or with no mark at all. The log has no verdict, and a step
with `continue-on-error` fails in the same words as any other.
"""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from firstfault.formats.ci import stops
from firstfault.formats.ci.azure import is_azure
from firstfault.formats.ci.step import (
    Step,
    ci_reader,
    exited,
    failed_steps,
    flagged,
    step_after,
    stop_readers,
    verdict,
)
from firstfault.logs.lines import Line
from firstfault.patterns import Pattern
from firstfault.reading.cursor import Cursor
from firstfault.reading.finding import Finding, Mark
from firstfault.reading.reader import ClosingReader

_ACTION = Pattern(r"[\w.-]+/[\w./-]+@\S+$|docker://")
_SETS_UP = Pattern(r"[\w.-]+/(?:checkout|setup-[\w-]+|[\w-]+-toolchain|cache(?:/restore)?)@")
_STEP_FILE = Pattern(r"(?:^|[/\\!])\d+_[^/\\]+\.txt$")
_HEADER_LINES = 400


class _Job(Struct):
    start: int = 0
    opening: Line | None = None  # of the running step
    is_script: bool = False
    has_failed: bool = False  # the running step has
    error: Line | None = None  # the running step's first `##[error]`
    steps: int = 0
    failed_steps: int = 0
    went_on: int = 0  # the line where the job last set up a tool, as only a healthy job does
    last_action: tuple[int, int] | None = None  # the job's last step, if that is no script


class _Jobs(Struct):
    running: _Job | None = None


def _job(cursor: Cursor) -> _Job:
    jobs = cursor.state(_Jobs)
    jobs.running = jobs.running or _Job()
    return jobs.running


def _running_step(cursor: Cursor, last: int | None = None) -> Step:
    """The running step, which is about to be reported as failed."""
    job, last = _job(cursor), last or cursor.line.number - 1
    job.has_failed, job.error = True, None
    job.failed_steps += 1
    if not job.opening:
        return step_after(cursor, None, last)
    name = job.opening.text.partition("##[group]")[2].removeprefix("Run ")
    step = step_after(cursor, job.opening, last, name or job.opening.text)
    return replace(step, first=_header_end(cursor, job.opening) + 1)


def _header_end(cursor: Cursor, opening: Line) -> int:
    """The header repeats the script and its environment, which are not output."""
    end = opening.number
    if "##[group]" in opening.text:
        for line in cursor.behind_holding("##[endgroup]"):
            if line.number < opening.number:
                break
            end = line.number
    return end if end - opening.number <= _HEADER_LINES else opening.number


def _forgive(cursor: Cursor) -> Iterator[Mark]:
    """Another step fails. Those before the job went on to set up a tool had `continue-on-error`."""
    job = _job(cursor)
    if job.failed_steps and job.went_on > job.start:
        yield cursor.mark("passed", line=job.went_on, span=(job.start, job.went_on))


def _close_step(cursor: Cursor, last: int) -> Iterator[Mark]:
    job = _job(cursor)
    if (error := job.error) and not (job.is_script or job.has_failed or is_azure(cursor)):
        yield from _forgive(cursor)
        yield from flagged(cursor, _running_step(cursor, last), error)
    if job.opening and "##[group]" in job.opening.text:
        job.last_action = None if job.is_script else (job.opening.number, last)
    job.opening, job.error, job.is_script, job.has_failed = None, None, False, False


def _read_header(cursor: Cursor) -> Iterator[Mark]:
    title = cursor.match["title"]
    is_script = not _ACTION.match(title)
    if is_script and not ((first := cursor.peek()) and first.text.strip() == title.strip()):
        # A local action, or a group that a script opened and happened to call "Run ...".
        for line in islice(cursor.ahead(), _HEADER_LINES):
            if line.text.lstrip().startswith(("shell: ", "with:", "##[endgroup]")):
                is_script = "shell: " in line.text
                if "##[" in line.text and not title.startswith("./"):
                    return
                break
    yield from _close_step(cursor, cursor.line.number - 1)
    job = _job(cursor)
    job.opening, job.is_script, job.steps = cursor.line, is_script, job.steps + 1
    if _SETS_UP.match(title):
        job.went_on = cursor.line.number


def _read_post_step(cursor: Cursor) -> Iterator[Mark]:
    yield from _close_step(cursor, cursor.line.number - 1)
    _job(cursor).opening = cursor.line


def _read_error(cursor: Cursor) -> Iterator[Mark]:
    job = _job(cursor)
    if not job.has_failed and not is_azure(cursor):
        job.error = job.error or cursor.line
    yield from ()


def _read_exit(cursor: Cursor) -> Iterator[Finding | Mark]:
    yield from _forgive(cursor)
    yield from exited(cursor, _running_step(cursor), cursor.match["status"])


def _read_job_end(cursor: Cursor) -> Iterator[Mark]:
    yield from _close_step(cursor, cursor.line.number - 1)
    job, end = _job(cursor), cursor.line.number
    # `gh run view --log` prints all jobs of a run, and one that failed fails the run.
    if failed_steps(cursor).count or not job.last_action:
        yield verdict(cursor, passed=not failed_steps(cursor).count)
    else:  # nothing was flagged, but the last step may have failed without a mark
        yield cursor.mark("passed", span=(job.start, end))
        yield cursor.mark("end", span=job.last_action)
    cursor.state(_Jobs).running = _Job(start=end)


def _read_log_end(cursor: Cursor) -> Iterator[Mark]:
    if not (job := cursor.state(_Jobs).running):
        return
    is_one_step = job.steps == 1 and job.opening and job.opening.number == 1
    yield from _close_step(cursor, cursor.line.number)
    if failed_steps(cursor).count:
        yield verdict(cursor, passed=False)
    elif is_one_step and _STEP_FILE.search(cursor.name):
        yield verdict(cursor, passed=True)


_reader = partial(
    ci_reader,
    "github-actions",
    "GitHub Actions: the failed step, time limits, cancellation and lost runners",
    "https://github.com/actions/runner",
)
_ERROR = r"(?:##\[error\]|Error: |^)"

READERS = [
    _reader(("##[group]Run ",), r"##\[group\]Run (?P<title>.+)", _read_header),
    _reader(("Post job cleanup.",), r"Post job cleanup\.$", _read_post_step),
    _reader(
        ("Process completed with exit code",),
        rf"{_ERROR}Process completed with exit code (?P<status>-?[1-9]\d*)",
        _read_exit,
    ),
    *stop_readers(
        _reader,
        _running_step,
        (
            stops.TIME_LIMIT,
            ("has timed out", "exceeded the maximum execution time"),
            rf"{_ERROR}The (?:action (?:'.*' )?has timed out"
            rf"|job (?:.* )?has exceeded the maximum execution time)",
        ),
        (
            stops.RUNNER_LOST,
            ("has received a shutdown signal", "lost communication with the server"),
            r"The runner has received a shutdown signal"
            r"|The [\w-]+ runner\b.* lost communication with the server",
        ),
        (
            stops.CANCELLED,
            ("The operation was canceled.",),
            r"(?:##\[error\]|^Error: )The operation was canceled\.$",
        ),
        unless=is_azure,
    ),
    _reader(("##[error]",), r"##\[error\]", _read_error),
    _reader(("Cleaning up orphan processes",), r"Cleaning up orphan processes$", _read_job_end),
    ClosingReader(name="github-actions", read=_read_log_end, priority=90, passive=True),
]
