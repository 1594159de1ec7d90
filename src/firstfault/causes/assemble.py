"""The steps from what the readers saw to a report, in order."""

from collections.abc import Callable, Sequence

from firstfault import limits
from firstfault.causes.diagnose import diagnose
from firstfault.causes.event import Event
from firstfault.causes.fingerprint import assign_fingerprint
from firstfault.causes.rules.schema import RuleFile
from firstfault.causes.title import title_of
from firstfault.frames.culprit import choose_culprit
from firstfault.frames.roles import assign_roles
from firstfault.model import Failure, Quote, Report, TestCounts
from firstfault.readers.dispatch import Reading

Refiner = Callable[[Event], None]


def assemble(name: str, readings: Sequence[Reading], rules: RuleFile) -> Report:
    marks = [mark for reading in readings for mark in reading.marks]
    events = [Event(finding=finding) for reading in readings for finding in reading.findings]
    for event in events:
        assign_roles(event.finding.stacks)
        event.culprit, why = choose_culprit(event.finding)
        event.explain("culprit", why)
        assign_fingerprint(event)
    faults = [e for e in events if e.finding.standing == "fault" and not e.finding.wraps]
    faults = (
        [e for e in faults if e.finding.certain]
        or faults
        or [e for e in events if e.finding.standing != "handled"][:1]
    )
    first = {}
    for event in events:
        if event in faults:
            event.of = first.get(event.fingerprint)
            event.role = "repeat" if event.of else "root"
            first.setdefault(event.fingerprint, event)
        else:
            event.role = {"wrapper": "wrapper", "follow-on": "follow-on"}.get(
                event.finding.standing, "recovered"
            )
    events = events[: limits.FAILURES]
    ids = {event: index for index, event in enumerate(events, 1)}
    failures = []
    for event in events:
        f = event.finding
        failures.append(
            Failure(
                id=ids[event],
                of=ids.get(event.of),
                role=event.role,
                format=f.format,
                type=f.type,
                message=f.message,
                category=f.category,
                log=f.log,
                line=f.line,
                span=f.span,
                time=f.time,
                test=f.test,
                process=f.process,
                host=f.host,
                stacks=f.stacks,
                culprit=event.culprit,
                fingerprint=event.fingerprint,
                generic=event.generic,
                guess=f.guess,
                title=title_of(f),
                notes=f.notes,
                reasons=event.reasons,
                count=1,
                excerpt=[Quote(line.number, line.text[:300]) for line in f.lines[:20]],
                diagnosis=diagnose(event, events, marks, rules) if event.role == "root" else None,
            )
        )
    causes = [f.id for f in failures if f.role == "root"]
    counts = [m.tests for m in marks if m.tests]
    tests = (
        TestCounts(*(sum(getattr(c, k) for c in counts) for k in TestCounts.__struct_fields__))
        if counts
        else None
    )
    outcome = "failed" if causes else "passed" if any(m.kind == "passed" for m in marks) else "unknown"
    return Report(
        log=name,
        logs=[r.name for r in readings],
        outcome=outcome,
        failed=bool(causes),
        causes=causes,
        failures=failures,
        warnings=[w for r in readings for w in r.warnings],
        tests=tests,
        versions={m.name: m.value for m in marks if m.kind == "version"},
    )
