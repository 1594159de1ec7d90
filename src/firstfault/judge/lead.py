"""A failed run's first cause, and what its choice means for the other events."""

from collections.abc import Callable

from msgspec import Struct

from firstfault.judge import statements
from firstfault.judge.candidates import TELLING, Candidate
from firstfault.judge.event import Event, has_frames
from firstfault.judge.links import Chains
from firstfault.judge.merge import absorb, event_of
from firstfault.judge.pipeline import Case
from firstfault.judge.weights import Weights

_OWN_WORDS_LINES = 30  # of other output, between a tool's own words and the report of its end

Describe = Callable[[Event], None]  # gives a new event its culprit, its fingerprint and the rules' word


class Lead(Struct):
    event: Event
    candidate: Candidate | None  # none if the log says only that it failed
    explained: set[Event]  # those that only tell of it
    events: list[Event]  # all, in log order, with the lines that have become events
    harmful: set[Event]


def choose_lead(case: Case, describe: Describe, weights: Weights) -> Lead:
    events = case.events
    best = _best(case, weights)
    lead = (best.event or event_of(statements.finding_of(best))) if best else _stand_in(case)
    explained = _explained_by(best, case.harmful) if best else set()
    if lead not in case.harms:
        deaths = (e for e in events if e in explained and e.signal == "SIGABRT" and has_frames(e.finding))
        if death := next(deaths, None):  # the stack of an abort belongs to the words that came with it
            absorb(lead, death.finding)
            lead.reports[1:] = death.reports
            events = [event for event in events if event is not death]
    harmful = _harmful_with(lead, events, case.harmful)
    harmful.update(_causes_of_later_steps(case, best, harmful))
    if added := [event for event in harmful if event not in case.harms]:
        for event in added:
            describe(event)
        logs = {run.reading.name: index for index, run in enumerate(case.runs)}
        events = sorted((*events, *added), key=lambda e: (logs[e.finding.log], e.finding.span[0]))
    return Lead(lead, best, explained, events, harmful)


def _best(case: Case, weights: Weights) -> Candidate | None:
    """The best candidate, unless it says less than the bare fact that the run failed."""
    if not case.ranked:
        return None
    best, score = case.ranked[0].candidate, case.ranked[0].score
    if best.event:
        is_bare_status = best.event.is_wrapper and best.event.finding.category == "other"
        return None if is_bare_status and statements.silent_step(best.stretch.run) else best
    is_telling = not best.traits.isdisjoint(TELLING) or score >= weights.thresholds["none"].weight
    return best if is_telling or case.links.roots else None


def _stand_in(case: Case) -> Event:
    run, judged = next((run, judged) for run, judged in case.endings.items() if judged.outcome == "failed")
    weightiest = max(judged.evidence, key=lambda piece: piece.weight)
    return event_of(statements.silent_step(run) or statements.bare_verdict(run, weightiest.line or 0))


def _explained_by(best: Candidate, harmful: set[Event]) -> set[Event]:
    """A tool's own words win over the abort, the symptom or the vaguer error that comes with them."""
    if best.event in harmful:
        return set()
    explained = set()
    for event in best.stretch.run.events:
        first, last = event.finding.span
        gap = best.output_to(first) + best.stretch.outline.output_between(last, best.line)
        if event in harmful and gap <= _OWN_WORDS_LINES and not event.is_lasting:
            if event.generic or event.is_vague or event.finding.line > best.line:
                explained.add(event)
    return explained


def _harmful_with(lead: Event, events: list[Event], harmful: set[Event]) -> set[Event]:
    """The lead did harm, whatever it seemed. A survivable error before it, that lost to it, did not."""
    causes = Chains(events).innermost
    if lead not in harmful:
        linked = {*causes, *causes.values()}
        line = lead.finding.line
        harmful = {e for e in harmful if e.finding.certain or e in linked or e.finding.line > line}
    return {*harmful, lead, *(event for event, cause in causes.items() if cause is lead)}


def _causes_of_later_steps(case: Case, best: Candidate | None, harmful: set[Event]) -> list[Event]:
    """Each step that failed has a cause of its own, also where no reader knows it."""
    settled = {run.scope_of(e) for run in case.runs for e in run.events if e in harmful and not e.is_wrapper}
    settled.update([best.stretch.scope] if best else ())
    causes = []
    for candidate in (each.candidate for each in case.ranked):
        run, scope = candidate.stretch.run, candidate.stretch.scope
        if scope.kind == "step" and scope not in settled and not run.failed_inside(scope):
            settled.add(scope)
            if not candidate.event:
                causes.append(event_of(statements.finding_of(candidate)))
    return causes
