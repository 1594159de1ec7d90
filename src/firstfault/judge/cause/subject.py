"""What every piece of evidence for a cause is given."""

from collections.abc import Callable

from msgspec import Struct

from firstfault.judge.candidates import Candidate
from firstfault.judge.event import Event
from firstfault.judge.weights import Question, Seen


class Subject(Struct):
    candidate: Candidate
    roots: list[Event]  # of the reports that did harm
    first_root: Event | None
    has_failed: bool  # by its own file's evidence
    is_harmful: bool  # only a report can be


class Reported(Subject):
    """A candidate that a reader knows."""

    event: Event
    is_fault: bool
    is_first_root: bool


REPORT: Question[Reported] = Question()
LINE: Question[Subject] = Question()  # one that no reader knows


def evidence_for_either(function: Callable[[Subject], Seen | bool | None]) -> None:
    REPORT.evidence(function)
    LINE.evidence(function)
