"""Makes a finding of a line that no reader knows, once the judge has chosen it."""

from itertools import islice

from firstfault.judge.candidates import Candidate
from firstfault.judge.event import GENERIC
from firstfault.judge.run import Run
from firstfault.judge.traits import bare
from firstfault.logs.lines import Line
from firstfault.model import Frame
from firstfault.patterns import SHORT_TEXT, Pattern
from firstfault.reading.categories import suggested_category
from firstfault.reading.finding import Finding
from firstfault.reading.stacks import number
from firstfault.redact import cut

_DETAIL_LINES = 8
_MESSAGE_LINES = 3
_CONTEXT_LINES = 4
_PLACE = Pattern(
    r"(?:\[[^\]]{1,40}\]:? *){0,3}(?:\S{1,8}:? +)?"
    r"(?P<file>(?:[A-Za-z]:)?[\w./\\@~+-]*[\w+-]\.[A-Za-z]\w{0,9})"
    r"(?::|: |:? line |\(| \()(?P<line>\d+)(?:(?:[:,.]|, col )\d+)*\)?(?::+ *|,? +)(?:- )?[^\s\d:]"
)


def finding_of(candidate: Candidate) -> Finding:
    assert candidate.row
    line, outline = candidate.row.line, candidate.stretch.outline
    details = (row.line for row in candidate.details if row.line.text.strip("-= \t"))
    finding = finding_at([line, *islice(details, _DETAIL_LINES)])
    if finding.place and not candidate.traits.isdisjoint(("error", "flagged", "logged")):
        finding.category = "compile"
    elif candidate.kind in ("test", "numbered"):
        finding.category = suggested_category(finding.message, "assertion")
    finding.line = candidate.stated_at
    finding.log = candidate.stretch.run.reading.name
    finding.before = [row.line for row in outline.before(line.number, _CONTEXT_LINES)]
    finding.after = [row.line for row in islice(outline.after(finding.span[1]), _CONTEXT_LINES)]
    return finding


def finding_at(lines: list[Line]) -> Finding:
    """For a statement and its details."""
    texts = [bare(line.text) for line in lines]
    is_whole = len(texts[0].split()) > 2 and not texts[0].endswith(":")
    message = "\n".join(texts[: 1 if is_whole else _MESSAGE_LINES])
    found = _PLACE.match(texts[0][:SHORT_TEXT])
    return Finding(
        format=GENERIC,
        type=None,
        message=message,
        category=suggested_category(message),
        line=lines[0].number,
        span=(lines[0].number, lines[-1].number),
        place=Frame(file=found["file"], line=number(found["line"])) if found else None,
        blame="place",
        process=lines[0].process,
        time=lines[0].time,
        lines=lines,
    )


def silent_step(run: Run) -> Finding | None:
    """The first failed step, if it printed nothing: its command is then all that there is to show."""
    step = run.steps[0] if run.steps else None
    if not step or not step.opening or not step.ending:
        return None
    if any(row.is_output for row in run.outline(step).rows):
        return None
    status, opening = step.ending.value, step.opening
    message = f"`{cut(opening.name or '', 200)}` {f'exited with {status}' if status else 'failed'}"
    return _at(run, Line(opening.line, opening.text), f"{message} and printed no reason", GENERIC)


def bare_verdict(run: Run, number: int) -> Finding:
    """Stands for the failure where a log says that it failed, and nothing else."""
    mark = next((mark for mark in run.verdicts if mark.line == number), None)
    line = next((line for line in run.lines if line.number == number), None)
    line = Line(number, mark.text, (mark.process,) if mark.process else ()) if mark else line
    assert line
    return _at(run, line, bare(line.text), mark.format if mark else GENERIC, is_wrapper=True)


def _at(run: Run, line: Line, message: str, format: str, *, is_wrapper: bool = False) -> Finding:
    return Finding(
        format=format,
        type=None,
        message=message,
        category="other",
        line=line.number,
        span=(line.number, line.number),
        standing="wrapper" if is_wrapper else "fault",
        blame="nobody",
        process=line.process,
        log=run.reading.name,
        lines=[line],
    )
