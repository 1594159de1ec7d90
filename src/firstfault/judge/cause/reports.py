"""Evidence from what the readers reported: on a report itself, and on the lines that compete with it."""

from firstfault.judge.candidates import ROUTINE, TELLING, Candidate
from firstfault.judge.cause.subject import LINE, REPORT, Reported, Subject, evidence_for_either
from firstfault.judge.event import CLAIMED, Event, has_frames
from firstfault.judge.traits import traits_of
from firstfault.judge.weights import Seen

_ROOTS_COMPARED = 5
_FATAL = ("fatal", "exception", "error")
_FEW_LINES, _SHORTLY_BEFORE = 3, 20


@REPORT.evidence
def _report(it: Reported) -> bool:
    return it.is_fault


@REPORT.evidence
def _first_root(it: Reported) -> bool:
    return it.is_fault and it.is_first_root


@REPORT.evidence
def _later_root(it: Reported) -> Seen | None:
    first = it.first_root if it.is_harmful else None
    return Seen(first.finding.line) if first and first is not it.event else None


@REPORT.evidence
def _checker(it: Reported) -> bool:
    return it.event.is_checker_report and it.is_first_root


@REPORT.evidence
def _compared_stacks(it: Reported) -> bool:
    return it.event.finding.hang is not None and it.is_first_root


@REPORT.evidence
def _users_rule(it: Reported) -> bool:
    return it.event.finding.format == CLAIMED


@REPORT.evidence
def _stops_its_tool(it: Reported) -> bool:
    return it.is_fault and it.event.finding.certain


@REPORT.evidence
def _survived(it: Reported) -> bool:
    return not it.is_harmful


@REPORT.evidence
def _has_place(it: Reported) -> bool:
    return it.is_fault and bool(it.event.culprit or it.event.finding.test)


@REPORT.evidence
def _wrapper(it: Reported) -> bool:
    return it.event.is_wrapper


@evidence_for_either
def _symptom(it: Subject) -> bool:
    return it.is_fault and it.event.is_symptom if isinstance(it, Reported) else it.candidate.is_symptom


@REPORT.evidence
def _abort(it: Reported) -> bool:
    return _is_abort(it.event)


def _is_abort(event: Event) -> bool:
    """A program aborts on purpose, and says why just before."""
    return event.signal == "SIGABRT" and event.finding.category == "crash"


@evidence_for_either
def _vague(it: Subject) -> bool:
    if isinstance(it, Reported):
        return it.is_fault and it.event.is_vague
    return "vague" in it.candidate.traits and "trouble" not in it.candidate.traits


@REPORT.evidence
def _says_little(it: Reported) -> bool:
    return it.is_fault and it.event.generic and not has_frames(it.event.finding)


@REPORT.evidence
def _stopped(it: Reported) -> bool:
    """What was killed, or ran out of time, need not have printed a reason."""
    return it.is_first_root and _was_stopped(it.event)


def _was_stopped(event: Event) -> bool:
    return (
        event.was_told_to_stop or event.signal not in (None, "SIGABRT") or event.finding.category == "timeout"
    )


@REPORT.evidence
def _names_a_process(it: Reported) -> bool:
    return it.event.is_wrapper and bool(it.event.finding.process or it.event.finding.test)


@LINE.evidence
def _cut_short(it: Subject) -> Seen | None:
    """Whatever a program printed last before it was killed is not why."""
    root = None if it.candidate.is_strong else it.first_root
    return Seen(root.finding.line) if root and _was_stopped(root) else None


@LINE.evidence
def _explains_an_abort(it: Subject) -> Seen | None:
    candidate, root = it.candidate, it.first_root
    if not root or not candidate.traits.isdisjoint(ROUTINE):
        return None
    if not (
        _is_abort(root)
        or (root.is_wrapper and not root.signal and "fatal" in traits_of(root.finding.message[:200]))
    ):
        return None
    start = root.finding.span[0]
    if candidate.line > start or candidate.output_to(start) > _FEW_LINES:
        return None
    return Seen(root.finding.line, 0.5 if candidate.traits.isdisjoint(TELLING) else 1)


@LINE.evidence
def _precedes_a_kill(it: Subject) -> Seen | None:
    """When one process fails, a launcher or a scheduler kills the others, and reports only that."""
    candidate, root = it.candidate, it.first_root
    if not root or not candidate.is_strong or candidate.traits.isdisjoint(_FATAL):
        return None
    if not (root.was_told_to_stop or (root.signal == "SIGKILL" and root.finding.category != "resource")):
        return None
    return _shortly_before(candidate, root)


def _shortly_before(candidate: Candidate, root: Event) -> Seen | None:
    start = root.finding.span[0]
    if candidate.line > start or candidate.stretch.outline.work_between(candidate.end, start):
        return None
    return Seen(root.finding.line) if candidate.output_to(start) <= _SHORTLY_BEFORE else None


@evidence_for_either
def _explains_a_vague_report(it: Subject) -> Seen | None:
    candidate, root = it.candidate, it.first_root
    if not root or root is candidate.event or root.is_wrapper or not root.is_vague:
        return None
    gives_a_reason = candidate.event or not candidate.traits.isdisjoint(
        ("complaint", "grave", "exception", "fatal")
    )
    if not gives_a_reason or not candidate.traits.isdisjoint(("vague", "warning", "note")):
        return None
    return _shortly_before(candidate, root)


@LINE.evidence
def _a_report_says_it(it: Subject) -> Seen | None:
    for root in it.roots[:_ROOTS_COMPARED]:
        words = root.finding.message.partition("\n")[0]
        if words in it.candidate.text and " " in words and not root.is_wrapper:
            return Seen(root.finding.line)
    return None


@LINE.evidence
def _follows_a_report(it: Subject) -> Seen | None:
    """A fault that a reader knows came first, and the run did not get over it."""
    root = it.first_root
    if not root or root.is_wrapper or root.is_symptom or not root.finding.certain:
        return None
    is_earlier = (
        root.finding.log == it.candidate.stretch.run.reading.name and root.finding.line < it.candidate.line
    )
    return Seen(root.finding.line) if is_earlier else None


@LINE.evidence
def _after_a_wrapper(it: Subject) -> Seen | None:
    wrapper = it.candidate.stretch.first_wrapper
    return Seen(wrapper.finding.line) if wrapper and wrapper.finding.line < it.candidate.line else None


@LINE.evidence
def _chore_after_a_failure(it: Subject) -> Seen | None:
    """A script goes on to copy or remove the results that the failed program never wrote."""
    root = it.first_root if "chore" in it.candidate.traits else None
    return Seen(root.finding.line) if root and root.finding.line < it.candidate.line else None


@REPORT.evidence
def _work_before_another_fault(it: Reported) -> Seen | None:
    """The run worked on after it, until another tool failed for a reason of its own."""
    event, candidate = it.event, it.candidate
    if not it.is_first_root or event.signal or event.finding.test or event.is_checker_report:
        return None
    others = (root for root in it.roots[1:_ROOTS_COMPARED] if not root.is_wrapper and not root.is_symptom)
    later = next((root.finding for root in others if root.finding.format != event.finding.format), None)
    if not later or later.log != event.finding.log:
        return None
    worked = candidate.stretch.outline.work_between(candidate.end, later.span[0])
    return Seen(later.line) if worked > _FEW_LINES else None
