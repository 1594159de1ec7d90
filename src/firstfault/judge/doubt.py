"""How sure the first cause is, and what to look at if it is wrong."""

from collections.abc import Sequence

from firstfault.judge.candidates import ONLY_POINTING, TELLING, Candidate
from firstfault.judge.cause import Ranked
from firstfault.judge.weights import Weights

UNKNOWN_FORMAT = "no known format matched, and this line only looks most like the cause"
MAY_PASS = "a run can print this and still pass"
ALTERNATIVES = 2
# What leads in spite of these is often wrong.
_NEVER_SURE = ("survived", "symptom", "vague", "plain", "work-before-another-fault")
_PLAIN_SHARE = 0.02
_SAME_LIST = 0.01  # what another report of one tool is worth: it is listed as a cause anyway
_SAME_BURST = 0.3  # what another line of a burst that is already on offer is worth


def _tells_the_same(lead: Candidate, other: Candidate) -> bool:
    """Whether believing in `other` is believing in the failure that `lead` states first."""
    if other is lead or other.detail_of is lead:
        return True
    if other.stretch.run is lead.stretch.run and other.line < lead.line:
        return False
    if lead.event and other.event:
        return other.kind == lead.kind
    return other.burst is lead.burst or (lead.is_lasting and other.is_lasting and other.kind == lead.kind)


def _backs(lead: Candidate, other: Candidate) -> bool:
    """A report stands for all that it sets off, and a line only for its details and for more of its kind."""
    is_alike = other is lead or other.detail_of is lead or other.kind == lead.kind != ""
    return _tells_the_same(lead, other) and bool(lead.event or is_alike)


def belief(ranked: Sequence[Ranked]) -> float:
    return sum(each.share for each in ranked if _backs(ranked[0].candidate, each.candidate))


def _may_have_been_survived(lead: Candidate) -> bool:
    """Output follows a survivable report, and nothing after it says that anything failed."""
    stretch, event = lead.stretch, lead.event
    if (
        not event
        or any(report.certain for report in event.reports)
        or stretch.scope.ending
        or stretch.run.status
    ):
        return False
    later = (other for other in stretch.run.events if other.finding.line > lead.line)
    if any(other.finding.certain for other in later) or stretch.ending_after(lead.end) <= stretch.scope.last:
        return False
    return lead.output_to(stretch.scope.last + 1) > 0


def why_unsure(ranked: Sequence[Ranked], weights: Weights) -> str | None:
    """The reason to doubt the best candidate, if there is one."""
    lead = ranked[0]
    sure = weights.thresholds["sure" if lead.candidate.event else "sure-line"].weight
    if belief(ranked) >= sure:
        if lead.candidate.event and lead.candidate.event.was_told_to_stop:
            return None
        thin = (piece.says for piece in lead.evidence if piece.name in _NEVER_SURE)
        return next(thin, MAY_PASS if _may_have_been_survived(lead.candidate) else None)
    others = (each for each in ranked[1:] if not _backs(lead.candidate, each.candidate))
    rival = next((each for each in others if _says_why(each, 0)), None)
    if rival and rival.share >= (1 - belief(ranked)) / 4:
        how = "is nearly as likely" if rival.share >= lead.share / 3 else "could also be the cause"
        return f"line {rival.candidate.stated_at} {how}"
    if not lead.candidate.event:
        return UNKNOWN_FORMAT
    against = min(lead.evidence, key=lambda piece: piece.weight)
    return against.says if against.weight < 0 else "the evidence for it is thin"


def _says_why(ranked: Ranked, least: float) -> bool:
    """A bare exit status is no help, and a line without any word of failure only if it is a real rival."""
    event = ranked.candidate.event
    if event:
        return not event.is_wrapper or bool(event.signal or event.finding.process or event.finding.test)
    if not ranked.candidate.traits.isdisjoint(ONLY_POINTING) and "grave" not in ranked.candidate.traits:
        return False
    return ranked.share >= (_PLAIN_SHARE if ranked.candidate.traits.isdisjoint(TELLING) else least)


def _is_offered_with(offered: Candidate, other: Candidate) -> bool:
    is_one_line = other.stretch.run is offered.stretch.run and other.stated_at == offered.stated_at
    return is_one_line or other.detail_of is offered or other.text == offered.text


def alternatives(ranked: Sequence[Ranked], lead: Candidate | None, weights: Weights) -> list[Ranked]:
    """The likeliest of the rest, preferring other places in the log to more lines of one."""
    least = weights.thresholds["alternative"].weight
    rest = [each for each in ranked if each.candidate is not lead and _says_why(each, least)]
    offered = [lead] if lead else []
    chosen: list[Ranked] = []

    def worth(each: Ranked) -> float:
        candidate = each.candidate
        if any(_is_offered_with(other, candidate) for other in offered):
            return 0
        near = sum(_tells_the_same(other, candidate) for other in offered)
        return float(each.share * (_SAME_LIST if candidate.event else _SAME_BURST) ** near)

    while len(chosen) < ALTERNATIVES and rest and worth(best := max(rest, key=worth)):
        chosen.append(best)
        offered.append(best.candidate)
    return chosen
