"""Does this candidate state the first cause? Each module here adds its evidence to that one question."""

from collections.abc import Callable, Mapping
from math import exp

from msgspec import Struct

from firstfault.judge.candidates import Candidate
from firstfault.judge.cause import places, reports, words
from firstfault.judge.cause.subject import LINE, REPORT, Reported, Subject
from firstfault.judge.event import Event
from firstfault.judge.harm import Harm
from firstfault.judge.links import Links
from firstfault.judge.weights import Weighed, Weights, total

__all__ = ["LINE", "REPORT", "Ranked", "places", "rank", "reports", "words"]


class Ranked(Struct):
    candidate: Candidate
    evidence: list[Weighed]
    score: float
    share: float = 0  # of the belief that all candidates, and none of them, have together


def rank(
    candidates: list[Candidate],
    harms: Mapping[Event, Harm],
    links: Links,
    has_failed: Callable[[Candidate], bool],
    weights: Weights,
) -> list[Ranked]:
    """The best first. Of two that are as good, the one that was printed first."""
    weighed = []
    roots, first = links.roots, next(iter(links.roots), None)
    for candidate in candidates:
        if event := candidate.event:
            is_harmful, is_fault = not harms[event].was_survived, not event.is_wrapper
            subject = Reported(
                candidate, roots, first, has_failed(candidate), is_harmful, event, is_fault, event is first
            )
            evidence = REPORT.weigh(subject, weights.cause)
        else:
            evidence = LINE.weigh(
                Subject(candidate, roots, first, has_failed(candidate), False), weights.cause
            )
        weighed.append(Ranked(candidate, evidence, total(evidence)))
    whole = exp(weights.thresholds["none"].weight) + sum(exp(each.score) for each in weighed)
    weighed.sort(key=lambda each: (-round(each.score, 6), each.candidate.line))
    for each in weighed:
        each.share = exp(each.score) / whole
    return weighed
