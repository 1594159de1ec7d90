"""The decision: the roots, every other role, the doubt and the alternatives. Nothing else writes a role."""

from collections.abc import Sequence

from msgspec import Struct

from firstfault.judge import doubt, statements
from firstfault.judge.cause import Ranked
from firstfault.judge.event import GENERIC, Event
from firstfault.judge.lead import Describe, Lead, choose_lead
from firstfault.judge.links import Links
from firstfault.judge.pipeline import Case
from firstfault.judge.weights import Weights, total
from firstfault.model import Reason
from firstfault.reading.finding import Finding

_NO_REASON = "the log says that something failed, but not why"


class Decision(Struct):
    events: list[Event]  # in log order
    roots: list[Event]
    alternatives: list[Finding]
    reasons: list[Reason]


def decide(case: Case, describe: Describe, weights: Weights) -> Decision:
    lead = choose_lead(case, describe, weights) if case.outcome == "failed" else None
    events, harmful = (lead.events, lead.harmful) if lead else (case.events, set())
    for event in events:
        if event not in harmful:
            _recover(event, case)
    if not lead:
        offered = doubt.alternatives(list(filter(_is_worth_a_look, case.ranked)), None, weights)
        findings = _findings(offered) or _of_earlier_runs(case)
        return Decision(events, [], findings, _reasons(case, offered))
    roots = _assign(lead, doubt.why_unsure(case.ranked, weights) if lead.candidate else _NO_REASON)
    if lead.candidate:
        lead.event.reasons += (piece.as_reason() for piece in case.ranked[0].evidence)
    offered = doubt.alternatives(case.ranked, lead.candidate, weights)
    # The error that carries the first cause may be the one that matters.
    carriers = [e.finding for e in events if e.of is roots[0] and e.finding.wraps and not e.is_wrapper]
    findings = [*_findings(offered), *carriers[-1:]][: doubt.ALTERNATIVES]
    return Decision(events, roots, findings, _reasons(case, offered))


def _findings(offered: Sequence[Ranked]) -> list[Finding]:
    candidates = (each.candidate for each in offered)
    return [each.event.finding if each.event else statements.finding_of(each) for each in candidates]


def _of_earlier_runs(case: Case) -> list[Finding]:
    """What seems to start another run may be a few closing lines, so the error before them is not hidden."""
    if case.outcome != "unknown":
        return []
    earlier = (event for run in case.runs for event in run.events if event.finding.line < run.first)
    faults = [e.finding for e in earlier if e.finding.certain and not e.excuse and not e.is_wrapper]
    return faults[-1:]


def _is_worth_a_look(ranked: Ranked) -> bool:
    """Where nothing is known to have failed, only errors are offered, and a complaint that ends the log."""
    candidate = ranked.candidate
    is_last = not candidate.output_to(candidate.stretch.scope.last + 1)
    return bool(candidate.event) or candidate.is_strong or (is_last and "complaint" in candidate.traits)


def _assign(lead: Lead, unsure: str | None) -> list[Event]:
    """Link the events that did harm once more, now that the first cause is known."""
    harmful = [event for event in lead.events if event in lead.harmful]
    links = Links(
        harmful, None if lead.event.is_wrapper or lead.event.victim_rules else lead.event, lead.explained
    )
    if lead.event not in links.roots:
        links = Links(harmful, lead.event, lead.explained)
    for event, link in links.links.items():
        event.role, event.of, event.says = link.role, links.root_of(event), link.says
        event.explain("role", link.why)
        if event.finding.wraps:
            link.of.finding.test = link.of.finding.test or event.finding.test
    first = links.root_of(lead.event)
    roots = [first, *(root for root in links.roots if root is not first)]
    for root in roots:
        if root in links.lacking or root.is_wrapper or root.is_symptom:
            _note_missing_cause(root)
        else:
            root.explain("role", "it failed for a reason of its own, and the run did not get over it")
        if why := _why_a_guess(root) or (unsure if root is first else _why_no_cause(root)):
            root.guess = True
            root.explain("guess", why)
    return roots


def _why_a_guess(root: Event) -> str | None:
    if root.finding.guess:
        return root.finding.facts.get("doubt", "its reader is not sure of it")
    if root.is_wrapper and not root.signal and root.finding.category == "other":
        return _NO_REASON
    return None


def _why_no_cause(root: Event) -> str | None:
    if root.finding.format == GENERIC:
        return doubt.UNKNOWN_FORMAT
    return None if root.finding.certain else doubt.MAY_PASS


def _note_missing_cause(event: Event) -> None:
    finding = event.finding
    if look := event.look or next((rule.look for rule in event.victim_rules if rule.look), None):
        finding.notes = [*finding.notes, f"This is a symptom; its cause is not in this log. {look}"]
    event.explain("role", "it usually follows from another failure, but the log holds none that fits")


def _recover(event: Event, case: Case) -> None:
    harm = case.harms[event]
    event.role = "recovered"
    if harm.fact:
        event.explain("role", harm.fact)
    elif harm.was_survived:
        event.explain("role", f"the evidence that it did harm comes to {total(harm.evidence):+.1f}")
        event.reasons += (piece.as_reason() for piece in harm.evidence)
    else:
        event.explain("role", "a run can survive it, and a later failure explains the end better")


def _reasons(case: Case, offered: Sequence[Ranked]) -> list[Reason]:
    deciding = next(judged for judged in case.endings.values() if judged.outcome == case.outcome)
    reasons = [piece.as_reason("outcome") for piece in deciding.evidence]
    for each in offered:
        pieces = ", ".join(f"{piece.weight:+.1f} {piece.name}" for piece in each.evidence)
        reasons.append(
            Reason("alternative", f"line {each.candidate.stated_at} weighs {each.score:+.1f}: {pieces}")
        )
    return reasons
