"""Evidence from a candidate's place: in its scope, and among the other candidates."""

from math import log2

from firstfault.judge.candidates import TELLING
from firstfault.judge.cause.subject import LINE, REPORT, Reported, Subject, evidence_for_either
from firstfault.judge.weights import Seen

_LONG_AFTER = 200


def _fading(lines: int) -> float:
    return log2(1 + lines / 4)


@evidence_for_either
def _output_after(it: Subject) -> Seen | None:
    candidate = it.candidate
    if candidate.is_lasting or it.is_harmful:
        return None
    return Seen(degree=_fading(candidate.output_to(candidate.stretch.ending_after(candidate.end))))


@REPORT.evidence
def _long_before_the_end(it: Reported) -> bool:
    """A report that did harm by its own words, and yet was followed by much other output."""
    candidate = it.candidate
    if not it.is_harmful or candidate.is_lasting:
        return False
    return candidate.output_to(candidate.stretch.ending_after(candidate.end)) > _LONG_AFTER


@evidence_for_either
def _work_after(it: Subject) -> Seen | None:
    candidate = it.candidate
    if candidate.is_lasting or it.is_harmful:
        return None
    stretch = candidate.stretch
    return Seen(degree=_fading(2 * stretch.outline.work_between(candidate.end, stretch.scope.last + 1)))


@LINE.evidence
def _ends_a_failed_step(it: Subject) -> bool:
    """A step that failed has most likely said why, in whatever words."""
    candidate, scope = it.candidate, it.candidate.stretch.scope
    if not scope.ending or candidate.repeats_a_kind:
        return False
    return not candidate.output_to(scope.last + 1)


@LINE.evidence
def _passed_after(it: Subject) -> Seen | None:
    stretch = it.candidate.stretch
    verdict = stretch.run.verdict_after(it.candidate.end)
    return (
        Seen(verdict.line)
        if verdict and verdict.kind == "passed" and verdict.line <= stretch.scope.last
        else None
    )


@evidence_for_either
def _outside(it: Subject) -> Seen | bool:
    """It is not in the step, the command or the file that failed."""
    run, scope = it.candidate.stretch.run, it.candidate.stretch.scope
    if failed := (run.steps[0] if run.steps and scope is run.whole else run.failed_inside(scope)):
        return Seen(failed.first)
    return not it.has_failed


@evidence_for_either
def _in_what_passed(it: Subject) -> Seen | None:
    scope = it.candidate.stretch.run.passed_scopes.around(it.candidate.line)
    return Seen(scope.ending.line) if scope and scope.ending else None


@evidence_for_either
def _later_step(it: Subject) -> Seen | None:
    steps, scope = it.candidate.stretch.run.steps, it.candidate.stretch.scope
    return Seen(steps[0].first) if steps and scope.ending and scope.first > steps[0].last else None


@evidence_for_either
def _opens_what_is_counted(it: Subject) -> Seen | None:
    """Where nothing else tells of a failure, a count is of what the step printed before it."""
    stretch = it.candidate.stretch
    if it.candidate is not stretch.candidates[0]:
        return None
    telling = (each for each in stretch.candidates if each.event or not each.traits.isdisjoint(TELLING))
    first = next(telling, it.candidate)
    return Seen(first.line) if first is not it.candidate and "tally" in first.traits else None


@LINE.evidence
def _first_of_its_list(it: Subject) -> bool:
    candidate = it.candidate
    return candidate.is_lasting and candidate.stretch.first_of_kind.get(candidate.kind) is candidate


@LINE.evidence
def _later_in_its_list(it: Subject) -> Seen | None:
    """Runners name a failure as it happens and again at the end. One of the two has the reason."""
    candidate = it.candidate
    first = candidate.stretch.first_of_kind.get(candidate.kind) if candidate.is_lasting else None
    return Seen(first.line) if first and first is not candidate and first.details else None


@LINE.evidence
def _follows_an_error(it: Subject) -> Seen | None:
    previous = it.candidate.previous
    return Seen(previous.line) if previous else None


@LINE.evidence
def _no_work_since_an_error(it: Subject) -> Seen | None:
    earlier = it.candidate.unanswered
    return Seen(earlier.line) if earlier and not it.candidate.previous else None


@LINE.evidence
def _opens_a_burst(it: Subject) -> bool:
    candidate = it.candidate
    return (candidate.is_strong or candidate.is_lasting) and not candidate.previous


@LINE.evidence
def _last_words(it: Subject) -> bool:
    candidate = it.candidate
    return not candidate.output_to(candidate.stretch.ending_after(candidate.end))


@LINE.evidence
def _said_before(it: Subject) -> Seen | None:
    stretch = it.candidate.stretch
    first = stretch.first_to_say[stretch.wordings[it.candidate]]
    return Seen(first.line) if first is not it.candidate else None


@LINE.evidence
def _warning_before_an_error(it: Subject) -> Seen | None:
    last = it.candidate.stretch.last_strong if "warning" in it.candidate.traits else None
    return Seen(last.line) if last and last.line > it.candidate.end else None
