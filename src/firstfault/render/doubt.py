"""What every format says when the answer is not sure, and what `--explain` says was weighed."""

from collections.abc import Iterable
from itertools import groupby

from msgspec import Struct

from firstfault.frames.shorten import distinct_tail
from firstfault.model import Alternative, Failure, Reason, Report


class Lead(Struct, frozen=True):
    """An alternative, with its place as a reader should see it: `line 40`, or `rank2.log:40`."""

    place: str
    alternative: Alternative

    def __str__(self) -> str:
        return f"{self.place}: {self.alternative.title}"


def guess(failure: Failure) -> str:
    """Reports that an earlier version saved give no reason."""
    if not failure.guess:
        return ""
    reasons = "; ".join(reason.text.rstrip(".") for reason in failure.reasons if reason.about == "guess")
    return f"This is a guess: {reasons}." if reasons else "This is a guess."


def is_sure(report: Report) -> bool:
    """Only then is it known that the log's other errors did no harm."""
    return not report.roots[0].guess if report.causes else report.outcome == "passed"


def leads(report: Report) -> list[Lead]:
    """The alternatives, where the reader needs them."""
    if not report.alternatives or is_sure(report):
        return []
    logs = {*(report.logs or [report.log]), *(other.log for other in report.alternatives)}
    if len(logs) == 1:
        return [Lead(f"line {other.line}", other) for other in report.alternatives]
    return [Lead(f"{distinct_tail(other.log, logs)}:{other.line}", other) for other in report.alternatives]


def label(report: Report) -> str:
    return "Or look at:" if report.causes else "Look at:"


def lead_lines(report: Report) -> list[str]:
    found = leads(report)
    return [label(report), *(f"  {lead}" for lead in found)] if found else []


def reason_lines(reasons: Iterable[Reason]) -> list[str]:
    """`about: text`. Evidence, and several reasons about one thing, are listed under their subject."""
    lines = []
    for about, same in groupby(reasons, key=lambda reason: reason.about):
        texts = [reason.text for reason in same]
        if len(texts) == 1 and about != "evidence":
            lines.append(f"{about}: {texts[0]}")
        else:
            lines += [f"{about}:", *(f"  {text}" for text in texts)]
    return lines
