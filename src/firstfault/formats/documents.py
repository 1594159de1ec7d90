"""Joins what the readers found in a document's text with what the document itself says.

The judge sees the log's own lines. Only its report is given the numbers of the file's lines.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping

from msgspec.structs import asdict, replace

from firstfault import limits
from firstfault.logs.documents import open_document
from firstfault.logs.documents.document import Claim, Document, Part
from firstfault.logs.lines import Line
from firstfault.logs.sources import Source
from firstfault.model import Category, Failure, Frame, Quote, Reason, Report
from firstfault.precompiled import precompiled
from firstfault.reading.categories import suggested_category
from firstfault.reading.dispatch import Reading
from firstfault.reading.finding import Finding, Mark
from firstfault.redact import cut

_CITED_LINE = precompiled(r"(?<=\bline )\d{1,9}")
_COLOUR = precompiled(r"\x1b\[[\d;]{0,40}m")
_QUOTED_ROWS = 20
_OWN_MARKS = {  # of the readers' marks, those that still hold when a text is one of many
    "junit-xml": ("version", "clue"),
    "notebook": ("version", "clue", "tests", "failed"),
}


class DocumentReading(Reading, kw_only=True):
    numbers: list[int]  # the file's line for each of the log's; negated for a heading of ours
    remarks: list[str]  # for the report's notes

    def number(self, line: int) -> int:
        return abs(self.numbers[min(max(line, 1), len(self.numbers)) - 1]) if self.numbers else 1


def read_log(source: Source, read: Callable[[Source], Reading]) -> Reading:
    """What `read` finds in a source, or in the log that it holds."""
    if not (document := open_document(source.stream)):
        return read(source)
    reading = read(replace(source, stream=document.stream()))
    if document.format == "wrapped":  # a short log can look so by chance, and then joining is of no help
        as_given = read(source)
        before, after = _understood(as_given), _understood(reading)
        if after < before or (after == before and document.is_doubtful):
            return as_given
    return _with_document(reading, document)


def _understood(reading: Reading) -> tuple[bool, int]:
    """Whether a reader knew a failure, and how many frames have a place."""
    stacks = (stack for finding in reading.findings for stack in finding.stacks)
    frames = sum(bool(frame.file or frame.module) for stack in stacks for frame in stack.frames)
    return any(not finding.guess for finding in reading.findings), frames


def _with_document(reading: Reading, document: Document) -> DocumentReading:
    numbers = [-row.number if row.is_ours else row.number for row in document.rows]
    whole = DocumentReading(**asdict(reading), numbers=numbers, remarks=document.notes)
    whole.warnings = [*document.warnings, *reading.warnings]
    if document.format in _OWN_MARKS:
        whole.findings = _findings(reading, document)
        whole.marks = [*_marks_on_parts(document, reading.name), *_marks(whole, document)]
        whole.lines, whole.notes, whole.restarts = max(reading.lines, 1), [], []
    if document.format == "junit-xml":  # each failure is stated, so there is nothing to guess from
        whole.kept = []
    return whole


def _findings(reading: Reading, document: Document) -> list[Finding]:
    starts = [part.first for part in document.parts]
    by_part: list[list[Finding]] = [[] for _ in starts]
    for finding in reading.findings:
        if not finding.guess and (index := bisect_right(starts, finding.line)):
            by_part[index - 1].append(finding)
    findings: list[Finding] = []
    for part, own in zip(document.parts, by_part, strict=True):
        stated = [finding for finding in own if finding.line <= part.failing_until]
        if document.format == "junit-xml":  # a test may log any error that it expects
            own = [finding for finding in own if finding.line <= part.failing_until or finding.certain]
        is_explained = any(f.standing in ("fault", "follow-on") for f in (stated if part.cell else own))
        if part.claim and not is_explained:
            own.append(_claimed(part.claim, part, document, reading.name))
        findings += (_in_part(finding, part) for finding in own)
    return findings


def _claimed(claim: Claim, part: Part, document: Document, log: str) -> Finding:
    first = max(part.first, claim.row - _QUOTED_ROWS // 2)
    rows = document.rows[first - 1 : min(part.last, first + _QUOTED_ROWS)]
    message = cut(_COLOUR.sub("", claim.message), limits.MESSAGE_CHARACTERS)
    usual: Category = "assertion" if claim.is_assertion else "exception" if claim.type else "other"
    category = suggested_category(f"{claim.type or ''} {message}", usual)
    return Finding(
        format=document.format,
        type=claim.type,
        message=message,
        category="assertion" if claim.is_assertion and category == "exception" else category,
        line=claim.row,
        span=(part.first, max(part.failing_until, claim.row)),
        place=Frame(None, claim.file, claim.line) if claim.file else None,
        log=log,
        lines=[Line(index, _COLOUR.sub("", row.text).rstrip()) for index, row in enumerate(rows, first)],
    )


def _in_part(finding: Finding, part: Part) -> Finding:
    finding.test = finding.test or part.test
    if part.cell and finding.process:
        finding.notes = [*finding.notes, f"It is in {part.cell}."]
    finding.process = finding.process or part.cell
    finding.notes = [*finding.notes, *filter(None, [part.note])]
    finding.before = [line for line in finding.before if line.number >= part.first]
    finding.after = [line for line in finding.after if line.number <= part.last]
    return finding


def _marks_on_parts(document: Document, log: str) -> Iterator[Mark]:
    """What the document itself says of the reports in each part."""
    for part in document.parts:
        mark = Mark(kind="fatal", line=part.first, text="", format=document.format, log=log)
        yield replace(mark, span=(part.first, part.failing_until))
        if part.standing == "handled":
            yield replace(mark, kind="expected", span=(part.first, part.last))
        elif part.standing == "follow-on":
            yield replace(mark, kind="follow-on", span=(part.first, part.last), only={"standing": "fault"})


def _marks(reading: Reading, document: Document) -> list[Mark]:
    marks = [mark for mark in reading.marks if mark.kind in _OWN_MARKS[document.format] and not mark.final]
    last = max(reading.lines, 1)

    def mark(text: str, **fields: object) -> Mark:
        return replace(
            Mark(kind="tests", line=last, text=text, format=document.format, log=reading.name), **fields
        )

    marks += (mark("it passed on a rerun", kind="test-passed", name=test) for test in document.flaky_tests)
    if document.tests:
        marks.append(mark("the report's counts", tests=document.tests))
    starts = [part.first for part in document.parts]
    live = (finding for finding in reading.findings if finding.standing != "handled")
    parts = (document.parts[bisect_right(starts, finding.line) - 1] for finding in live)
    is_clean = all(part.standing == "handled" for part in parts) and all(m.kind != "failed" for m in marks)
    if document.passed is False:
        marks.append(mark("the report counts failed tests", kind="failed", final=True))
    elif document.passed and is_clean:
        marks.append(mark("the file reports no failure", kind="passed", final=True))
    return marks


def renumber(report: Report, readings: Mapping[str, DocumentReading]) -> None:
    """Turn the lines of each log into those of the file that holds it."""

    def number(log: str, line: int) -> int:
        return readings[log].number(line) if log in readings else line

    for failure in report.failures:
        if failure.log in readings:
            _renumber_failure(failure, readings[failure.log])
        if diagnosis := failure.diagnosis:
            logs = {each.line: each.log for each in diagnosis.evidence}
            diagnosis.quotes = [
                replace(q, line=number(logs.get(q.line, ""), q.line)) for q in diagnosis.quotes
            ]
            diagnosis.evidence = [
                replace(each, line=number(each.log, each.line)) for each in diagnosis.evidence
            ]
    report.alternatives = [replace(each, line=number(each.log, each.line)) for each in report.alternatives]
    if len(report.logs) == 1:
        reading = readings[report.logs[0]]
        report.reasons = _renumbered(report.reasons, reading)
        report.notes = [_renumber_text(note, reading) for note in report.notes]
    report.notes += (remark for reading in readings.values() for remark in reading.remarks)


def _renumber_failure(failure: Failure, reading: DocumentReading) -> None:
    failure.line = reading.number(failure.line)
    ends = (failure.line, *map(reading.number, failure.span))
    failure.span = (min(ends), max(ends))
    failure.reasons = _renumbered(failure.reasons, reading)
    failure.notes = [_renumber_note(note, reading) for note in failure.notes]
    if failure.format == "numeric":  # its words are ours
        failure.title = _renumber_text(failure.title, reading)
        failure.message = _renumber_text(failure.message, reading)
    numbers = reading.numbers
    failure.excerpt = [
        Quote(numbers[quote.line - 1], quote.text)
        for quote in failure.excerpt
        if quote.line <= len(numbers) and numbers[quote.line - 1] > 0
    ]


def _renumbered(reasons: list[Reason], reading: DocumentReading) -> list[Reason]:
    return [replace(reason, text=_renumber_text(reason.text, reading)) for reason in reasons]


def _renumber_note(note: str, reading: DocumentReading) -> str:
    """What follows a colon is quoted from the log."""
    ours, colon, quoted = note.partition(": ")
    return _renumber_text(ours, reading) + colon + quoted


def _renumber_text(sentence: str, reading: DocumentReading) -> str:
    return _CITED_LINE.sub(lambda cited: str(reading.number(int(cited[0]))), sentence)
