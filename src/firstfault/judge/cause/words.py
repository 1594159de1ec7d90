"""Evidence from the words of a line that no reader knows, and from its details."""

from functools import partial
from itertools import islice

from firstfault.judge.candidates import ONLY_POINTING, ROUTINE, TELLING
from firstfault.judge.cause.subject import LINE, Subject, evidence_for_either
from firstfault.judge.outline import STATEMENTS
from firstfault.judge.weights import Seen

_OUTRIGHT = STATEMENTS - {"grave"}
_FEW_WORDS = 2
_QUOTED_CHARACTERS = 20
_ATTEMPT_LINES = 6
_TRAITS = (
    "error", "fatal", "exception", "flagged", "logged", "test", "located", "difference",
    "comparison", "trouble", "tally", "warning", "note", "harmless", "advice", "chore",
    "description", "check",
)  # fmt: skip


def _has_trait(trait: str, it: Subject) -> bool:
    return trait in it.candidate.traits


LINE.functions |= {trait: partial(_has_trait, trait) for trait in _TRAITS}


@LINE.evidence
def _gives_a_reason(it: Subject) -> bool:
    traits = it.candidate.traits
    return not traits.isdisjoint(_OUTRIGHT) and not traits.isdisjoint(("grave", "complaint"))


@LINE.evidence
def _grave(it: Subject) -> bool:
    return it.candidate.traits & STATEMENTS == {"grave"}


@LINE.evidence
def _complaint(it: Subject) -> bool:
    return "complaint" in it.candidate.traits and it.candidate.traits.isdisjoint(STATEMENTS)


@LINE.evidence
def _points(it: Subject) -> bool:
    return not it.candidate.traits.isdisjoint(ONLY_POINTING)


@LINE.evidence
def _plain(it: Subject) -> bool:
    return it.candidate.traits.isdisjoint(TELLING)


@LINE.evidence
def _routine(it: Subject) -> bool:
    return not it.candidate.traits.isdisjoint(ROUTINE)


@LINE.evidence
def _few_words(it: Subject) -> bool:
    return not it.candidate.details and len(it.candidate.text.split()) <= _FEW_WORDS


@LINE.evidence
def _announced(it: Subject) -> Seen | None:
    return Seen(heading.number) if (heading := it.candidate.heading) else None


@LINE.evidence
def _shows_why(it: Subject) -> Seen | None:
    for row in it.candidate.details[:8]:
        if not row.traits.isdisjoint(("frame", "comparison", "quote", "exception")):
            return Seen(row.number)
    return None


@LINE.evidence
def _numbered_entry(it: Subject) -> bool:
    return "numbered" in it.candidate.traits and bool(it.candidate.details)


@LINE.evidence
def _excused(it: Subject) -> Seen | None:
    candidate = it.candidate
    for row in islice(candidate.stretch.outline.after(candidate.end), 2):
        if (
            "carries-on" in row.traits
            and "verdict" not in row.traits
            and row.number - candidate.end <= _ATTEMPT_LINES
        ):
            return Seen(row.number)
    return None


@evidence_for_either
def _quoted_later(it: Subject) -> Seen | None:
    candidate = it.candidate
    words = candidate.text.partition("\n")[0].rstrip(" .0123456789")[-2 * _QUOTED_CHARACTERS :]
    if len(words) < _QUOTED_CHARACTERS or it.is_harmful:
        return None
    for line, text in candidate.stretch.closing_words:
        if line > candidate.end and words in text:
            return Seen(line)
    return None


@evidence_for_either
def _usual(it: Subject) -> bool:
    return it.candidate.line in it.candidate.stretch.run.reading.usual
